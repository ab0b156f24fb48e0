#pragma once

// The machine that this process runs on.

#include <filesystem>
#include <optional>

#include "quirks/device.hpp"

namespace vkvet {

// Sets the device's `os` and `kernel`.
void describe_host(Device& device);

// The value of an environment variable as a path; empty if it is unset or blank.
std::optional<std::filesystem::path> path_variable(const char* name);

// $VKVET_HOME, or vkvet in the XDG data folder (in %LOCALAPPDATA% on Windows). Empty if none of them is set.
std::optional<std::filesystem::path> find_data_folder();

// The shared library, or else the program, that this code was linked into.
std::filesystem::path own_module();

}  // namespace vkvet
