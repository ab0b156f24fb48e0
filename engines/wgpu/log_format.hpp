#pragma once

#include "engines/logs/log_format.hpp"

namespace vkvet {

// The output of Bevy, Burn and other programs on wgpu.
const LogFormat& wgpu_log_format();

}  // namespace vkvet
