#pragma once

// A reader for each outside format. Each returns nothing for input that is not of its format, and throws InputError
// for input that is, but cannot be used.

#include "base/json/json.hpp"
#include "db/import/report.hpp"

namespace vkvet {

// A report that VulkanCapsViewer saved, or that vulkan.gpuinfo.org serves.
std::vector<Report> read_gpuinfo(const Json& document);

// A Vulkan Profile of a device, as `vulkaninfo --json` and gpuinfo export it, and the Device Simulation file that
// vulkaninfo wrote before there were profiles.
std::vector<Report> read_profiles(const Json& document);

// It takes what strip_decoration leaves.
std::vector<Report> read_vulkaninfo(std::string_view text);

}  // namespace vkvet
