#include "workflows/explain/situation.hpp"

#include <algorithm>
#include <array>

#include "quirks/model/feature.hpp"
#include "quirks/model/vendor.hpp"

namespace vkvet {

namespace {

bool is_of_a_phone(const Device& device) {
  constexpr std::array kVendors{kQualcommVendor, kArmVendor, kImaginationVendor, kBroadcomVendor, kSamsungVendor};
  return device.os == "android" || std::ranges::count(kVendors, vendor_of(device)) > 0;
}

// NVIDIA's before Maxwell, Intel's before Skylake, and AMD's before the RX series.
bool is_old(const Device& device) {
  static const Pattern kOldName(
      R"((?:geforce|gtx|gt) (?:[4-6]\d\d|7[^45]\d|740)m?\b|(?:quadro|tesla) k(?!620|1200|2200)\d|)"
      R"(hd graphics [2-6]\d{3}\b|radeon hd \d)");
  return kOldName.occurs_in(plain_name(device.name));
}

bool is_listed_by_vulkan(const Situation& situation) {
  return (situation.device->format != kDescribedFormat && situation.device->device().type != "cpu") ||
         situation.clues->holds(Circumstance::kVulkanListsGpu);
}

bool names_several_gpus(const Situation& situation) { return !situation.other_gpus.empty(); }

// A program that has been told which GPU to take leaves the others alone, and a title may single one out.
bool may_use_several_gpus(const Situation& situation) {
  const bool is_singled_out =
      situation.device->is_accused && std::ranges::none_of(situation.other_gpus, &ExplainedDevice::is_accused);
  return names_several_gpus(situation) && situation.device->format != kDescribedFormat && !is_singled_out &&
         !situation.clues->has_word("_VISIBLE_DEVICES");
}

}  // namespace

bool holds(const Situation& situation, Circumstance circumstance) {
  using enum Circumstance;
  const Device& device = situation.device->device();
  switch (circumstance) {
    case kVulkanListsGpu:
      return is_listed_by_vulkan(situation);
    case kOnWindows:
      return device.os == "windows";
    case kSeveralGpus:
      return names_several_gpus(situation) || situation.clues->holds(circumstance);
    case kSeveralGpusInUse:
      return may_use_several_gpus(situation);
    case kIntegratedGpu:
      return device.type == "integrated";
    case kPhoneGpu:
      return is_of_a_phone(device);
    case kOldGpu:
      return is_old(device) && device.os != "linux" && !is_listed_by_vulkan(situation);
    case kNvidiaDriver:
      return driver_name(device) == "nvidia";
    case kAmdvlkDriver:
      return driver_name(device) == "amdvlk";
    case kMoltenVkDriver:
      return driver_name(device) == "moltenvk";
    default:
      return situation.clues->holds(circumstance);
  }
}

bool can_run_vkvet(const Device& device) {
  const bool is_for_arm = is_of_a_phone(device) || vendor_of(device) == kAppleVendor ||
                          matches_any_glob("*jetson*|*tegra*|*gb10*", plain_name(device.name));
  return !is_for_arm &&
         (device.os ? device.os == "linux" : !matches_any_glob("amd|moltenvk", driver_name(device).value_or("none")));
}

std::vector<std::string> switches_for(const Situation& situation, std::span<const std::string> features) {
  std::vector<std::string> settings;
  if (situation.engine == nullptr) {
    return settings;
  }
  for (const Trial& trial : situation.engine->trials) {
    const auto is_it = [&](const std::string& name) { return find_feature_or_wider(name)->name == trial.feature; };
    if (std::ranges::any_of(features, is_it) && !situation.device->is_off(trial.feature)) {
      settings.push_back(trial.change);
    }
  }
  return settings;
}

std::string_view on_which_gpu(const Situation& situation) {
  const auto has_fault = [&](const ExplainedDevice* other) {
    return situation.rule != nullptr ? applicability(*situation.rule, other->policy.subject).applies != Applies::kNo
                                     : !other->failures.empty();
  };
  return std::ranges::all_of(situation.other_gpus, has_fault) ? "" : ", in a run on this GPU alone";
}

}  // namespace vkvet
