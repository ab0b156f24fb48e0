#include "quirks/compare/failure_groups.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <ranges>

#include "base/text/text.hpp"
#include "quirks/compare/comparison.hpp"
#include "quirks/model/shader_cases.hpp"

namespace vkvet {
namespace {

constexpr std::size_t kMostGroupsShown = 8;
constexpr std::size_t kMostDetailBytes = 240;

struct Cause {
  Outcome outcome = Outcome::kWrong;
  std::vector<std::string> blamed;
  std::string look;  // Empty where a feature is blamed.

  auto operator<=>(const Cause&) const = default;
};

// A wrong element's value differs from case to case, and so does whatever a dying driver says after the colon.
std::string look_of(const Result& failure) {
  if (is_shader_case(failure.family)) {
    return concat(failure.family, "@", failure.variant);
  }
  return std::string(failure.outcome == Outcome::kWrong ? text_before(failure.family, '/')
                                                        : text_before(failure.detail, ':'));
}

// One of kRuleKinds.
std::string_view rule_kind_of(Outcome outcome) {
  if (resets_gpu(outcome)) {
    return "device_lost";
  }
  return outcome == Outcome::kWrong ? "wrong" : "crash";
}

bool fits(const Rule& rule, const Result& failure) {
  if (fails_unblamed(failure)) {
    return false;
  }
  if (!rule.engines.empty() && std::ranges::count(rule.engines, failure.engine) == 0) {
    return false;
  }
  if (rule.case_id == failure.id()) {
    return true;
  }
  if (rule.kind != rule_kind_of(failure.outcome)) {
    return false;
  }
  // Another engine's test does not say which features it used. A shader that `check` recorded does.
  const bool is_recorded = !finding_of(failure).empty();
  if (is_recorded && !rule.features.empty()) {
    return std::ranges::find_first_of(failure.features, rule.features) != failure.features.end();
  }
  const bool denies_something = !rule.effect.deny.empty() || !rule.effect.deny_variants.empty();
  if ((failure.engine.empty() || is_recorded) && denies_something) {
    return denies_variant(rule, failure.family, failure.variant, failure.features);
  }
  return explains(rule, failure.id());
}

std::vector<Result> as_results(std::span<const Fault> faults) {
  std::vector<Result> results;
  for (const Fault& fault : faults) {
    const Failure& failure = fault.failure;
    results.push_back({.case_id = failure.case_id,
                       .variant = fault.variant,
                       .family = fault.family,
                       .features = failure.features,
                       .outcome = failure.outcome,
                       .detail = failure.detail,
                       .attempts = failure.attempts,
                       .failures = failure.failures});
  }
  return results;
}

// A dying compiler may dump all that it was working on.
std::string shortened(const std::string& detail) {
  return detail.size() > kMostDetailBytes ? detail.substr(0, detail.rfind(' ', kMostDetailBytes)) + " ..." : detail;
}

}  // namespace

FailureCauses::FailureCauses(const Policy& policy) {
  for (const std::vector<Fault>* faults : {&policy.faults, &policy.inherited}) {
    for (const Fault& fault : *faults) {
      blamed_.try_emplace(fault.id(), fault.blamed);
    }
  }
  for (const RuleState state : {RuleState::kApplies, RuleState::kMayApply}) {
    for (const RuleStatus& status : policy.rules) {
      if (status.state == state && !status.rule.is_override) {
        rules_.push_back(status.rule);
      }
    }
  }
}

const Rule* FailureCauses::rule_for(const Result& failure) const {
  const auto found = std::ranges::find_if(rules_, [&](const Rule& rule) { return fits(rule, failure); });
  return found != rules_.end() ? &*found : nullptr;
}

std::vector<std::string> FailureCauses::blame_for(const Result& failure) const {
  const auto found = blamed_.find(subject_of(failure));
  return found != blamed_.end() ? found->second : std::vector<std::string>();
}

std::vector<FailureGroup> FailureCauses::group(std::span<const Result* const> results) const {
  std::map<Cause, std::vector<const Result*>> by_cause;
  for (const Result* result : results) {
    if (fails(*result)) {
      Cause cause{.outcome = result->outcome, .blamed = blame_for(*result)};
      // Nothing is blamed for a program's failures, and one fault breaks shaders of many names.
      const Rule* rule = result->engine.empty() ? nullptr : rule_for(*result);
      if (cause.blamed.empty()) {
        cause.look = rule != nullptr ? rule->name : look_of(*result);
      }
      by_cause[cause].push_back(result);
    }
  }
  std::vector<FailureGroup> groups;
  for (auto& [cause, members] : by_cause) {
    std::ranges::stable_sort(members, {}, &Result::size);
    FailureGroup group{.example = *members.front(), .blamed = cause.blamed};
    for (const Result* member : members) {
      group.ids.push_back(subject_of(*member));
      if (const Rule* rule = group.rule ? nullptr : rule_for(*member)) {
        group.rule = *rule;
      }
    }
    groups.push_back(std::move(group));
  }
  std::ranges::stable_sort(groups, std::greater(), [](const FailureGroup& group) { return group.ids.size(); });
  return groups;
}

std::vector<FailureGroup> FailureCauses::group(std::span<const Result> results) const {
  std::vector<const Result*> pointers;
  std::ranges::transform(results, std::back_inserter(pointers), [](const Result& result) { return &result; });
  return group(pointers);
}

std::vector<FailureGroup> group_faults(const Policy& policy) {
  if (policy.faults.empty() && policy.inherited.empty()) {
    return {};
  }
  const FailureCauses causes(policy);
  std::vector<FailureGroup> groups = causes.group(as_results(policy.faults));
  for (FailureGroup& group : causes.group(as_results(policy.inherited))) {
    group.inherited_from = std::ranges::find(policy.inherited, group.ids.front(), &Fault::id)->driver_version;
    groups.push_back(std::move(group));
  }
  return groups;
}

std::string describe_members(const FailureGroup& group) {
  const std::size_t others = group.ids.size() - 1;
  return others > 0 ? formatted("{}, and {} more like it", group.ids.front(), others) : group.ids.front();
}

std::vector<std::string> describe_cause(const FailureGroup& group) {
  const Result& example = group.example;
  std::vector<std::string> lines{
      concat(describe_outcome(example), example.detail.empty() ? "" : ": ", shortened(example.detail))};
  if (!group.inherited_from.empty()) {
    lines.push_back(concat("Inherited from driver ", group.inherited_from, ", and not yet retested here."));
  }
  if (!group.blamed.empty()) {
    lines.push_back(concat("Blamed on ", join(group.blamed), "."));
  }
  if (group.rule) {
    lines.push_back(describe_fit(*group.rule));
  }
  return lines;
}

std::string describe_fit(const Rule& rule) {
  const std::string fix = describe_fix(rule.match.versions);
  return concat("Fits the rule ", rule.name, ": ", rule.symptom, fix.empty() ? "" : " ", fix);
}

std::string failure_groups_text(std::span<const FailureGroup> groups, std::string_view indent) {
  std::string text;
  for (const FailureGroup& group : groups | std::views::take(kMostGroupsShown)) {
    text += concat(indent, printable(describe_members(group)), "\n");
    for (const std::string& line : describe_cause(group)) {
      text += concat(indent, "  ", printable(line), "\n");
    }
  }
  if (groups.size() > kMostGroupsShown) {
    text += formatted("{}and {}; --json lists all\n", indent, count_of(groups.size() - kMostGroupsShown, "more cause"));
  }
  return text;
}

void to_json(Json& json, const FailureGroup& group) {
  json = {{"outcome", to_string(group.example.outcome)},
          {"detail", group.example.detail},
          {"results", group.ids},
          {"blamed", group.blamed},
          {"rule", group.rule ? Json(group.rule->name) : Json()},
          {"inherited_from", group.inherited_from.empty() ? Json() : Json(group.inherited_from)}};
}

}  // namespace vkvet
