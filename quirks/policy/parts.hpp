#pragma once

// The steps of derive_policy(), in their order. Each reads what the ones before it put into the policy.

#include "quirks/policy/policy.hpp"

namespace vkvet {

std::vector<RuleStatus> judge_rules(const Policy& policy, std::span<const Rule> rules, const Evidence& evidence);

// The evidence's findings, less those of results that have a standing fault. The next largest buffer and binding step
// in.
std::map<std::string, Finding> standing_findings(const Policy& policy, const Evidence& evidence);

std::map<std::string, Limit, std::less<>> derive_limits(const Policy& policy, const Evidence& evidence);

// Fills in the verified sizes and the rankings of a family whose variants are decided.
void rank_variants(FamilyPolicy& family, const FamilyEvidence& evidence, const Policy& policy);

// Points `fastest` at the pass if that was timed, and is the first or the faster.
void keep_faster(const Pass*& fastest, const Pass& pass);

// "rule NAME: its symptom", or the same for an override.
std::string cite(const Rule& rule);

}  // namespace vkvet
