#include "workflows/explain/situation.hpp"

#include <algorithm>

#include "quirks/model/feature.hpp"
#include "quirks/model/vendor.hpp"

namespace vkvet {

bool can_run_vkvet(const Device& device) {
  const std::string driver = driver_name(device).value_or("none");
  const bool is_for_arm = vendor_of(device) == kQualcommVendor || vendor_of(device) == kArmVendor ||
                          matches_any_glob("v3dv|honeykrisp", driver);
  return !is_for_arm && (device.os ? device.os == "linux" : !matches_any_glob("amd|moltenvk", driver));
}

std::vector<std::string> switches_for(const Situation& situation, std::span<const std::string> features) {
  std::vector<std::string> settings;
  if (situation.engine == nullptr) {
    return settings;
  }
  for (const FeatureSwitch& candidate : situation.engine->switches) {
    const auto is_it = [&](const std::string& name) { return find_feature_or_wider(name)->name == candidate.feature; };
    if (!situation.device->is_off(candidate.feature) && std::ranges::any_of(features, is_it)) {
      settings.emplace_back(candidate.setting);
    }
  }
  return settings;
}

std::string_view on_which_gpu(const Situation& situation) {
  const auto has_fault = [&](const ExplainedDevice* other) {
    return situation.rule != nullptr && applicability(*situation.rule, other->policy.subject).applies != Applies::kNo;
  };
  return std::ranges::all_of(situation.other_gpus, has_fault) ? "" : ", in a run on this GPU alone";
}

}  // namespace vkvet
