#pragma once

// The policy of a probe that has not ended.

#include "db/store/history.hpp"
#include "quirks/model/run.hpp"
#include "quirks/policy/policy.hpp"

namespace vkvet {

// What the history would say if the run were stored.
Policy policy_with_run(History& history, const Run& run);

// Whether a runtime would be told anything else of the device's health or of a feature.
bool differ_in_a_verdict(const Policy& first, const Policy& second);

}  // namespace vkvet
