#include "cli/program_options.hpp"

#include "base/core/error.hpp"
#include "base/text/text.hpp"
#include "cli/verb.hpp"

namespace vkvet {

std::vector<CLI::Option*> add_check_options(CLI::App& command, ProgramRequest& request) {
  // Not a positional option, of which CLI11 would read an argument such as "[a,b]" as a list.
  command.prefix_command();
  request.tool_version = tool_version();
  // An unset shell variable must not switch a check off.
  const auto not_empty = [](const std::string& text) { return trimmed(text).empty() ? "it is empty" : ""; };
  CLI::Option* expect = command.add_option("--expect", request.expect, "The program must print what this file holds")
                            ->type_name("FILE")
                            ->check(not_empty);
  CLI::Option* reference =
      command.add_option("--reference", request.reference, "The program must print what this shell command prints")
          ->type_name("COMMAND")
          ->check(not_empty)
          ->excludes(expect);
  CLI::Option* test =
      command
          .add_option("--test", request.test, "This shell command must succeed, after the program or beside a server")
          ->type_name("COMMAND")
          ->check(not_empty);
  CLI::Option* dispatches =
      command.add_flag("--check-dispatches", request.checks_dispatches,
                       "Check its dispatches beside those too; without them, that is the default");
  return {expect, reference, test, dispatches};
}

CLI::Option* add_seconds_option(CLI::App& command, const std::string& name, std::optional<Seconds>& value,
                                const std::string& description) {
  constexpr unsigned kSecondsInDay = 86400;
  const auto set = [&value](unsigned seconds) { value = Seconds(seconds); };
  return command.add_option_function<unsigned>(name, set, description)
      ->type_name("SECONDS")
      ->check(CLI::Range(1U, kSecondsInDay));
}

std::vector<std::string> command_after_options(const CLI::App& command) {
  std::vector<std::string> words = command.remaining();
  if (!words.empty() && words.front() == "--") {
    words.erase(words.begin());
  } else if (!words.empty() && words.front().starts_with('-')) {
    throw InputError(
        formatted("there is no option {}; see `vkvet {} --help`", printable(words.front()), command.get_name()));
  }
  return words;
}

}  // namespace vkvet
