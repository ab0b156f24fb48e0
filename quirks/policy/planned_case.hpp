#pragma once

// Holds a pick to the variants that a device can run on one case.

#include "quirks/policy/policy.hpp"

namespace vkvet {

// The variants of one case, as planned_results() lists them for the policy's device. Not empty.
using PlannedCase = std::vector<Result>;

struct CaseChoice {
  std::optional<std::string> variant;
  Decision decision;
  Tuning tuning;  // Empty for the variant's default.
};

// The policy's pick for the case's shape, among the variants that the device can run. If none of those has passed, it
// is the plainest that is not denied, as "unknown".
CaseChoice choose_for_case(const Policy& policy, const PlannedCase& planned, bool allow_reduced_precision);

// `picked` if the device can run its variant, and that has passed. Otherwise as choose_for_case().
CaseChoice fit_to_plan(const Policy& policy, const PlannedCase& planned, const CaseChoice& picked,
                       bool allow_reduced_precision);

// Whether the case's largest tensor is within the advertised maxBufferSize. Empty if that is not known.
std::optional<bool> fits_one_buffer(const Policy& policy, const PlannedCase& planned);

}  // namespace vkvet
