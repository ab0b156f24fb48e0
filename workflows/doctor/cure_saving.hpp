#pragma once

// Brings a program's saved cure up to date with a diagnosis. Only a retest takes a cure away: the same command line,
// checked at least as closely. Another command line may not reach the fault, and an unchecked run may not show it.
// Both functions return what the user should hear of the earlier cure.

#include "workflows/doctor/diagnosis.hpp"

namespace vkvet {

// The diagnosis has found a cure.
std::vector<std::string> save_cure(const ProgramRequest& request, const Diagnosis& diagnosis);

// The command works as it is, on the report's devices.
std::vector<std::string> drop_needless_cures(const ProgramRequest& request, const LayerReport& report);

}  // namespace vkvet
