#pragma once

#include <string>

#include "base/os/descriptor.hpp"

namespace vkvet {

// Input that any number of children can each read from its start.
class ReplayedInput {
 public:
  static constexpr std::size_t kMostBytes = 256 << 20;

  // This process's standard input, which is read only as far as a child asks for it: it may be a pipe that never ends.
  // A terminal counts as empty.
  static ReplayedInput standard_input();

  explicit ReplayedInput(std::string bytes = "") : bytes_(std::move(bytes)) {}

  // What has arrived so far.
  std::string_view bytes() const { return bytes_; }

  // Closed once nothing more can come.
  const Descriptor& source() const { return source_; }

  // Call when the source is ready. Throws InputError past kMostBytes.
  void read_more();

 private:
  std::string bytes_;
  Descriptor source_;
};

}  // namespace vkvet
