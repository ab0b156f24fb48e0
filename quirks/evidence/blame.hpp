#pragma once

#include "quirks/evidence/fault.hpp"

namespace vkvet {

// Fills in `blamed` or `suspected` of a build's own faults. docs/policy.md has the method and a worked example.
void assign_blame(const Evidence& evidence, std::span<Fault> faults);

}  // namespace vkvet
