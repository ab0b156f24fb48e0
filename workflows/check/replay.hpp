#pragma once

// Runs a shader case on a real driver, through compute/replay/replay.c.

#include "compute/cases/shader_case.hpp"
#include "compute/reference/judgement.hpp"
#include "quirks/matching/rule.hpp"

namespace vkvet {

// For a case that write_shader_case() wrote to `folder`. It prefers a device of that model, if one is given.
std::vector<std::string> replay_command(const std::filesystem::path& folder, const ShaderCase& shader_case,
                                        const Device& device);

// Adds to the folder of a case what a driver's developer needs without vkvet: replay.c, run.sh and report.txt.
// `difference` is the first wrong value, if the fault is one.
void write_reproduction(const std::filesystem::path& folder, const ShaderCase& shader_case, const Subject& subject,
                        const std::string& finding, const std::optional<reference::Difference>& difference);

}  // namespace vkvet
