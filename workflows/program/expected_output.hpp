#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "workflows/program/supervision.hpp"

namespace vkvet {

// What a program must print. Text is compared without regard to its encoding, its line ends and the white space at the
// ends of its lines and of the whole; anything else byte for byte.
class ExpectedOutput {
 public:
  // Throws InputError.
  static ExpectedOutput from_file(const std::filesystem::path& file);

  // `origin` completes "differs from": "the reference's".
  ExpectedOutput(std::string_view bytes, std::string origin);

  bool is_empty() const { return text_.empty(); }

  struct Divergence {
    std::size_t bytes_agreeing = 0;  // From the start.
    std::string detail;              // A clause.
  };

  // Where the run's output first differs; empty if it does not.
  std::optional<Divergence> difference(const CommandRun& run) const;

 private:
  std::string text_;
  std::string origin_;
};

}  // namespace vkvet
