#include "engines/ggml/settings.hpp"

#include <algorithm>

#include "base/text/text.hpp"
#include "engines/ggml/device_settings.hpp"
#include "engines/ggml/engine.hpp"
#include "quirks/layer/restrictions.hpp"
#include "quirks/model/driver.hpp"

namespace vkvet {
namespace {

// A device, and the settings that it would get alone.
struct Wishes {
  const Policy* policy = nullptr;
  EngineEnv env;
};

bool is_software(const EngineDevice& device) { return device.policy->subject.device.type == "cpu"; }

const SizeVariable* size_variable_named(std::string_view name) {
  const auto* found = std::ranges::find(kGgmlSizeVariables, name, &SizeVariable::variable);
  return found != kGgmlSizeVariables.end() ? found : nullptr;
}

// The size that the device would work with alone; empty if it is not known.
std::optional<std::uint64_t> size_on(const Wishes& device, const SizeVariable& size) {
  const auto own = device.env.settings.find(std::string(size.variable));
  if (own == device.env.settings.end() || own->second.unset) {
    return device.policy->subject.capabilities.limit(size.limit);
  }
  return std::strtoull(own->second.value.c_str(), nullptr, 10);
}

// Whether the setting would change what `other` does alone.
bool costs(const Wishes& other, const std::string& name, const EngineVariable& setting) {
  if (const SizeVariable* size = size_variable_named(name); size != nullptr && !setting.unset) {
    return size_on(other, *size) != std::strtoull(setting.value.c_str(), nullptr, 10);
  }
  if (const auto own = other.env.settings.find(name); own != other.env.settings.end()) {
    return own->second.value != setting.value || own->second.unset != setting.unset;
  }
  const auto* flag = std::ranges::find(kGgmlFeatureFlags, name, &FeatureFlag::variable);
  return flag == kGgmlFeatureFlags.end() || !layer::has_verdict(*other.policy, flag->feature, Verdict::kUnsupported);
}

void add_setting(EngineEnv& env, std::span<const Wishes> devices, const std::string& name,
                 const EngineVariable& setting) {
  const auto harmed = std::ranges::find_if(devices, [&](const Wishes& other) { return costs(other, name, setting); });
  if (harmed != devices.end()) {
    env.notes.push_back(formatted(
        "{} is needed, but left out, since it would also hold for {}. `vkvet exec` treats each GPU apart, and --device "
        "gives one GPU's settings. {}",
        name, describe(harmed->policy->subject.device), setting.reasons.front()));
    env.is_incomplete = true;
    return;
  }
  const auto [shared, is_new] = env.settings.try_emplace(name, setting);
  if (!is_new) {
    std::ranges::copy(setting.reasons, std::back_inserter(shared->second.reasons));
  }
}

}  // namespace

EngineEnv ggml_env(std::span<const EngineDevice> devices) {
  const bool only_software = std::ranges::all_of(devices, is_software);
  std::vector<Wishes> counted;
  for (const EngineDevice& device : devices) {
    if (only_software || !is_software(device)) {
      counted.push_back({.policy = device.policy, .env = ggml_env_of_device(device)});
    }
  }
  EngineEnv env;
  for (const Wishes& device : counted) {
    std::ranges::copy(device.env.alerts, std::back_inserter(env.alerts));
    for (const auto& [name, setting] : device.env.settings) {
      add_setting(env, counted, name, setting);
    }
    std::ranges::copy(device.env.notes, std::back_inserter(env.notes));
  }
  return env;
}

EngineEnv ggml_env(std::span<const Policy> policies) {
  std::vector<EngineDevice> devices;
  devices.reserve(policies.size());
  for (const Policy& policy : policies) {
    devices.push_back({.policy = &policy, .found = cures_in(policy, ggml_engine())});
  }
  return ggml_env(devices);
}

}  // namespace vkvet
