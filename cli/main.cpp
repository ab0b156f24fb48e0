#include <CLI/CLI.hpp>
#include <algorithm>
#include <iostream>
#include <map>
#include <ranges>

#include "base/core/controls.hpp"
#include "base/core/error.hpp"
#include "base/text/text.hpp"
#include "cli/completion.hpp"
#include "cli/help.hpp"
#include "cli/verb.hpp"

namespace vkvet {
namespace {

std::map<std::string_view, const Verb*>& verbs() {
  static std::map<std::string_view, const Verb*> all;
  return all;
}

using Actions = std::map<std::string, Action>;

Actions declare_verbs(CLI::App& app) {
  Actions actions;
  for (const auto& [name, verb] : verbs()) {
    CLI::App* command = app.add_subcommand(std::string(name), std::string(verb->summary));
    command->footer("Examples:\n  " + join(split(verb->examples, '\n'), "\n  "));
    command->get_formatter()->enable_footer_formatting(false);
    actions[command->get_name()] = verb->declare(*command);
  }
  return actions;
}

Exit answer_parse_error(const CLI::App& app, const CLI::ParseError& error, const std::string& first_word) {
  const bool has_verb = !app.get_subcommands().empty();
  if (!has_verb && error.get_name() == "ExtrasError") {
    throw InputError(
        formatted("there is no verb '{}'; there are {}", printable(first_word), join(std::views::keys(verbs()))));
  }
  if (!has_verb && error.get_name() == "CallForHelp") {
    std::cout << overview_of_verbs(app);
    return Exit::kDone;
  }
  return app.exit(error) == 0 ? Exit::kDone : Exit::kBadInput;
}

// Spells out what people type for short: no verb for the default one, and `help VERB`.
std::vector<std::string> spelled_out(std::vector<std::string> words) {
  constexpr auto kOwnOptions = std::to_array<std::string_view>({"-h", "--help", "--version", kCompleteOption});
  if (words.empty() || (words.front().starts_with('-') && std::ranges::count(kOwnOptions, words.front()) == 0)) {
    words.emplace(words.begin(), kDefaultVerb);
  } else if (words.front() == "help") {
    words.erase(words.begin());
    words.emplace_back("--help");
  }
  return words;
}

Exit carry_out(const std::vector<std::string>& words) {
  CLI::App app("vkvet finds out what works on a Vulkan device, and keeps programs away from what does not.", "vkvet");
  app.set_version_flag("--version", formatted("vkvet {}", tool_version()));
  app.require_subcommand(0, 1);
  const Actions actions = declare_verbs(app);
  if (words.front() == kCompleteOption) {
    std::cout << completions_of(app, std::span(words).subspan(1));
    return Exit::kDone;
  }
  try {
    // CLI11 takes the words from the back.
    app.parse(std::vector(words.rbegin(), words.rend()));
  } catch (const CLI::ParseError& error) {
    return answer_parse_error(app, error, words.front());
  }
  return actions.at(app.get_subcommands().at(0)->get_name())();
}

Exit dispatch(int argc, char** argv) {
  const Exit exit = carry_out(spelled_out({argv + 1, argv + argc}));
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
