#pragma once

#include <CLI/CLI.hpp>

#include "probe/discovery/machine.hpp"

namespace vkvet {

// --driver and --device, for every verb that looks at this machine's devices.
inline void add_device_options(CLI::App& command, DeviceChoice& choice) {
  command.add_option("--driver", choice.drivers, "Use this driver instead of searching for drivers; repeatable")
      ->type_name("MANIFEST")
      ->allow_extra_args(false);
  command
      .add_option("--device", choice.device,
                  "A number from `devices`, part of a name, a driver, or [DRIVER:]VENDOR:DEVICE")
      ->type_name("X");
}

}  // namespace vkvet
