#pragma once

#include "engines/logs/log_format.hpp"

namespace vkvet {

// The output of Real-ESRGAN, waifu2x, RIFE and other programs on ncnn.
const LogFormat& ncnn_log_format();

}  // namespace vkvet
