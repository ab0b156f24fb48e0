#pragma once

#include <span>

#include "engines/logs/log_format.hpp"

namespace vkvet {

// The lines that any program may show: Vulkan's results, and what the drivers, the kernel and the C++ runtime print.
std::span<const ErrorSign> common_errors();

}  // namespace vkvet
