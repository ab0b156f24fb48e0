#pragma once

// Tells when a child process failed for the host's sake. Programs seldom survive a refused allocation, thread or file:
// they crash, hang or compute nothing, just as they would from a fault of their own.

#include <cstdint>
#include <optional>
#include <string>

#include "base/os/interrupt.hpp"

namespace vkvet {

// Something about the host that keeps a healthy program from working.
struct HostCause {
  std::string description;  // "it came near the limit of 566 MiB on its address space (ulimit -v)".
  bool is_memory = false;
};

// The most that a child was seen to use of what the host can limit. It has the same limits as this process.
class ResourceUse {
 public:
  // Call often while the child lives.
  void sample(int process_id);

  // A limit that the child may have run into, had it asked for `bytes_wanted` more memory than it was seen to have.
  std::optional<HostCause> shortage(std::uint64_t bytes_wanted) const;

 private:
  std::uint64_t address_bytes_ = 0;
  std::uint64_t data_bytes_ = 0;
  std::uint64_t threads_ = 0;
  std::uint64_t open_files_ = 0;
};

// Why the host ended a child with this signal; empty for those with which a program crashes by itself.
std::optional<HostCause> cause_of_signal(int signal, Seconds cpu_time);

// "signal 11 (Segmentation fault)".
std::string describe_signal(int signal);

}  // namespace vkvet
