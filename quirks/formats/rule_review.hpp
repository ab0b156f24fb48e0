#pragma once

// Rules held against what is stored, and new rules drafted from it.

#include "base/json/json.hpp"
#include "quirks/policy/policy.hpp"

namespace vkvet {

// Adds one device to `reviews`, an object that has for each rule's name
//
//   {"reaches": [BUILD], "may_reach": [BUILD], "lifted": [BUILD], "contradicted": [BUILD]}
//
// where BUILD is {"build", "description", "reason"}. A build contradicts a rule if it lifts it, or if results pass that
// the rule expects to fail; those are its "results". `evidence` is empty for a device that was only reported.
void review_rules(std::span<const Rule> rules, const Subject& subject, const Evidence& evidence, Json& reviews);

// The text of a rule file for one of a build's faults: as narrow as the evidence, and bounded by the versions in
// `lineage` (from lineage_of) on which that result began and ceased to fail.
std::string draft_rule(const Evidence& build, const Fault& fault, std::span<const Evidence* const> lineage);

}  // namespace vkvet
