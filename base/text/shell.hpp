#pragma once

#include <string>
#include <string_view>

namespace vkvet {

// One word for a POSIX shell, quoted if it needs to be.
std::string shell_quoted(std::string_view word);

}  // namespace vkvet
