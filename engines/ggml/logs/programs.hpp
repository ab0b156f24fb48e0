#pragma once

#include "engines/logs/log_format.hpp"

namespace vkvet {

// Any application first, and then the programs on ggml whose options vkvet knows.
std::vector<ProgramAdvice> ggml_programs();

}  // namespace vkvet
