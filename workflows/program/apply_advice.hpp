#pragma once

#include "workflows/program/runner.hpp"

namespace vkvet {

// The lines that tell a user how to run the command with settings that are saved for it.
std::string how_to_apply(const ProgramRequest& request, const Settings& settings);

// A shell command that runs it with the settings, whether they are saved or not.
std::string command_with(const ProgramRequest& request, const Settings& settings);

}  // namespace vkvet
