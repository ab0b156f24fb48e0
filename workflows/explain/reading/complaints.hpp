#pragma once

// What people write about the fault in a bug report.

#include "engines/logs/log.hpp"
#include "workflows/explain/reading/story.hpp"

namespace vkvet {

// The first symptom that these sentences complain of, such as "gibberish".
std::optional<LoggedError> symptom_told_in(std::string_view sentences);

// The symptom that the title tells of, or else the story, or else a line of `text` that is no known error. Failing
// those it is Symptom::kUnclear, if the text complains at all.
std::optional<LoggedError> complaint_in(const Story& story, std::string_view text);

// Whether the text tells of CUDA, Direct3D or their like, and never of Vulkan.
bool is_about_another_api(std::string_view text);

}  // namespace vkvet
