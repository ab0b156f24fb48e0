#include "probe/supervision/gpu_lock.hpp"

#include <iostream>

#include "base/text/text.hpp"

namespace vkvet {
namespace {

// Names the hardware, whichever driver reaches it: by its PCI address where the driver tells it.
std::string gpu_key(const LocalDevice& device) {
  const auto part = [&](std::string_view name) { return device.capabilities.limit(name).value_or(0); };
  if (device.capabilities.has("VK_EXT_pci_bus_info") && device.capabilities.limit("pciBus")) {
    return formatted("pci-{:x}-{:x}-{:x}-{:x}", part("pciDomain"), part("pciBus"), part("pciDevice"),
                     part("pciFunction"));
  }
  return content_hash(device.uuid);
}

std::filesystem::path lock_path(const LocalDevice& device) {
  return std::filesystem::temp_directory_path() / formatted("vkvet-{}.lock", gpu_key(device));
}

}  // namespace

GpuLock::GpuLock(const LocalDevice& device) : file_(File::open(lock_path(device), Access::kLockFileOfAnyone)) {
  if (file_.try_lock(Lock::kExclusive)) {
    return;
  }
  std::cerr << formatted("Waiting for another vkvet to finish with {}\n", printable(device.device.name));
  while (!file_.try_lock(Lock::kExclusive)) {
    interruptible_sleep(Seconds(0.1));
  }
}

}  // namespace vkvet
