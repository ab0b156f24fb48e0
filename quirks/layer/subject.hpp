#pragma once

#include "quirks/layer/chain.hpp"
#include "quirks/matching/rule.hpp"

namespace vkvet::layer {

// The device as the rest of the chain describes it, in this process's set-up. The layer must hook or call
// vkEnumerateDeviceExtensionProperties and vkGetPhysicalDeviceProperties, Properties2 and Features2.
Subject subject_of(VkPhysicalDevice physical);

}  // namespace vkvet::layer
