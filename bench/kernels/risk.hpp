#pragma once

#include <span>

#include "probe/discovery/machine.hpp"

namespace vkvet {

// Throws if a rule or an earlier probe says that a variant of one of the cases resets this GPU. Skipping that variant
// would not do, since ggml picks its own.
void refuse_risky_cases(const LocalDevice& device, std::span<const std::string> cases);

}  // namespace vkvet
