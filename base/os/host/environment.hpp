#pragma once

// This process's environment variables.

#include <optional>
#include <string>
#include <vector>

namespace vkvet {

// What stands between the items of a variable such as PATH.
#ifdef _WIN32
inline constexpr char kPathListSeparator = ';';
#else
inline constexpr char kPathListSeparator = ':';
#endif

struct EnvironmentVariable {
  std::string name;
  std::string value;
};

std::vector<EnvironmentVariable> environment_variables();

// Empty if it is not set.
std::optional<std::string> environment_variable(const std::string& name);

// Both only while no other thread reads the environment.
void set_environment_variable(const std::string& name, const std::string& value);
void unset_environment_variable(const std::string& name);

}  // namespace vkvet
