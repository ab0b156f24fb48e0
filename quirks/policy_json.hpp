#pragma once

// A policy as `policy`, `explain` and the server show it.

#include "quirks/json.hpp"
#include "quirks/policy.hpp"

namespace vkvet {

// The variants of one case, as planned_results() lists them for the policy's device. Not empty.
using PlannedCase = std::vector<Result>;

struct CaseChoice {
  std::optional<std::string> variant;
  Decision decision;
};

// `picked` if it is verified and the device can run it. Otherwise the plainest variant that the device can run and the
// policy does not deny, as "unknown".
CaseChoice fit_to_plan(const Policy& policy, const PlannedCase& planned, const CaseChoice& picked,
                       bool allow_reduced_precision);

// One item of "devices": {"device", "setup", "probed", "features", "limits", "rules", "failures", "advice", "families",
// "cases"}.
Json policy_json(const Policy& policy, std::span<const PlannedCase> cases = {}, bool allow_reduced_precision = false);

// Whether one of a policy's limits counts bytes.
bool is_size_in_bytes(std::string_view limit);

// That JSON for a terminal.
std::string policy_text(const Json& policy);

Json rule_json(const Rule& rule);

}  // namespace vkvet
