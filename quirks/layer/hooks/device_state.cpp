// Finds out what is hidden on each physical device.

#include <mutex>

#include "base/core/strings.hpp"
#include "base/os/host/environment.hpp"
#include "quirks/layer/hooks/hooks.hpp"
#include "quirks/layer/subject.hpp"
#include "quirks/layer/variables.hpp"
#include "quirks/layer/warnings.hpp"
#include "quirks/lookup/reader.hpp"

namespace vkvet::layer {
namespace {

struct InstanceState {
  const KnownEngine* engine = nullptr;
  std::map<VkPhysicalDevice, DeviceState> devices;
};

struct Instances {
  std::mutex mutex;
  std::map<VkInstance, InstanceState> states;
};

// Never destroyed, since programs call Vulkan from their own static destructors.
Instances& instances() {
  static Instances& all = *new Instances;
  return all;
}

// Empty if none is wanted, or if its file is bad: a layer cannot stop the program for that.
std::optional<Policy> policy_of(const Subject& subject) {
  if (environment_variable(kNoPolicyVariable)) {
    return std::nullopt;
  }
  const std::filesystem::path file = default_policy_file();
  try {
    return read_policy(file, subject);
  } catch (const std::exception& error) {
    say(concat(subject.device.name, ": no policy is applied: ", file.string(), ": ", error.what()));
    return std::nullopt;
  }
}

bool was_announced(const std::string& device_key) {
  const std::string announced = environment_variable(kAnnouncedVariable).value_or("");
  return announced == kEveryDevice || std::ranges::count(split(announced, ','), device_key) > 0;
}

DeviceState make_state(VkPhysicalDevice physical, const KnownEngine* engine) {
  const Subject subject = subject_of(physical);
  const std::string_view engine_name = engine != nullptr ? engine->name : "";
  const std::vector<HideRequest> requests = parse_hide_requests(environment_variable(kHideVariable).value_or(""));
  const std::optional<Policy> policy = policy_of(subject);
  DeviceState state{
      .subject = subject,
      .key = build_key(subject.device, subject.setup),
      .restrictions = restrictions_for(policy ? *policy : derive_policy(subject, {}),
                                       features_to_hide(requests, subject.device, engine_name), engine_name)};
  if (policy) {
    state.broken_warning = broken_device_warning(*policy);
  }
  // Not left for announce(): a program that cannot use the device never creates one.
  if (engine != nullptr && !was_announced(state.key)) {
    std::ranges::for_each(engine_warnings(*engine, subject.device, state.restrictions), say);
  }
  return state;
}

}  // namespace

void announce(const DeviceState& state) {
  if (was_announced(state.key)) {
    return;
  }
  if (state.broken_warning) {
    say(*state.broken_warning);
  }
  const std::string& name = state.subject.device.name;
  for (const auto& [feature, hidden] : state.restrictions.hidden) {
    say(concat(name, ": hiding ", feature, ": ", hidden.reason));
  }
  for (const auto& [limit, cap] : state.restrictions.caps) {
    say(concat(name, ": lowering ", limit, " to ", std::to_string(cap.value), ": ", cap.reason));
  }
}

void remember_instance(VkInstance instance, const KnownEngine* engine) {
  const std::scoped_lock lock(instances().mutex);
  instances().states[instance] = {.engine = engine};
}

void forget_instance(VkInstance instance) {
  const std::scoped_lock lock(instances().mutex);
  instances().states.erase(instance);
}

const DeviceState& state_of(VkPhysicalDevice physical) {
  const std::scoped_lock lock(instances().mutex);
  InstanceState& instance = instances().states[instance_of(physical)];
  if (!instance.devices.contains(physical)) {
    instance.devices[physical] = make_state(physical, instance.engine);
  }
  return instance.devices[physical];
}

}  // namespace vkvet::layer
