#pragma once

// The machine that this process runs on.

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace vkvet {

struct OperatingSystem {
  std::string name;                   // "linux", "windows", "macos" or "android".
  std::optional<std::string> kernel;  // Its release, such as "6.18.44-generic".
  std::string_view architecture;      // That of this program: "x86_64", "aarch64" and so on.
};

OperatingSystem operating_system();

// The value of an environment variable as a path; empty if it is unset or blank.
std::optional<std::filesystem::path> path_variable(const char* name);

// $VKVET_HOME, or vkvet in the XDG data folder (in %LOCALAPPDATA% on Windows). Empty if none of them is set.
std::optional<std::filesystem::path> find_data_folder();

// The shared library, or else the program, that this code was linked into.
std::filesystem::path own_module();

}  // namespace vkvet
