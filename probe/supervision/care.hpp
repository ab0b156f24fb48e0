#pragma once

// Keeps a probe from resetting a GPU more than it must.

#include <filesystem>
#include <span>

#include "base/os/interrupt.hpp"
#include "quirks/model/result.hpp"

namespace vkvet {

// Why the results of this run so far expect `planned` to reset the GPU too; empty if they do not.
std::optional<std::string> risk_within_run(const Result& planned, std::span<const Result> so_far);

// Allows two losses a minute, over all the probes of a data folder: more can take the whole machine down.
class LossLimit {
 public:
  static constexpr Seconds kWindow{60};

  explicit LossLimit(const std::filesystem::path& home) : file_(home / "losses") {}

  void note_loss() const;
  // How long to wait before anything may run that could lose the device again.
  Seconds wait_needed() const;

 private:
  std::filesystem::path file_;
};

}  // namespace vkvet
