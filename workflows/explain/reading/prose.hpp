#pragma once

// What people write about their machine in a bug report.

#include <optional>
#include <string>
#include <string_view>

namespace vkvet {

// One of kSystems, if the text points to it much more often than to any other.
std::optional<std::string> os_named_in(std::string_view text);

// The release of Linux, if the text names exactly one.
std::optional<std::string> kernel_named_in(std::string_view text);

}  // namespace vkvet
