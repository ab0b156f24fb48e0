#pragma once

#include "quirks/model/run.hpp"

namespace vkvet {

// The shell command that runs the result again as it ran.
std::string reproducing_command(const Run& run, const Result& result);

}  // namespace vkvet
