#include <CLI/CLI.hpp>
#include <iostream>
#include <map>
#include <ranges>

#include "base/core/controls.hpp"
#include "base/core/error.hpp"
#include "base/text/text.hpp"
#include "cli/verb.hpp"

namespace vkvet {
namespace {

std::map<std::string_view, const Verb*>& verbs() {
  static std::map<std::string_view, const Verb*> all;
  return all;
}

Exit dispatch(int argc, char** argv) {
  CLI::App app("Measures what works on each Vulkan device and driver build, and tells runtimes which kernels to use.",
               "vkvet");
  app.set_version_flag("--version", formatted("vkvet {}", tool_version()));
  app.require_subcommand(0, 1);
  std::map<const CLI::App*, Action> actions;
  for (const auto& [name, verb] : verbs()) {
    CLI::App* command = app.add_subcommand(std::string(name), std::string(verb->summary));
    command->footer("Examples:\n  " + join(split(verb->examples, '\n'), "\n  "));
    command->get_formatter()->enable_footer_formatting(false);
    actions[command] = verb->declare(*command);
  }
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    if (app.get_subcommands().empty() && error.get_name() == "ExtrasError") {
      throw InputError(
          formatted("there is no verb '{}'; there are {}", printable(argv[1]), join(std::views::keys(verbs()))));
    }
    return app.exit(error) == 0 ? Exit::kDone : Exit::kBadInput;
  }
  if (app.get_subcommands().empty()) {
    std::cerr << app.help();
    return Exit::kBadInput;
  }
  const Exit exit = actions.at(app.get_subcommands().front())();
  if (!std::cout.flush()) {
    throw std::runtime_error("cannot write to standard output");
  }
  return exit;
}

}  // namespace

Verb::Verb(std::string_view verb_name, std::string_view verb_summary, std::string_view verb_examples,
           Action (*declare_options)(CLI::App&))
    : name(verb_name), summary(verb_summary), examples(verb_examples), declare(declare_options) {
  verbs()[name] = this;
}

std::string_view tool_version() { return VKVET_VERSION; }

}  // namespace vkvet

int main(int argc, char** argv) {
  using vkvet::Exit;
  try {
    return static_cast<int>(vkvet::dispatch(argc, argv));
  } catch (const std::exception& error) {
    std::cerr << "vkvet: " << vkvet::printable_lines(error.what()) << '\n';
    const bool bad_input = dynamic_cast<const vkvet::InputError*>(&error) != nullptr;
    return static_cast<int>(bad_input ? Exit::kBadInput : Exit::kCannotRun);
  }
}
