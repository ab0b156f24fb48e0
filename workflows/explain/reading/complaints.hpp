#pragma once

// What people write about the fault in a bug report.

#include "engines/logs/log.hpp"

namespace vkvet {

// The symptom that the author complains of, such as "gibberish".
std::optional<LoggedError> complaint_in(std::string_view text);

// What had changed when something that worked stopped working.
enum class Regression { kNone, kProgram, kDriver };

Regression regression_in(std::string_view text);

// Whether the text tells of CUDA, Direct3D or their like, and never of Vulkan.
bool is_about_another_api(std::string_view text);

}  // namespace vkvet
