#pragma once

#include "quirks/policy/planned_case.hpp"

namespace vkvet {

// What policy_json() says, for a terminal.
std::string policy_text(const Policy& policy, std::span<const PlannedCase> cases = {},
                        bool allow_reduced_precision = false);

// Whether one of a policy's limits counts bytes.
bool is_size_in_bytes(std::string_view limit);

}  // namespace vkvet
