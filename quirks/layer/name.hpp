#pragma once

#include <string_view>

namespace vkvet {

inline constexpr std::string_view kPolicyLayer = "VK_LAYER_VKVET_policy";

}  // namespace vkvet
