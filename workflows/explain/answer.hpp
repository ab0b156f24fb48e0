#pragma once

#include "workflows/explain/explain.hpp"
#include "workflows/explain/suspects.hpp"

namespace vkvet {

// The first screen, from an explanation that has all else.
Answer answer_from(const Explanation& explanation, const Input& input, const Knowledge& knowledge, Clues& clues);

}  // namespace vkvet
