#pragma once

#include "base/os/process.hpp"
#include "compute/worker/protocol.hpp"
#include "probe/discovery/manifests.hpp"

namespace vkvet {

// A device of this machine, and how to reach it.
struct LocalDevice : FoundDevice {
  std::filesystem::path manifest;
  std::size_t number = 0;  // As `devices` lists it.

  bool is_software() const { return device.type == "cpu"; }
};

struct DriverProblem {
  std::filesystem::path manifest;
  std::string reason;
};

struct Machine {
  std::vector<LocalDevice> devices;     // Never empty. GPUs come before software devices.
  std::vector<DriverProblem> problems;  // Drivers that crashed or hung, or were asked for and gave no device.
};

struct DeviceChoice {
  Manifests drivers;   // --driver: replaces the search.
  std::string device;  // --device: a number from `devices`, part of a name, a driver's name, or VENDOR:DEVICE in hex.
  Seconds time_limit{20};
};

// Asks each driver for its devices, in a process of its own, and reports the problems on standard error. Throws
// InputError for a bad manifest or a `device` that matches none, and std::runtime_error, with each driver's reason, if
// there is no device at all.
Machine find_devices(const DeviceChoice& choice);

// Whether --device picks it, by anything but its number.
bool is_chosen(const Device& device, const std::string& choice);

// What makes a Vulkan program see that driver alone, without implicit layers such as overlays.
Environment driver_environment(const std::filesystem::path& manifest);

// If the command's environment names a driver that needs a launcher, as those of vkvet-fleet do, that starts it.
Command through_launcher(Command command);

// The worker with these arguments, in the driver's environment.
Command worker_command(const std::filesystem::path& manifest, std::vector<std::string> arguments);

}  // namespace vkvet
