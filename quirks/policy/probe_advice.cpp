// What policy tells a probe: what to try again, and what not to try.

#include "base/core/strings.hpp"
#include "quirks/model/feature.hpp"
#include "quirks/model/shader_cases.hpp"
#include "quirks/policy/parts.hpp"

namespace vkvet {

std::vector<const Fault*> retests(const Policy& policy) {
  std::vector<const Fault*> faults;
  for (const std::vector<Fault>* list : {&policy.faults, &policy.inherited}) {
    for (const Fault& fault : *list) {
      faults.push_back(&fault);
    }
  }
  return faults;
}

std::optional<std::string> reset_risk(const Policy& policy, const Result& planned) {
  const auto uses_any = [&](const std::vector<std::string>& features) {
    return std::ranges::find_first_of(planned.features, features) != planned.features.end();
  };
  // A suspect's own small kernel still runs, since it is what settles the blame. Those of its parts do not.
  const auto lost = decide_by_fault(policy, Verdict::kDeny, [&](const Fault& fault) {
    return resets_gpu(fault.failure.outcome) &&
           ((fault.family == planned.family && fault.variant == planned.variant) || uses_any(fault.blamed) ||
            (find_feature(planned.decides) == nullptr && uses_any(fault.suspected)));
  });
  if (lost) {
    return concat("an earlier run lost or hung the device: ", lost->reason);
  }
  for (const Fault& hang : policy.hangs) {
    if (hang.family == planned.family && hang.variant == planned.variant) {
      return concat("an earlier run hung the device: ", describe(hang));
    }
  }
  // A rule that only may apply counts here: a skip costs less than a reset.
  for (const auto& [rule, state, reason] : policy.rules) {
    const bool denies = !rule.effect.deny.empty() || !rule.effect.deny_variants.empty();
    const ResultId named = ResultId::parse(rule.case_id);
    const bool is_its_case =
        names_case(named.case_id, planned.case_id) && (named.variant ? named.variant == planned.variant : !denies);
    if (rule.resets_gpu && state <= RuleState::kMayApply && !applicability(rule, policy.subject).is_past_last_seen &&
        (denies_variant(rule, planned.family, planned.variant, planned.features) || is_its_case)) {
      return cite(rule);
    }
  }
  return std::nullopt;
}

}  // namespace vkvet
