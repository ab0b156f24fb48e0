#include "probe/supervision/gpu_lock.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <iostream>

#include "base/text/table.hpp"
#include "base/text/text.hpp"

namespace vkvet {
namespace {

Descriptor open_for_all_users(const std::filesystem::path& path) {
  constexpr int kFlags = O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK;
  // Linux refuses a plain O_CREAT on another user's file in /tmp.
  Descriptor file(open(path.c_str(), kFlags | O_CREAT | O_EXCL, 0444));
  if (file.is_open()) {
    fchmod(file.get(), 0444);
  } else if (errno == EEXIST) {
    file = Descriptor(open(path.c_str(), kFlags));
  }
  return file;
}

// Names the hardware, whichever driver reaches it: by its PCI address where the driver tells it.
std::string gpu_key(const LocalDevice& device) {
  const auto part = [&](std::string_view name) { return device.capabilities.limit(name).value_or(0); };
  if (device.capabilities.has("VK_EXT_pci_bus_info") && device.capabilities.limit("pciBus")) {
    return formatted("pci-{:x}-{:x}-{:x}-{:x}", part("pciDomain"), part("pciBus"), part("pciDevice"),
                     part("pciFunction"));
  }
  return content_hash(device.uuid);
}

}  // namespace

GpuLock::GpuLock(const LocalDevice& device) {
  const auto path = std::filesystem::temp_directory_path() / formatted("vkvet-{}.lock", gpu_key(device));
  file_ = open_for_all_users(path);
  for (bool told = false; !file_.is_open() || flock(file_.get(), LOCK_EX | LOCK_NB) != 0; told = true) {
    if (errno != EWOULDBLOCK) {
      throw std::system_error(errno, std::generic_category(), "cannot lock " + path.string());
    }
    if (!told) {
      std::cerr << formatted("Waiting for another vkvet to finish with {}\n", printable(device.device.name));
    }
    interruptible_sleep(Seconds(0.1));
  }
}

}  // namespace vkvet
