#pragma once

#include <string>
#include <vector>

#include "quirks/model/run.hpp"

namespace vkvet {

// The runs that a word on the command line stands for: those in a file, the run with that id or prefix, or each build
// with that driver version or key, its runs merged. A capability report is a run without results. Never empty: throws
// InputError.
std::vector<Run> runs_named(const std::string& word);

}  // namespace vkvet
