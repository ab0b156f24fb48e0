#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace vkvet {

// The value of an enumerant that device properties use, with or without its "VK_".
std::optional<std::uint32_t> enumerant_value(std::string_view name);

// Whether Vulkan declares this member of a structure as a float.
bool is_float_member(std::string_view name);

}  // namespace vkvet
