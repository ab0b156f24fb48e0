// Which rules reach a device, and which of them its measurements lift.

#include <algorithm>

#include "base/core/strings.hpp"
#include "quirks/model/shader_cases.hpp"
#include "quirks/policy/parts.hpp"

namespace vkvet {
namespace {

// What the variants did on a rule's reproducing case.
struct Retest {
  std::vector<const VariantEvidence*> passed;  // Of those that the rule is about.
  bool failed = false;
  bool awaits_tuning = false;  // Some variant on either side does.
  const Pass* fastest = nullptr;
  const Pass* fastest_other = nullptr;
};

Retest retest(const Rule& rule, const Policy& policy, const Evidence& evidence) {
  const ResultId wanted = ResultId::parse(rule.case_id);
  const std::string_view case_id = without_contents_hash(wanted.case_id);
  const std::string_view hash = contents_hash_in(wanted.case_id);
  const bool denies = !rule.effect.deny.empty() || !rule.effect.deny_variants.empty();
  Retest result;
  for (const auto& [family, variants] : evidence.families) {
    // A shader case that was edited is no longer the one that the rule names.
    if (!hash.empty() && (!evidence.editions.contains(family) || evidence.editions.at(family).hash != hash)) {
      continue;
    }
    for (const auto& [name, variant] : variants) {
      const bool denied = denies_variant(rule, family, name, variant.features);
      const bool is_about = wanted.variant ? name == *wanted.variant : denied || !denies;
      result.failed |= is_about && std::ranges::any_of(policy.faults, [&](const Fault& fault) {
                         return fault.failure.case_id == case_id && fault.variant == name;
                       });
      if (const Pass* pass = variant.find_pass(case_id); pass != nullptr && is_about) {
        result.passed.push_back(&variant);
        keep_faster(result.fastest, *pass);
        result.awaits_tuning |= pass->awaits_tuning();
      } else if (pass != nullptr && !denied) {
        keep_faster(result.fastest_other, *pass);
        result.awaits_tuning |= pass->awaits_tuning();
      }
    }
  }
  return result;
}

// What the rule forbids that the passes did not do: a variant that splits its buffers says nothing about a cap on them.
std::string untried_effect(const Rule& rule, const Retest& tried, const Policy& policy, const Evidence& evidence) {
  for (const std::string& feature : rule.effect.deny) {
    const auto decided = policy.features.find(feature);
    if ((decided == policy.features.end() || decided->second.verdict != Verdict::kUnsupported) &&
        std::ranges::none_of(tried.passed, [&](auto* variant) { return variant->uses(feature); })) {
      return feature;
    }
  }
  for (const auto& [limit, key] : {std::pair{"maxBufferSize", "buffer_bytes"},
                                   {"maxMemoryAllocationSize", "buffer_bytes"},
                                   {"maxStorageBufferRange", "binding_bytes"}}) {
    const auto cap = rule.effect.cap.find(limit);
    if (cap != rule.effect.cap.end() && standing_findings(policy, evidence)[key].value <= cap->second) {
      return concat("more than ", format_bytes(cap->second), " at once");
    }
  }
  return "";
}

RuleStatus judge_by_case(const Rule& rule, const Policy& policy, const Evidence& evidence) {
  const auto stands = [&](const std::string& reason) { return RuleStatus{rule, RuleState::kApplies, reason}; };
  if (rule.case_id.empty()) {
    return stands(rule.is_advice() || rule.is_override ? ""
                                                       : "it has no reproducing case, so only an override lifts it");
  }
  const Retest tried = retest(rule, policy, evidence);
  if (tried.failed) {
    return stands(concat("its case ", rule.case_id, " fails here"));
  }
  const std::string how_to_retest =
      concat("to retest it: vkvet probe ", rule.resets_gpu ? "--risky " : "", "--case ", rule.case_id);
  if (tried.passed.empty()) {
    return stands(how_to_retest);
  }
  const std::string passes = concat("its case ", rule.case_id, " passes here");
  if (const std::string untried = untried_effect(rule, tried, policy, evidence); !untried.empty()) {
    return stands(concat(passes, ", but without using ", untried));
  }
  if (rule.min_speedup <= 0) {
    return {rule, RuleState::kLifted, passes};
  }
  if (tried.fastest == nullptr || tried.fastest_other == nullptr) {
    return stands(concat(passes, ", but was not timed beside another variant"));
  }
  if (tried.awaits_tuning) {
    return stands(concat(passes, ", but its variants were not tuned; ", how_to_retest));
  }
  const double with_us = static_cast<double>(tried.fastest->median_ns) / 1e3;
  const double without_us = static_cast<double>(tried.fastest_other->median_ns) / 1e3;
  const std::string timed =
      concat(passes, " in ", format_microseconds(with_us), ", against ", format_microseconds(without_us), " without");
  return with_us * rule.min_speedup <= without_us ? RuleStatus{rule, RuleState::kLifted, timed}
                                                  : stands(timed + ": not fast enough to lift it");
}

}  // namespace

void keep_faster(const Pass*& fastest, const Pass& pass) {
  if (pass.median_ns != 0 && (fastest == nullptr || pass.median_ns < fastest->median_ns)) {
    fastest = &pass;
  }
}

std::string cite(const Rule& rule) { return concat(rule.is_override ? "" : "rule ", rule.name, ": ", rule.symptom); }

std::vector<RuleStatus> judge_rules(const Policy& policy, std::span<const Rule> rules, const Evidence& evidence) {
  std::vector<RuleStatus> statuses;
  for (const Rule& rule : rules) {
    const Applicability reach = applicability(rule, policy.subject);
    if (reach.applies == Applies::kNo) {
      continue;
    }
    statuses.push_back(judge_by_case(rule, policy, evidence));
    if (reach.applies == Applies::kMaybe && statuses.back().state != RuleState::kLifted) {
      statuses.back() = {rule, RuleState::kMayApply, concat("the report does not tell ", join(reach.missing, " or "))};
    }
  }
  for (const RuleStatus& override_status : statuses) {
    for (RuleStatus& status : statuses) {
      if (override_status.state == RuleState::kApplies &&
          std::ranges::count(override_status.rule.effect.ignore_rules, status.rule.name) > 0) {
        status.state = RuleState::kIgnored;
        status.reason = cite(override_status.rule);
      }
    }
  }
  return statuses;
}

}  // namespace vkvet
