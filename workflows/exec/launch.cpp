#include "workflows/exec/launch.hpp"

#include <algorithm>

#include "base/core/error.hpp"
#include "base/os/files.hpp"
#include "base/text/text.hpp"
#include "engines/engine.hpp"
#include "quirks/layer/warnings.hpp"
#include "quirks/model/driver.hpp"
#include "quirks/model/setup.hpp"
#include "quirks/snapshot/snapshot.hpp"
#include "workflows/exec/applied_text.hpp"
#include "workflows/exec/device_plan.hpp"
#include "workflows/exec/layer_environment.hpp"
#include "workflows/exec/local_policy.hpp"

namespace vkvet {
namespace {

class Launcher {
 public:
  explicit Launcher(const LaunchRequest& request)
      : request_(request),
        recipient_{.program = program_key(request.command)},
        settings_{.hide = request.hide},
        options_{.policy_file = refreshed_policy_file()} {}

  Launch prepare() && {
    policy_from(options_.policy_file, {});  // Throws if the file is missing, damaged or newer.
    plans_ = plan_devices(options_.policy_file, list_devices(), recipient_);
    for (const DevicePlan& plan : plans_) {
      if (is_likely_used(plan)) {
        warn(layer::broken_device_warning(plan.policy));
      }
    }
    for (const DevicePlan& plan : plans_) {
      add_device(plan);
    }
    add_cures_of_unlisted_devices();
    if (summaries_.empty()) {
      summaries_.emplace_back("the layer will say what it changes");
    }
    return {.command = {.arguments = request_.command, .environment = layer_environment(settings_, options_)},
            .warnings = std::move(warnings_),
            .summary = join(summaries_, " | ")};
  }

 private:
  void warn(std::optional<std::string> warning) {
    if (warning) {
      warnings_.push_back(std::move(*warning));
    }
  }

  // The program may still find a device: it may bring a driver, or name one.
  std::vector<LocalDevice> list_devices() {
    try {
      return find_devices({.device = request_.device}).devices;
    } catch (const std::runtime_error& error) {
      if (!request_.device.empty()) {
        throw;
      }
      warn(error.what());
      return {};
    }
  }

  bool has_other_gpu(const Device& device) const {
    return std::ranges::any_of(plans_, [&](const DevicePlan& other) {
      return other.device().type != "cpu" && model_key(other.device()) != model_key(device);
    });
  }

  // Programs take a software device only where there is no GPU. If one does, the layer speaks for that device.
  bool is_likely_used(const DevicePlan& plan) const {
    return plan.device().type != "cpu" || !has_other_gpu(plan.device());
  }

  void add_device(const DevicePlan& plan) {
    const Policy& policy = plan.policy;
    const std::vector<std::string> asked(request_.hide.begin(), request_.hide.end());
    std::vector<std::string> changes = describe_restrictions(policy, asked);
    for (const SavedSettings& saved : plan.applied) {
      const Settings applied = apply(saved, plan.device());
      if (!applied.empty()) {
        changes.push_back(describe_applied(saved, applied, recipient_));
      }
    }
    if (!is_likely_used(plan)) {
      return;
    }
    std::ranges::copy(plan.warnings, std::back_inserter(warnings_));
    warn_of_what_is_left(policy, asked);
    options_.announced.push_back(build_key(policy.subject.device, policy.subject.setup));
    summaries_.push_back(concat(describe(plan.device()), ": ", join_changes(changes)));
  }

  void warn_of_what_is_left(const Policy& policy, std::vector<std::string> hidden) {
    std::ranges::copy(layer::features_to_hide(options_.requests, policy.subject.device, ""),
                      std::back_inserter(hidden));
    const layer::Restrictions restrictions = layer::restrictions_for(policy, hidden);
    for (const layer::KnownEngine& engine : layer::known_engines()) {
      std::ranges::move(layer::engine_warnings(engine, policy.subject.device, restrictions),
                        std::back_inserter(warnings_));
    }
    if (!policy.health.is_broken()) {
      warn(layer::unavoided_failure_warning(policy, restrictions));
      warn(layer::unprobed_device_warning(policy));
    }
  }

  // Returns what it applied. A variable holds for all of the program's devices, while hiding is for one.
  Settings apply(const SavedSettings& saved, const Device& device) {
    Settings applied = saved.settings;
    if (has_other_gpu(device)) {
      applied = with_switches_as_hiding(applied);
      if (!applied.env.empty() && !accept_for_all_gpus(saved, device, applied.env)) {
        applied.env.clear();
      }
    }
    hide_on_own_device(saved, applied.hide);
    for (const auto& [name, value] : applied.env) {
      if (saved.purpose == Purpose::kCure || !settings_.env.contains(name)) {
        settings_.env[name] = value;
      }
    }
    return applied;
  }

  // Going without a cure costs more than slowing another GPU. The rest needs a sign that the program takes this device.
  bool accept_for_all_gpus(const SavedSettings& saved, const Device& device, const Environment& variables) {
    const bool is_gpu = device.type != "cpu";
    const bool is_chosen_as_before = saved.selection == gpu_selection() && (is_gpu || !saved.selection.empty());
    const bool accepted = is_chosen_as_before || (is_gpu && saved.purpose == Purpose::kCure);
    if (accepted) {
      warn(
          formatted("{} is for {}, but {} holds for any GPU that the program uses. If it uses another, name that one "
                    "with `vkvet exec --device`.",
                    label_of(saved), describe(device), describe(Settings{.env = variables})));
    }
    return accepted;
  }

  void hide_on_own_device(const SavedSettings& saved, const std::set<std::string>& features) {
    const std::string engine = recipient_.is_program_of(saved) ? "" : saved.engine;
    for (const std::string& feature : features) {
      options_.requests.push_back({.feature = feature, .model = model_key(saved.device), .engine = engine});
    }
  }

  // A wrapper in the command may pick a driver that this process does not see. Hiding does no harm if it does not.
  void add_cures_of_unlisted_devices() {
    for (const SavedSettings& saved : load_settings(data_folder())) {
      const bool is_listed = std::ranges::any_of(
          plans_, [&](const DevicePlan& plan) { return model_key(plan.device()) == model_key(saved.device); });
      if (is_listed || saved.purpose != Purpose::kCure || !recipient_.is_program_of(saved)) {
        continue;
      }
      const Settings settings = with_switches_as_hiding(saved.settings);
      hide_on_own_device(saved, settings.hide);
      if (!settings.env.empty() && request_.device.empty()) {
        warn(formatted("{} is for {}, which is not found here, so this is left out: {}", label_of(saved),
                       describe(saved.device), describe(Settings{.env = settings.env})));
      }
    }
  }

  const LaunchRequest& request_;
  Recipient recipient_;
  Settings settings_;
  LayerOptions options_;
  std::vector<DevicePlan> plans_;
  std::vector<std::string> warnings_;
  std::vector<std::string> summaries_;  // One for each device.
};

}  // namespace

Launch prepare_launch(const LaunchRequest& request) {
  if (!find_program(request.command.front())) {
    throw InputError(
        formatted("cannot start {}: it is not found, or is not executable", printable(request.command.front())));
  }
  std::ranges::for_each(request.hide, check_can_hide);
  return Launcher(request).prepare();
}

}  // namespace vkvet
