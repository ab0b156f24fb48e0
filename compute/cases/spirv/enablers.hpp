#pragma once

// What lets a Vulkan device take each capability and extension of SPIR-V, generated from the registry.

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

namespace vkvet {

// One way among others for the same name. It is a version, an extension, a feature or a property.
struct Enabler {
  std::string_view name;
  std::optional<std::uint32_t> capability;  // Its number. Empty for an extension of SPIR-V.
  std::uint32_t api_version = 0;
  std::string_view extension;
  std::string_view feature;
  std::string_view property;
  std::uint64_t flag = 0;  // Of the property.
};

std::span<const Enabler> all_enablers();

}  // namespace vkvet
