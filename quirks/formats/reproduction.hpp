#pragma once

#include "quirks/model/run.hpp"

namespace vkvet {

// The value of --device that chooses this GPU under this driver: "radv:1002:744c".
std::string device_selector(const Device& device);

// The shell command that runs the result again as it ran.
std::string reproducing_command(const Run& run, const Result& result);

}  // namespace vkvet
