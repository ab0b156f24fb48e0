// Decisions that rest on one fault, hang or rule, each with its reason and its next step.

#include "base/core/strings.hpp"
#include "quirks/policy/parts.hpp"

namespace vkvet {
namespace {

std::string retest_command(const Fault& fault) {
  return concat("vkvet probe ", resets_gpu(fault.failure.outcome) ? "--risky " : "", "--case ", fault.id());
}

std::string own_reason(const Fault& fault) {
  if (fault.failure.clean_tries_needed() == 0) {
    return describe(fault);
  }
  return concat(describe(fault), "; seen once, and ", std::to_string(fault.failure.clean_tries), " of the ",
                std::to_string(kCleanTriesToClear),
                " clean tries that clear it have passed since; for more: ", retest_command(fault));
}

// "on driver 26.2.3 with LP_NATIVE_VECTOR_WIDTH=512".
std::string where_seen(const Fault& fault, const Subject& subject) {
  std::string place = concat("on driver ", fault.driver_version);
  if (fault.setup == subject.setup) {
    return place;
  }
  place += fault.setup.empty() ? " without the variables that are set here" : " with";
  for (const auto& [name, value] : fault.setup) {
    place += concat(" ", name, "=", value);
  }
  return place;
}

std::string inherited_reason(const Fault& fault, const Subject& subject) {
  return concat(where_seen(fault, subject), ", ", describe(fault),
                "; it has not passed here; to retest it: ", retest_command(fault));
}

}  // namespace

std::optional<Decision> decide_by_fault(const Policy& policy, Verdict verdict, const FaultTest& concerns) {
  if (const auto own = std::ranges::find_if(policy.faults, concerns); own != policy.faults.end()) {
    return Decision{verdict, Source::kMeasured, own_reason(*own)};
  }
  if (const auto older = std::ranges::find_if(policy.inherited, concerns); older != policy.inherited.end()) {
    return Decision{verdict, Source::kInherited, inherited_reason(*older, policy.subject)};
  }
  return std::nullopt;
}

std::optional<Decision> decide_by_hang(const Policy& policy, const FaultTest& concerns) {
  const auto hang = std::ranges::find_if(policy.hangs, concerns);
  if (hang == policy.hangs.end()) {
    return std::nullopt;
  }
  const Subject& subject = policy.subject;
  if (hang->driver_build != build_key(subject.device, {}) || hang->setup != subject.setup) {
    return Decision{Verdict::kUnknown, Source::kInherited, "it hung once " + inherited_reason(*hang, subject)};
  }
  return Decision{Verdict::kUnknown, Source::kMeasured,
                  concat("it hung once: ", describe(*hang), "; to retest it: ", retest_command(*hang))};
}

std::optional<Decision> decide_by_rule(const Policy& policy, Source source,
                                       const std::function<bool(const Rule&)>& denies) {
  for (const auto& [rule, state, reason] : policy.rules) {
    if (state == RuleState::kApplies && rule.is_override == (source == Source::kOverride) && denies(rule)) {
      return Decision{Verdict::kDeny, source, cite(rule) + (reason.empty() ? "" : concat(" (", reason, ")"))};
    }
  }
  return std::nullopt;
}

Decision withheld_as_broken(const Policy& policy) {
  return {Verdict::kUnknown, Source::kMeasured, concat("the device is broken: ", policy.health.reason)};
}

}  // namespace vkvet
