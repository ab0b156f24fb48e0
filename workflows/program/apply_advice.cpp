#include "workflows/program/apply_advice.hpp"

#include <algorithm>

#include "base/core/strings.hpp"
#include "base/text/shell.hpp"

namespace vkvet {
namespace {

std::string quoted_command(const ProgramRequest& request) {
  std::vector<std::string> words(request.command.size());
  std::ranges::transform(request.command, words.begin(), shell_quoted);
  return join(words, " ");
}

// What comes before a command to give it these variables, and the request's driver.
std::string environment_prefix(const ProgramRequest& request, Environment variables) {
  if (!request.driver.empty()) {
    variables["VK_DRIVER_FILES"] = std::filesystem::absolute(request.driver).string();
  }
  std::string unset;
  std::string set;
  for (const auto& [name, value] : variables) {
    if (value) {
      set += concat(name, "=", shell_quoted(*value), " ");
    } else {
      unset += concat("-u ", shell_quoted(name), " ");
    }
  }
  return unset.empty() ? set : concat("env ", unset, set);
}

}  // namespace

std::string how_to_apply(const ProgramRequest& request, const Settings& settings) {
  const std::string under_exec = concat(environment_prefix(request, {}), "vkvet exec -- ", quoted_command(request));
  std::string text = concat("It is saved, and this applies it:\n  ", printable(under_exec), "\n");
  if (settings.hide.empty()) {
    text += concat("Or, without vkvet:\n  ", command_with(request, settings), "\n");
  }
  return text;
}

std::string command_with(const ProgramRequest& request, const Settings& settings) {
  const std::string hiding =
      settings.hide.empty() ? "" : concat("vkvet exec --hide ", join(settings.hide, ","), " -- ");
  return printable(concat(environment_prefix(request, settings.env), hiding, quoted_command(request)));
}

}  // namespace vkvet
