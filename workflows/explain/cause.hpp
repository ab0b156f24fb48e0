#pragma once

// Puts the likeliest cause of a failure into words.

#include "workflows/explain/suspects.hpp"

namespace vkvet {

// As far as a rule, a probe or the report says.
std::optional<std::uint64_t> largest_buffer(const Policy& policy);

Cause cause_from_rule(const Rule& rule, Cause::Confidence confidence);

// From the failure's own line, its sizes, its first suspect, or what its circumstances let one suppose, if `supposed`
// is not empty. Failing those, it says which of `all_rules` the driver's version rules out, and what is usually behind
// such a symptom.
Cause cause_of(const ShownFailure& failure, const ExplainedDevice& device, std::span<const Rule> all_rules,
               const std::string& supposed, Clues& clues);

// The rules that a user of the device should know of although nothing went wrong, the worst first.
std::vector<const Rule*> known_faults(const ExplainedDevice& device, Clues& clues);

}  // namespace vkvet
