#pragma once

#include <string_view>

namespace vkvet {

// Whether the driver, named as by driver_name(), has an environment variable of exactly this name that can change its
// results or its speed.
bool is_driver_variable(std::string_view driver, std::string_view name);

// Whether such a variable names a file or a folder, so that its value must not be kept.
bool is_path_variable(std::string_view name);

}  // namespace vkvet
