#pragma once

#include "quirks/model/device.hpp"

namespace vkvet {

// The entry of a set-up that lists the explicit layers, with commas between.
inline constexpr std::string_view kLayersKey = "layers";

// Stands for a value that is, or may be, a path. That the variable is set still makes another set-up.
inline constexpr std::string_view kWithheldValue = "withheld";

// The part of `setup` that counts and may be stored: the layers, and the variables that the device's driver documents.
// Applying it twice changes nothing more.
Setup documented_setup(const Device& device, const Setup& setup);

// The documented set-up that this process's environment gives the device.
Setup current_setup(const Device& device);

// Whether this process's environment turns vkvet's policy layer on, which is no part of a set-up.
bool policy_layer_is_on();

// "llvmpipe (lavapipe 26.2.3) with LP_NATIVE_VECTOR_WIDTH=512".
std::string describe(const Device& device, const Setup& setup);

}  // namespace vkvet
