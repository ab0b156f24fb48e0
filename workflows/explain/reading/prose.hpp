#pragma once

// What people write about their machine in a bug report.

#include <optional>
#include <string>
#include <string_view>

#include "engines/logs/log.hpp"

namespace vkvet {

// The symptom that the author complains of, such as "gibberish".
std::optional<LoggedError> complaint_in(std::string_view text);

// One of kSystems, if the text points to it much more often than to any other.
std::optional<std::string> os_named_in(std::string_view text);

// The release of Linux, if the text names exactly one.
std::optional<std::string> kernel_named_in(std::string_view text);

}  // namespace vkvet
