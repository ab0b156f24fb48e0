// The status as text and as JSON.

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/core/controls.hpp"
#include "base/os/files.hpp"
#include "base/text/text.hpp"
#include "quirks/formats/run_json.hpp"
#include "quirks/model/setup.hpp"

#include "workflows/status/status.hpp"

namespace vkvet {
namespace {

constexpr std::array kShownVerdicts{Verdict::kDeny, Verdict::kSlow, Verdict::kUnknown, Verdict::kAllow};

std::string health_line(const DeviceStatus& status) {
  const Policy& policy = status.plan.policy;
  if (policy.health.is_broken()) {
    return broken_device_warning(policy.health);
  }
  if (!status.is_probed) {
    return status.update ? "The driver has changed since the last probe, so nothing is known to work."
                         : "It has not been probed, so nothing is known to work.";
  }
  if (policy.health.state == Health::State::kUnknown) {
    return concat("Whether it works is unknown: ", policy.health.reason);
  }
  return formatted("It works{}. The last probe was on {}.",
                   status.failures.empty() ? "" : ", but for the failures below",
                   text_before(format_stamp(policy.probed), 'T'));
}

std::string verdict_lines(const DeviceStatus& status) {
  std::string text;
  for (const Verdict verdict : kShownVerdicts) {
    // The line on its health has said so of them all.
    const bool all_are_unknown = !status.is_probed || status.plan.policy.health.is_broken();
    if (verdict != Verdict::kUnknown || !all_are_unknown) {
      text += labelled_list(to_string(verdict), features_with(status.plan.policy, verdict));
    }
  }
  return text;
}

std::string settings_lines(const DeviceStatus& status) {
  std::string text;
  for (const SavedSettings& saved : status.saved) {
    const std::string program = std::filesystem::path(saved.command.empty() ? "" : saved.command.front()).filename();
    text += printable(formatted("  {}, found with {}: {}", label_of(saved), program, describe(saved.settings))) + '\n';
    if (const auto warning = validity_warning(saved, status.plan.device())) {
      text += concat("    ", printable(*warning), "\n");
    }
  }
  return text;
}

std::string section(std::string_view title, const std::string& lines) {
  return lines.empty() ? "" : concat("\n", title, "\n", lines);
}

std::string device_text(const DeviceStatus& status) {
  const Policy& policy = status.plan.policy;
  std::string advice;
  for (const std::string& line : policy.advice) {
    advice += concat("  ", printable(line), "\n");
  }
  return concat(printable(describe(policy.subject.device, policy.subject.setup)), "\n", printable(health_line(status)),
                "\n", verdict_lines(status), section("Failures", failure_groups_text(status.failures)),
                section("Found in programs", advice), section("Saved settings", settings_lines(status)), "\n");
}

Json device_json(const DeviceStatus& status) {
  const Policy& policy = status.plan.policy;
  Json json{{"device", policy.subject.device},
            {"setup", policy.subject.setup},
            {"health", to_string(policy.health.state)},
            {"health_reason", policy.health.reason},
            {"probed", status.is_probed ? Json(format_stamp(policy.probed)) : Json()},
            {"causes", status.failures},
            {"previous_driver", status.update ? Json(status.update->before) : Json()},
            {"settings", Json::array()}};
  for (const Verdict verdict : kShownVerdicts) {
    json["features"][to_string(verdict)] = features_with(policy, verdict);
  }
  std::ranges::transform(status.saved, std::back_inserter(json["settings"]), &SavedSettings::id);
  return json;
}

}  // namespace

std::string status_text(const MachineStatus& status) {
  std::string text = status.problem.empty() ? "" : concat("There is ", printable_lines(status.problem), "\n\n");
  for (const DeviceStatus& device : status.devices) {
    text += device_text(device);
  }
  return text + next_steps_text(status.next);
}

Json status_json(const MachineStatus& status) {
  Json json{{"data_folder", data_folder().string()},
            {"problem", status.problem.empty() ? Json() : Json(status.problem)},
            {"devices", Json::array()},
            {"next", Json::array()}};
  std::ranges::transform(status.devices, std::back_inserter(json["devices"]), device_json);
  for (const auto& [command, purpose] : status.next) {
    json["next"].push_back({{"command", command}, {"purpose", purpose}});
  }
  return json;
}

}  // namespace vkvet
