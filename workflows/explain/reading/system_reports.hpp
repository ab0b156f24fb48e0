#pragma once

#include <string_view>
#include <vector>

#include "quirks/model/device.hpp"

namespace vkvet {

// The GPUs in the output of inxi or lspci, or in Steam's system information.
std::vector<Device> read_system_reports(std::string_view text);

}  // namespace vkvet
