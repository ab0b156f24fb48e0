#pragma once

// Holds a pick to the variants that a device can run on one case.

#include "quirks/policy/policy.hpp"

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

}  // namespace vkvet
