#include "workflows/status/status.hpp"

#include <algorithm>

#include "base/core/error.hpp"
#include "base/os/files.hpp"
#include "base/text/shell.hpp"
#include "base/text/text.hpp"
#include "db/runs/builds.hpp"
#include "db/store/history.hpp"
#include "probe/supervision/journal.hpp"
#include "quirks/layer/warnings.hpp"
#include "quirks/model/setup.hpp"
#include "workflows/exec/local_policy.hpp"

namespace vkvet {
namespace {

std::string name_for_diff(Connection& db, const Device& device, const std::string& key) {
  const std::optional<Version> version = driver_version(device);
  if (!version) {
    return key;
  }
  const auto is_this = [&](const Build& build) { return build.key == key; };
  return std::ranges::all_of(list_builds(db, {.version = version->text}), is_this) ? version->text : key;
}

// From the build that was probed last, since a driver may also be rolled back.
std::optional<DriverUpdate> find_update(Connection& db, const Subject& subject) {
  const std::string key = build_key(subject.device, subject.setup);
  std::vector<Build> others = list_builds(db, {.lineage = lineage_key(subject.device, subject.setup)});
  std::erase_if(others, [&](const Build& build) { return build.key == key; });
  if (others.empty()) {
    return std::nullopt;
  }
  const Build& before = *std::ranges::max_element(others, {}, &Build::last_run);
  return DriverUpdate{.before = name_for_diff(db, before.device, before.key),
                      .now = name_for_diff(db, subject.device, key)};
}

std::vector<DeviceStatus> device_statuses(std::span<const LocalDevice> devices) {
  const std::filesystem::path folder = data_folder();
  std::vector<DevicePlan> plans = plan_devices(refreshed_policy_file(), devices, {});
  const std::vector<SavedSettings> saved = load_settings(folder);
  std::optional<History> history;
  if (History::exists(folder)) {
    history.emplace(folder, History::access_to(folder));
  }
  std::vector<DeviceStatus> statuses;
  for (DevicePlan& plan : plans) {
    DeviceStatus status{.plan = std::move(plan)};
    const Policy& policy = status.plan.policy;
    status.is_probed = !layer::unprobed_device_warning(policy);
    status.failures = group_faults(policy);
    status.update = history ? find_update(history->read(), policy.subject) : std::nullopt;
    std::ranges::copy_if(saved, std::back_inserter(status.saved), [&](const SavedSettings& settings) {
      return model_key(settings.device) == model_key(policy.subject.device);
    });
    statuses.push_back(std::move(status));
  }
  return statuses;
}

// Gathers commands, each once.
class Suggestions {
 public:
  void add(std::string command, std::string purpose) {
    if (std::ranges::count(commands_, command, &SuggestedCommand::command) == 0) {
      commands_.push_back({.command = std::move(command), .purpose = std::move(purpose)});
    }
  }

  void add_for(const DeviceStatus& status) {
    const Policy& policy = status.plan.policy;
    if (!status.is_probed) {
      add("vkvet probe", status.update ? "test the new driver" : "find out what works here");
    } else if (policy.health.is_broken()) {
      add("vkvet probe", "test another version of the driver, once you have installed it");
    } else if (has_untested_feature(policy)) {
      add("vkvet probe", "test the features that are still unknown");
    }
    if (const auto& update = status.update) {
      add(formatted("vkvet diff {} {}", shell_quoted(update->before), shell_quoted(update->now)),
          status.is_probed ? "see what changed with this driver" : "then see what changed with it");
    }
    const bool has_settings = !status.saved.empty() || !status.plan.applied.empty();
    if (!policy.health.is_broken() && (has_settings || !layer::restrictions_for(policy).hidden.empty())) {
      add("vkvet exec -- PROGRAM", "run a program without what fails here, and with its saved settings");
    }
    if (!policy.faults.empty()) {
      add("vkvet repro " + shell_quoted(status.failures.front().example.id()),
          "write a folder to attach to a driver bug");
    }
  }

  std::vector<SuggestedCommand> take() && { return std::move(commands_); }

 private:
  static bool has_untested_feature(const Policy& policy) {
    return std::ranges::any_of(features_with(policy, Verdict::kUnknown),
                               [&](const std::string& name) { return !decide_feature(policy, name).is_in_doubt(); });
  }

  std::vector<SuggestedCommand> commands_;
};

std::vector<SuggestedCommand> suggest(std::span<const DeviceStatus> devices) {
  Suggestions next;
  if (devices.empty()) {
    next.add("vkvet devices", "look again, once you have installed your GPU's Vulkan driver");
    next.add("vkvet explain FILE", "read somebody's report or log, which needs no device");
    return std::move(next).take();
  }
  if (Journal::exists_in(data_folder())) {
    next.add("vkvet probe --resume", "go on with the probe that did not end, unless it is still running");
  }
  for (const DeviceStatus& device : devices) {
    next.add_for(device);
  }
  const auto is_broken = [](const DeviceStatus& device) { return device.plan.policy.health.is_broken(); };
  if (!std::ranges::all_of(devices, is_broken)) {
    next.add("vkvet doctor -- PROGRAM", "cure a program that crashes or prints garbage");
    next.add("vkvet tune -- PROGRAM", "make a program faster");
  }
  next.add("vkvet --help", "list all the verbs");
  return std::move(next).take();
}

}  // namespace

MachineStatus machine_status(const DeviceChoice& choice) {
  MachineStatus status;
  std::vector<LocalDevice> devices;
  try {
    devices = find_devices(choice).devices;
  } catch (const InputError&) {
    throw;
  } catch (const std::runtime_error& error) {
    status.problem = error.what();
  }
  status.devices = device_statuses(devices);
  status.next = suggest(status.devices);
  return status;
}

}  // namespace vkvet
