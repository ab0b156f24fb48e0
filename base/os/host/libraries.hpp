#pragma once

#include <string_view>

namespace vkvet {

// Whether this process has loaded a shared library with this in its file's name. Always false outside Linux.
bool has_loaded_library(std::string_view part_of_name);

}  // namespace vkvet
