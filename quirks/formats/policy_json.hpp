#pragma once

// A policy as `policy`, `explain` and the server show it.

#include "base/json/json.hpp"
#include "quirks/formats/policy_text.hpp"

namespace vkvet {

// {"verdict", "source", "reason"}.
Json decision_json(const Decision& decision);

// One item of "devices": {"device", "setup", "probed", "features", "limits", "rules", "failures", "advice", "families",
// "cases"}.
Json policy_json(const Policy& policy, std::span<const PlannedCase> cases = {}, bool allow_reduced_precision = false);

Json rule_json(const Rule& rule);

}  // namespace vkvet
