#pragma once

// Ranks a device's rules by how well they fit a failure.

#include "workflows/explain/clues.hpp"
#include "workflows/explain/explanation.hpp"

namespace vkvet {

// Whether the rule is about the time that the system allows a submission.
bool is_watchdog(const Rule& rule);

// False for a rule that is only about features which are off on the device.
bool concerns(const Rule& rule, const ExplainedDevice& device);

// Whether the report shows that the rule is for this GPU and driver, even if it lacks their version or the kernel's.
bool is_for_this_gpu(const Rule& rule, const Subject& subject);

// Those of the policy's rules that may explain the failure, the likeliest first.
std::vector<Suspect> rank_suspects(const Policy& policy, const ShownFailure& failure, Clues& clues);

}  // namespace vkvet
