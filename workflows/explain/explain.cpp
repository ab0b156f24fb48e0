#include "workflows/explain/explain.hpp"

#include <algorithm>

#include "base/core/error.hpp"
#include "base/text/lines.hpp"
#include "base/text/pattern.hpp"
#include "base/text/text.hpp"
#include "db/runs/runs.hpp"
#include "quirks/model/feature.hpp"
#include "quirks/model/vendor.hpp"
#include "workflows/explain/answer.hpp"
#include "workflows/explain/failures.hpp"
#include "workflows/explain/suspects.hpp"

namespace vkvet {
namespace {

constexpr std::size_t kMostCasesAsked = 64;

bool lists_limits(const Subject& subject) { return subject.capabilities.limit("maxStorageBufferRange").has_value(); }

// What the report would have to say for a firm answer.
std::vector<std::string_view> missing_parts(const Subject& subject) {
  const std::pair<std::string_view, bool> parts[]{{"device", !subject.device.name.empty()},
                                                  {"driver", subject.device.driver_id.has_value()},
                                                  {"driver_version", driver_version(subject.device).has_value()},
                                                  {"os", subject.device.os.has_value()},
                                                  {"limits", lists_limits(subject)}};
  std::vector<std::string_view> missing;
  for (const auto& [part, is_there] : parts) {
    if (!is_there) {
      missing.push_back(part);
    }
  }
  return missing;
}

// A report does not show its driver's variables, but lavapipe's name has its vector width.
Setup setup_shown_by(const Device& device) {
  static const Pattern kUnusualWidth(R"(^llvmpipe .{0,40}, (128|512) bits\))");
  const std::optional<PatternMatch> width = kUnusualWidth.find(device.name);
  return width ? Setup{{"LP_NATIVE_VECTOR_WIDTH", std::string((*width)[1])}} : Setup{};
}

// The planner takes what is not listed for missing, but a banner or a summary merely does not say.
PlannedCase plan_case(const std::string& id, const Subject& subject, const CasePlanner& plan) {
  PlannedCase planned = plan(id, subject.capabilities);
  if (!lists_limits(subject)) {
    for (Result& variant : planned) {
      variant.outcome = Outcome::kSkipped;
    }
  }
  return planned;
}

void finish_device(ExplainedDevice& device, const Question& question, const Knowledge& knowledge) {
  const Subject& subject = device.policy.subject;
  device.missing = missing_parts(subject);
  std::erase_if(device.policy.rules, [&](const RuleStatus& status) { return !concerns(status.rule, device); });
  for (const std::string& id : question.cases) {
    device.cases.push_back(plan_case(id, subject, knowledge.plan));
  }
}

ExplainedDevice reported_device(const LoggedDevice& logged, const Knowledge& knowledge, Measurements& stored) {
  Subject subject{logged.report.device, setup_shown_by(logged.report.device), logged.report.capabilities};
  ExplainedDevice device{.format = logged.report.format,
                         .involvement = logged.involvement,
                         .features_off = logged.features_off,
                         .tally = logged.tally,
                         .measured = stored.recognise(subject)};
  device.policy = derive_policy_among(subject, knowledge.rules, stored.lineage(subject));
  return device;
}

// One device for each driver build and set-up among the runs.
std::vector<ExplainedDevice> probed_devices(std::span<const Run> runs, const Knowledge& knowledge,
                                            Measurements& stored) {
  std::map<std::string, Evidence> given;
  std::vector<Subject> subjects;
  for (const Run& run : runs) {
    validate_run(run);
    const auto [entry, is_new] = given.try_emplace(build_key(run.device, run.setup));
    add_run(entry->second, summarize(run));
    if (is_new) {
      subjects.push_back({run.device, run.setup, run.capabilities});
    }
  }
  if (subjects.size() > kMaxReportDevices) {
    throw InputError(formatted("the runs have more than the limit of {} driver builds", kMaxReportDevices));
  }
  std::vector<ExplainedDevice> devices;
  devices.reserve(subjects.size());
  for (const Subject& subject : subjects) {
    const std::vector<Evidence> builds = stored.lineage(subject, given);
    devices.push_back({.policy = derive_policy_among(subject, knowledge.rules, builds), .format = "run"});
  }
  return devices;
}

// Marks those that are most like the GPU which the title names: by the vendor, then by the name or else the type.
void mark_accused(std::span<ExplainedDevice> devices, const Device& accused) {
  const auto likeness = [&](const ExplainedDevice& explained) {
    const Device& device = explained.device();
    const bool has_name = contains(plain_name(device.name), plain_name(accused.name));
    const bool has_type = accused.type && device.type == accused.type;
    return std::tuple(accused.name.empty() ? has_type : vendor_of(device) == vendor_of(accused), has_name, has_type);
  };
  const auto most = likeness(*std::ranges::max_element(devices, {}, likeness));
  for (ExplainedDevice& device : devices) {
    device.is_accused = std::get<0>(most) && likeness(device) == most;
  }
}

// Only the GPUs in use count, and no setting is needed against a feature that the program leaves alone anyway.
EngineEnv settings_for(std::span<const ExplainedDevice> devices) {
  const bool some_are_in_use = std::ranges::any_of(devices, is_in_use);
  std::vector<Policy> policies;
  for (const ExplainedDevice& device : devices) {
    if (device.lacks("device") || (some_are_in_use && !is_in_use(device))) {
      continue;
    }
    Policy& policy = policies.emplace_back(device.policy);
    for (auto& [feature, decision] : policy.features) {
      decision.verdict = device.is_off(feature) ? Verdict::kUnsupported : decision.verdict;
    }
  }
  return ggml_env(policies);
}

}  // namespace

Explanation explain(const Input& input, const Question& question, const Knowledge& knowledge) {
  if (question.cases.size() > kMostCasesAsked) {
    throw InputError(formatted("ask about at most {} cases at once", kMostCasesAsked));
  }
  Measurements stored(knowledge.measurements);
  Explanation explanation{.devices = probed_devices(input.runs, knowledge, stored)};
  for (const LoggedDevice& logged : devices_in(input, question.given)) {
    explanation.devices.push_back(reported_device(logged, knowledge, stored));
  }
  for (ExplainedDevice& device : explanation.devices) {
    finish_device(device, question, knowledge);
  }
  if (input.accused) {
    mark_accused(explanation.devices, *input.accused);
  }
  Clues clues(input);
  add_failures(explanation.devices, input, knowledge.plan, clues);
  explanation.ggml_env = settings_for(explanation.devices);
  explanation.answer = answer_from(explanation, input, knowledge, clues);
  return explanation;
}

}  // namespace vkvet
