#pragma once

#include <vector>

#include "engines/switch.hpp"
#include "quirks/model/device.hpp"

namespace vkvet {

// The switches that the device's driver documents and that bear on compute work, the likeliest first.
std::vector<Switch> driver_switches(const Device& device);

}  // namespace vkvet
