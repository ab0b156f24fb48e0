#pragma once

#include "base/os/file.hpp"
#include "probe/discovery/machine.hpp"

namespace vkvet {

// Keeps other vkvet processes off a GPU, since they would spoil the timings and share the blame for a reset. The lock
// is a file in the temporary folder, for all users and data folders, and the kernel frees it however its owner ends.
class GpuLock {
 public:
  // Waits its turn, and says so on standard error. Throws Interrupted.
  explicit GpuLock(const LocalDevice& device);

 private:
  File file_;
};

}  // namespace vkvet
