#pragma once

#include "engines/logs/log_format.hpp"

namespace vkvet {

// llama.cpp first, and then the other programs on ggml that have options of their own.
std::vector<ProgramAdvice> ggml_programs();

}  // namespace vkvet
