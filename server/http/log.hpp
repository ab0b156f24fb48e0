#pragma once

#include <string_view>

namespace vkvet {

// A line on standard error, with its time. Control characters in it do not reach the terminal.
void log_info(std::string_view line);
void log_error(std::string_view line);

}  // namespace vkvet
