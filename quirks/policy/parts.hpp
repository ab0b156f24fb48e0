#pragma once

// The steps of derive_policy(), in their order. Each reads what the ones before it put into the policy.

#include "quirks/policy/policy.hpp"

namespace vkvet {

std::vector<RuleStatus> judge_rules(const Policy& policy, std::span<const Rule> rules, const Evidence& evidence);

Health judge_health(const Policy& policy, const Evidence& evidence);

// Adds the features that the driver does not advertise, which rules are judged with.
void decide_unsupported_features(Policy& policy);
void decide_other_features(Policy& policy, const Evidence& evidence);

// Why the feature is slow; empty if it is not.
std::optional<std::string> slowness_of(std::string_view feature, const Policy& policy, const Evidence& evidence);

// The evidence's findings, less those of results that have a standing fault. The next largest buffer and binding step
// in.
std::map<std::string, Finding> standing_findings(const Policy& policy, const Evidence& evidence);

std::map<std::string, Limit, std::less<>> derive_limits(const Policy& policy, const Evidence& evidence);

// Fills in the verified sizes and the rankings of a family whose variants, those of `evidence` in its order, are
// decided.
void rank_variants(FamilyPolicy& family, const FamilyEvidence& evidence, const Policy& policy,
                   const DeviceCosts& device);

// A pass of an allowed variant, within the limits.
struct UsablePass {
  const Pass* pass = nullptr;
  std::uint32_t variant = 0;  // An index into FamilyPolicy::variants.
};

// The part of that which needs trials. The passes of a case must lie together.
ShapeRankings rank_shapes(std::span<const UsablePass> passes, const FamilyPolicy& family, const DeviceCosts& device);

// The first of this build's faults, or else of the inherited ones, that `concerns` holds for.
using FaultTest = std::function<bool(const Fault&)>;
std::optional<Decision> decide_by_fault(const Policy& policy, Verdict verdict, const FaultTest& concerns);

// "unknown", for the first lone hang that `concerns` holds for.
std::optional<Decision> decide_by_hang(const Policy& policy, const FaultTest& concerns);

// A denial by the first rule, or for Source::kOverride the first override, that applies and that `denies` holds for.
std::optional<Decision> decide_by_rule(const Policy& policy, Source source,
                                       const std::function<bool(const Rule&)>& denies);

// What stands in place of an "allow" on a broken device.
Decision withheld_as_broken(const Policy& policy);

// Points `fastest` at the pass if that was timed, and is the first or the faster.
void keep_faster(const Pass*& fastest, const Pass& pass);

// "rule NAME: its symptom", or the same for an override.
std::string cite(const Rule& rule);

}  // namespace vkvet
