#pragma once

#include <span>

#include "engines/logs/log_format.hpp"

namespace vkvet {

// The cause and the step for any engine's line that tells of an empty list of devices.
inline constexpr std::string_view kNoDriver =
    "The Vulkan loader found no driver that it can use: none is installed, or the GPU is too old to have one.";
inline constexpr std::string_view kInstallDriver =
    "Install the GPU maker's own driver (on Linux, Mesa's Vulkan drivers or NVIDIA's libnvidia-gl), and check that "
    "`vulkaninfo --summary` lists the GPU where the program runs.";

// The lines that any program may show: Vulkan's results, and what the drivers, the kernel and the C++ runtime print.
std::span<const ErrorSign> common_errors();

}  // namespace vkvet
