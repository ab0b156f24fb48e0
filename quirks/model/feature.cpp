#include "quirks/model/feature.hpp"

#include <algorithm>

namespace vkvet {

const Feature* find_feature(std::string_view name) {
  const auto* found = std::ranges::find(kFeatures, name, &Feature::name);
  return found != kFeatures.end() ? found : nullptr;
}

std::optional<bool> is_advertised(const Feature& feature, const Capabilities& capabilities) {
  if (feature.subgroup_operations != 0) {
    const auto supported = capabilities.limit("subgroupSupportedOperations");
    return supported ? std::optional((*supported & feature.subgroup_operations) != 0) : std::nullopt;
  }
  if (!feature.extension.empty() && !capabilities.extensions.empty() && !capabilities.has(feature.extension)) {
    return false;
  }
  const auto member = capabilities.features.find(feature.member);
  return member != capabilities.features.end() ? std::optional(member->second) : std::nullopt;
}

}  // namespace vkvet
