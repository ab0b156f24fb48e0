#include "workflows/exec/engine_env.hpp"

#include "base/core/strings.hpp"
#include "workflows/exec/device_plan.hpp"

namespace vkvet {

EngineEnv local_engine_env(const Engine& engine, const std::filesystem::path& policy_file,
                           std::span<const LocalDevice> devices) {
  const std::vector<DevicePlan> plans = plan_devices(policy_file, devices, {.engine = std::string(engine.name())});
  std::vector<EngineDevice> inputs;
  for (const DevicePlan& plan : plans) {
    EngineDevice input{.policy = &plan.policy, .warnings = plan.warnings};
    for (const SavedSettings& saved : plan.applied) {
      input.found.push_back({.settings = saved.settings, .reason = concat(label_of(saved), ": ", saved.reason)});
    }
    inputs.push_back(std::move(input));
  }
  return engine.environment(inputs);
}

}  // namespace vkvet
