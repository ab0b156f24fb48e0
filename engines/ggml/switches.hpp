#pragma once

// ggml's GGML_VK_* variables. A flag is on when it is set at all, also to 0. A ggml ignores those that it does not
// know.

#include <span>

#include "engines/switch.hpp"

namespace vkvet {

inline constexpr const char* kGgmlVisibleDevices = "GGML_VK_VISIBLE_DEVICES";

// In the order to try them.
std::span<const Switch> ggml_switches();

// Whether the variable is ggml's, and does something else than choose the device.
bool is_ggml_setting(std::string_view variable);

}  // namespace vkvet
