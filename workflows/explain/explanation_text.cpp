#include <algorithm>

#include "base/text/text.hpp"
#include "quirks/formats/policy_text.hpp"
#include "workflows/explain/answer_text.hpp"
#include "workflows/explain/explanation.hpp"

namespace vkvet {
namespace {

std::string exact_size(std::uint64_t bytes) { return formatted("{} ({} bytes)", format_bytes(bytes), bytes); }

std::string fit_text(const PlannedCase& planned, const Policy& policy) {
  const Result& any = planned.front();
  std::string lines = formatted("\n  {} on {}\n", any.case_id, printable(policy.subject.device.name));
  lines += formatted("    Its largest tensor takes {}.\n", exact_size(any.size.bytes));
  for (const SizeLimit& limit : kSizeLimits) {
    const std::optional<std::uint64_t> advertised = policy.subject.capabilities.limit(limit.name);
    if (!advertised) {
      lines += formatted("    The report does not give {}.\n", limit.name);
      continue;
    }
    const std::string_view can = any.size.bytes <= *advertised ? "can" : "cannot";
    lines += formatted("    One {} {} hold it: {} is {}.\n", limit.holder, can, limit.name, exact_size(*advertised));
  }
  std::vector<std::string> left;
  for (const Result& variant : planned) {
    if (variant.outcome == Outcome::kUnsupported) {
      lines += formatted("    Not {}: {}\n", variant.variant, printable(variant.detail));
    } else {
      left.push_back(variant.variant);
    }
  }
  return lines + formatted("    Variants that the report does not rule out: {}\n", left.empty() ? "none" : join(left));
}

std::string failure_text(const ShownFailure& failure, const Policy& policy) {
  std::string lines = formatted("    {}: {}\n", describe(failure.error.symptom),
                                printable(failure.test.empty() ? failure.error.line : failure.test));
  if (!failure.test.empty() && !failure.error.line.empty()) {
    lines += formatted("      {}\n", printable(failure.error.line));
  }
  std::vector<std::string> rules;
  rules.reserve(failure.suspects.size());
  for (const Suspect& suspect : failure.suspects) {
    rules.push_back(policy.rules[suspect.rule].rule.name);
  }
  lines += rules.empty() ? "" : formatted("      May be: {}\n", printable(join(rules)));
  return lines + (failure.case_id ? formatted("      Our case: {}\n", *failure.case_id) : "");
}

std::string reported_text(const ExplainedDevice& device) {
  std::string lines;
  for (const ShownFailure& failure : device.failures) {
    lines += failure.witness != ShownFailure::Witness::kProbe ? failure_text(failure, device.policy) : "";
  }
  const TestTally& tally = device.tally;
  if (tally.tests > 0) {
    return formatted("\n  Reported, not measured by vkvet: of {} cases, {} passed and {} failed.\n{}", tally.tests,
                     tally.passed, tally.failed, lines);
  }
  return lines.empty() ? "" : "\n  Reported, not measured by vkvet:\n" + lines;
}

// What a user can act on comes before what only a shader's author can.
Policy with_users_rules_first(Policy policy) {
  std::ranges::stable_partition(policy.rules, [](const RuleStatus& status) { return status.rule.is_for_users(); });
  return policy;
}

std::string device_text(const ExplainedDevice& device) {
  // Every rule may apply to a device that has no name, which tells nobody anything.
  const std::string policy =
      device.lacks("device") ? "An unnamed device\n" : policy_text(with_users_rules_first(device.policy), device.cases);
  return concat("\n", policy, reported_text(device));
}

std::string settings_text(const EngineEnv& env) {
  std::string lines;
  for (const auto& [name, setting] : env.settings) {
    lines += printable(setting.unset ? concat("  no ", name) : concat("  ", name, "=", setting.value)) + '\n';
    for (const std::string& reason : setting.reasons) {
      lines += formatted("    {}\n", printable(reason));
    }
  }
  for (const std::string& note : env.notes) {
    lines += formatted("  {}\n", printable(note));
  }
  return lines.empty() ? "" : "\nFor llama.cpp and other programs on ggml:\n" + lines;
}

}  // namespace

std::string explanation_text(const Explanation& explanation, Detail detail) {
  std::string text = answer_text(explanation.answer, explanation.devices[explanation.answer.device]);
  for (const ExplainedDevice& device : explanation.devices) {
    for (const PlannedCase& planned : device.cases) {
      text += fit_text(planned, device.policy);
    }
  }
  if (detail == Detail::kAnswer) {
    return text + "--all shows every device, failure, feature and rule.\n";
  }
  for (const ExplainedDevice& device : explanation.devices) {
    text += device_text(device);
  }
  return text + settings_text(explanation.ggml_env);
}

}  // namespace vkvet
