#pragma once

// Between the C library's description of a device and ours.

#include "quirks/lookup/vkvet.h"
#include "quirks/matching/rule.hpp"

namespace vkvet {

// With this process's OS and set-up. There must be no more capabilities than fit.
Subject to_subject(const vkvet_device& device);

// Keeps the capabilities that policy reads, whose names are constants.
vkvet_device to_c_device(const Device& device, const Capabilities& capabilities);

}  // namespace vkvet
