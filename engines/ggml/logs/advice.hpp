#pragma once

// The advice that holds for every program on ggml.

#include "engines/logs/advice.hpp"

namespace vkvet {

std::vector<Remedy> ggml_remedies();

std::vector<Lead> ggml_leads();

// Its variables that turn a path off, in the order to try them.
std::vector<Trial> ggml_trials();

}  // namespace vkvet
