#pragma once

#include "quirks/device.hpp"

namespace vkvet {

// The set-up that this process's environment gives the device. Variables of other vendors' drivers do not count.
Setup current_setup(const Device& device);

}  // namespace vkvet
