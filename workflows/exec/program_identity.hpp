#pragma once

#include <string>
#include <vector>

namespace vkvet {

// Names the program that a command runs, whatever its arguments and however its path is spelled. Launchers such as
// `env` and `nice` are looked through, and the program of an interpreter is its script.
std::string program_identity(const std::vector<std::string>& command);

}  // namespace vkvet
