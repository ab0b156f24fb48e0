#pragma once

// Checks shader cases that are on disk.

#include "workflows/check/program_check.hpp"
#include "workflows/probing/probing.hpp"

namespace vkvet {

// Runs each variant at each size on the reference alone, as the device. `agrees` then means that the shader does
// nothing undefined. Each of `folders` is a case, or has cases in it.
ProgramCheck check_cases_as(std::span<const std::string> folders, const Subject& device, Seconds time_for_each);

// Probes the task's shader cases on the first device that it chooses, and gives the stored results as findings. The
// cases share `budget`, which is the reference's time.
ProgramCheck check_cases_on(ProbeTask task, Seconds budget);

}  // namespace vkvet
