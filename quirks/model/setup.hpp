#pragma once

#include "quirks/model/device.hpp"

namespace vkvet {

// The set-up that this process's environment gives the device. Variables of other vendors' drivers do not count.
Setup current_setup(const Device& device);

// Whether this process's environment turns vkvet's policy layer on, which is no part of a set-up.
bool policy_layer_is_on();

// "llvmpipe (lavapipe 26.2.3) with LP_NATIVE_VECTOR_WIDTH=512".
std::string describe(const Device& device, const Setup& setup);

}  // namespace vkvet
