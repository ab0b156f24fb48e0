#include "db/import/vulkan_names.hpp"

#define VK_ENABLE_BETA_EXTENSIONS
#include <vulkan/vulkan_core.h>

#include <unordered_map>
#include <unordered_set>

namespace vkvet {

std::optional<std::uint32_t> enumerant_value(std::string_view name) {
  static const std::unordered_map<std::string_view, std::uint32_t> kValues{
#include "vulkan_enumerants.inc"
  };
  const auto found = kValues.find(name.substr(name.starts_with("VK_") ? 3 : 0));
  return found != kValues.end() ? std::optional(found->second) : std::nullopt;
}

bool is_float_member(std::string_view name) {
  static const std::unordered_set<std::string_view> kNames{
#include "vulkan_floats.inc"
  };
  return kNames.contains(name);
}

}  // namespace vkvet
