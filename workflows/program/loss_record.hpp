#pragma once

#include <span>

#include "engines/settings.hpp"
#include "probe/discovery/machine.hpp"

namespace vkvet {

// Remembers that a command lost the device, for as long as this machine has the same drivers and set-up. It is an
// empty file in the data folder, and its name is a hash: the command line may be private.
class LossRecord {
 public:
  LossRecord(const std::vector<std::string>& command, std::span<const LocalDevice> devices,
             const Settings& settings = {});

  bool exists() const;
  void write() const;
  void clear() const;

 private:
  std::filesystem::path file_;
};

}  // namespace vkvet
