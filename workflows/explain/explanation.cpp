#include "workflows/explain/explanation.hpp"

#include <algorithm>

#include "quirks/model/feature.hpp"
#include "quirks/model/vendor.hpp"

namespace vkvet {

bool ExplainedDevice::lacks(std::string_view part) const { return std::ranges::count(missing, part) > 0; }

bool ExplainedDevice::is_off(std::string_view feature) const {
  const Feature* whole = find_feature_or_wider(feature);
  if (whole == nullptr) {
    return false;
  }
  const bool is_nvidias_own = whole->extension.starts_with("VK_NV_");
  const bool is_plausible = !is_nvidias_own || vendor_of(device()).value_or(kNvidiaVendor) == kNvidiaVendor;
  return features_off.contains(whole->name) ||
         !is_advertised(*whole, policy.subject.capabilities).value_or(is_plausible);
}

std::string_view to_string(Cause::Confidence confidence) {
  static constexpr std::array<std::string_view, 5> kNames{"certain", "likely", "possible", "unknown", "known"};
  return kNames.at(static_cast<std::size_t>(confidence));
}

}  // namespace vkvet
