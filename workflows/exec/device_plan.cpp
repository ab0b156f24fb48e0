#include "workflows/exec/device_plan.hpp"

#include "base/os/files.hpp"
#include "quirks/model/setup.hpp"
#include "quirks/snapshot/snapshot.hpp"
#include "workflows/exec/test_cures.hpp"

namespace vkvet {
namespace {

Setup setup_under(std::span<const SavedSettings> applied, const Device& device) {
  Setup setup = current_setup(device);
  for (const SavedSettings& saved : applied) {
    for (const auto& [name, value] : saved.settings.env) {
      if (value) {
        setup[name] = *value;
      } else {
        setup.erase(name);
      }
    }
  }
  return documented_setup(device, setup);
}

DevicePlan plan_device(const std::filesystem::path& policy_file, const LocalDevice& local,
                       std::vector<SavedSettings> all, const Recipient& recipient) {
  const Device& device = local.device;
  DevicePlan plan{.policy = policy_from(policy_file, {device, current_setup(device), local.capabilities})};
  std::ranges::move(cures_from_engine_tests(data_folder(), plan.policy), std::back_inserter(all));
  for (SavedSettings& saved : settings_that_reach(all, recipient, device)) {
    if (auto warning = validity_warning(saved, device)) {
      plan.warnings.push_back(std::move(*warning));
    }
    if (validity_on(saved, device) != Validity::kLapsed) {
      plan.applied.push_back(std::move(saved));
    }
  }
  if (const Setup setup = setup_under(plan.applied, device); setup != plan.policy.subject.setup) {
    plan.policy = policy_from(policy_file, {device, setup, local.capabilities});
  }
  return plan;
}

}  // namespace

std::vector<DevicePlan> plan_devices(const std::filesystem::path& policy_file, std::span<const LocalDevice> devices,
                                     const Recipient& recipient) {
  const std::vector<SavedSettings> all = load_settings(data_folder());
  std::vector<DevicePlan> plans;
  plans.reserve(devices.size());
  for (const LocalDevice& local : devices) {
    plans.push_back(plan_device(policy_file, local, all, recipient));
  }
  return plans;
}

}  // namespace vkvet
