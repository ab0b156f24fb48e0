#pragma once

#include "quirks/model/run.hpp"

namespace vkvet {

// The value of --device that chooses this GPU under this driver: "radv:1002:744c".
std::string device_selector(const Device& device);

// The variables that give a program this set-up, as NAME=VALUE. A value that was withheld cannot be set again.
std::vector<std::string> assignments_of(const Setup& setup);

// The shell command that runs the result again as it ran.
std::string reproducing_command(const Run& run, const Result& result);

}  // namespace vkvet
