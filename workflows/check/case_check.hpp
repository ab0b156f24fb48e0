#pragma once

// Checks shader cases that are on disk.

#include "workflows/check/program_check.hpp"

namespace vkvet {

// The folder itself if it is a case, or else the cases in it. Throws InputError if there are none.
std::vector<std::filesystem::path> case_folders_in(const std::filesystem::path& folder);

// Runs each on the reference alone, as the device. `agrees` then means that the shader does nothing undefined.
ProgramCheck check_cases_as(std::span<const std::filesystem::path> folders, const Subject& device,
                            Seconds time_for_each);

// Runs each on a driver of this machine, and judges it as check_program() would. `request` has no command.
ProgramCheck check_cases_on(std::span<const std::filesystem::path> folders, const Subject& device,
                            CheckRequest request);

}  // namespace vkvet
