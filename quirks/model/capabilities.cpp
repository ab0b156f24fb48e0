#include "quirks/model/capabilities.hpp"

namespace vkvet {

bool Capabilities::has(std::string_view extension_or_feature) const {
  const auto feature = features.find(extension_or_feature);
  return feature != features.end() ? feature->second : extensions.contains(extension_or_feature);
}

std::optional<std::uint64_t> Capabilities::limit(std::string_view name) const {
  const auto found = limits.find(name);
  return found != limits.end() ? std::optional(found->second) : std::nullopt;
}

}  // namespace vkvet
