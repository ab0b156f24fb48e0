#pragma once

#include "workflows/explain/explanation.hpp"

namespace vkvet {

// The first screen for a terminal: labelled paragraphs, about a dozen lines in all.
std::string answer_text(const Answer& answer, const ExplainedDevice& device);

}  // namespace vkvet
