#pragma once

// Writes a folder with which a driver's developer can run a dispatch without vkvet. See docs/repro.md.

#include "workflows/repro/source.hpp"

namespace vkvet {

struct Repro {
  std::filesystem::path folder;
  std::string run_id;
  std::string result_id;
  std::string readme;
  bool has_users_data = false;
  std::optional<Outcome> replayed;  // The worst that its dispatches did on this machine. Empty if none ran.
};

// The folder appears whole or not at all. An empty `output` names one after the result. Throws InputError.
Repro write_repro(const ReproRequest& request, const std::filesystem::path& output);

}  // namespace vkvet
