#pragma once

// Failures by their cause, as causes.html shows them: {"causes": [...], "causes_left_out", "failures"}.

#include "quirks/compare/failure_groups.hpp"

namespace vkvet {

// Of the failures that stand in the policy, and the inherited ones.
Json standing_causes_json(const Policy& policy);

// Of those among the results. `source` is the query that tells /result where they are: "run=ID" or "device=KEY".
Json result_causes_json(const Policy& policy, std::span<const Result* const> results, std::string_view source);

}  // namespace vkvet
