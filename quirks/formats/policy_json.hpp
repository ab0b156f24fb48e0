#pragma once

// A policy as `policy`, `explain` and the server show it.

#include "base/json/json.hpp"
#include "quirks/policy/planned_case.hpp"

namespace vkvet {

// {"verdict", "source", "reason"}.
Json decision_json(const Decision& decision);

// One item of "devices": {"device", "setup", "probed", "features", "limits", "rules", "failures", "advice", "families",
// "cases"}.
Json policy_json(const Policy& policy, std::span<const PlannedCase> cases = {}, bool allow_reduced_precision = false);

// Whether one of a policy's limits counts bytes.
bool is_size_in_bytes(std::string_view limit);

// That JSON for a terminal.
std::string policy_text(const Json& policy);

Json rule_json(const Rule& rule);

}  // namespace vkvet
