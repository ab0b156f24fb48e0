#include "base/os/exec_arguments.hpp"

#include <unistd.h>

#include <algorithm>

#include "base/core/strings.hpp"
#include "base/os/host/environment.hpp"

namespace vkvet {
namespace {

std::vector<std::string> changed_environment(const Environment& changes) {
  std::vector<std::string> assignments;
  for (const auto& [name, value] : environment_variables()) {
    if (!changes.contains(name)) {
      assignments.push_back(concat(name, "=", value));
    }
  }
  for (const auto& [name, value] : changes) {
    if (value) {
      assignments.push_back(concat(name, "=", *value));
    }
  }
  return assignments;
}

std::vector<char*> null_terminated(std::vector<std::string>& strings) {
  std::vector<char*> pointers(strings.size() + 1);
  std::ranges::transform(strings, pointers.begin(), [](std::string& text) { return text.data(); });
  return pointers;
}

}  // namespace

ExecArguments::ExecArguments(const Command& command)
    : folder_(command.folder),
      arguments_(command.arguments),
      assignments_(changed_environment(command.environment)),
      argument_pointers_(null_terminated(arguments_)),
      assignment_pointers_(null_terminated(assignments_)) {}

void ExecArguments::exec() const {
  if (folder_.empty() || chdir(folder_.c_str()) == 0) {
    execvpe(argument_pointers_.front(), argument_pointers_.data(), assignment_pointers_.data());
  }
}

}  // namespace vkvet
