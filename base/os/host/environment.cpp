#include "base/os/host/environment.hpp"

#ifdef _WIN32
#include <windows.h>
#else
extern "C" char** environ;  // NOLINT(readability-redundant-declaration): POSIX declares it in no header.
#endif

#include <algorithm>
#include <cstdlib>

#include "base/core/strings.hpp"

namespace vkvet {
namespace {

EnvironmentVariable parse_assignment(std::string_view assignment) {
  const std::string_view name = text_before(assignment, '=');
  const std::string_view value = assignment.substr(std::min(assignment.size(), name.size() + 1));
  return {std::string(name), std::string(value)};
}

}  // namespace

#ifdef _WIN32

// The C runtime's copy of the environment may be absent or stale in a DLL.
std::vector<EnvironmentVariable> environment_variables() {
  std::vector<EnvironmentVariable> variables;
  char* block = GetEnvironmentStringsA();
  for (const char* entry = block; entry != nullptr && *entry != '\0'; entry += std::string_view(entry).size() + 1) {
    variables.push_back(parse_assignment(entry));
  }
  FreeEnvironmentStringsA(block);
  return variables;
}

void set_environment_variable(const std::string& name, const std::string& value) {
  SetEnvironmentVariableA(name.c_str(), value.c_str());
}

void unset_environment_variable(const std::string& name) { SetEnvironmentVariableA(name.c_str(), nullptr); }

#else

std::vector<EnvironmentVariable> environment_variables() {
  std::vector<EnvironmentVariable> variables;
  for (char** entry = environ; entry != nullptr && *entry != nullptr; ++entry) {
    variables.push_back(parse_assignment(*entry));
  }
  return variables;
}

void set_environment_variable(const std::string& name, const std::string& value) {
  setenv(name.c_str(), value.c_str(), 1);
}

void unset_environment_variable(const std::string& name) { unsetenv(name.c_str()); }

#endif

std::optional<std::string> environment_variable(const std::string& name) {
  const std::vector<EnvironmentVariable> variables = environment_variables();
  const auto found = std::ranges::find(variables, name, &EnvironmentVariable::name);
  if (found == variables.end()) {
    return std::nullopt;
  }
  return found->value;
}

}  // namespace vkvet
