#include "cli/completion.hpp"

#include <CLI/CLI.hpp>
#include <algorithm>

#include "base/text/text.hpp"
#include "compute/kernels/catalog.hpp"
#include "quirks/model/feature.hpp"

namespace vkvet {
namespace {

constexpr auto kFileTypes = std::to_array<std::string_view>({"DIR", "FILE", "FOLDER", "MANIFEST", "PATH"});

// Where the finished words leave the cursor.
struct Position {
  const CLI::App* command = nullptr;
  const CLI::Option* pending = nullptr;  // The option whose value comes next.
  std::size_t positionals = 0;
  std::optional<std::size_t> program;  // The index of the word that starts another program's command line.
};

bool takes_value(const CLI::Option* option) { return option != nullptr && option->get_items_expected_min() > 0; }

Position position_after(const CLI::App& program, std::span<const std::string> words) {
  Position at{.command = &program};
  for (std::size_t index = 0; index < words.size() && !at.program; ++index) {
    const std::string& word = words[index];
    if (at.pending != nullptr) {
      at.pending = nullptr;
    } else if (word == "--" && at.command->get_prefix_command()) {
      at.program = index + 1;
    } else if (word.starts_with('-')) {
      const CLI::Option* option = at.command->get_option_no_throw(word);
      at.pending = takes_value(option) ? option : nullptr;
    } else if (const CLI::App* inner = at.command->get_subcommand_no_throw(word)) {
      at.command = inner;
    } else if (at.command->get_prefix_command()) {
      at.program = index;
    } else {
      ++at.positionals;
    }
  }
  return at;
}

// Null if the command takes no more.
const CLI::Option* next_positional(const Position& at) {
  const auto positionals = at.command->get_options([](const CLI::Option* option) { return option->get_positional(); });
  if (at.positionals < positionals.size()) {
    return positionals[at.positionals];
  }
  const bool last_is_list = !positionals.empty() && positionals.back()->get_items_expected_max() > 1;
  return last_is_list ? positionals.back() : nullptr;
}

class Candidates {
 public:
  // `lead` stands before `typed` in the same word.
  explicit Candidates(std::string_view typed, std::string_view lead = "") : typed_(typed), lead_(lead) {}

  void add_subcommands(const CLI::App& command) {
    for (const CLI::App* inner : command.get_subcommands({})) {
      add(inner->get_name(), inner->get_description());
    }
  }

  void add_options(const CLI::App& command) {
    for (const CLI::Option* option : command.get_options()) {
      for (const std::string& name : option->get_lnames()) {
        add("--" + name, option->get_description());
      }
    }
    if (command.get_prefix_command()) {
      add("--", "The program and its arguments follow");
    }
  }

  // CLI11 spells a type as "FILE", or with the values that a check allows as "TEXT:{quick,standard}".
  void add_values(const CLI::Option& option) {
    const std::string type = option.get_type_name();
    if (const std::size_t brace = type.find('{'); brace != std::string::npos) {
      for (const std::string_view choice : split(text_before(std::string_view(type).substr(brace + 1), '}'), ',')) {
        add(choice);
      }
    } else if (type.starts_with("FEATURE")) {
      add_features();
    } else if (option.get_single_name() == "case") {
      add_cases();
      offers_files_ = !option.get_positional();
    } else {
      const bool names_file = std::ranges::count(kFileTypes, text_before(type, ':')) > 0;
      offers_files_ = names_file || option.get_positional() || option.get_single_name() == "baseline";
    }
  }

  std::string answer() const { return concat(offers_files_ ? "files" : "words", "\n", lines_); }

 private:
  void add(std::string_view word, std::string_view description = "") {
    if (word.starts_with(typed_)) {
      lines_ += concat(lead_, word, "\t", text_before(description, '\n'), "\n");
    }
  }

  // To the end of a list with commas between.
  void add_features() {
    const std::string_view listed = typed_.substr(0, typed_.rfind(',') + 1);
    for (const Feature& feature : kFeatures) {
      add(concat(listed, feature.name));
    }
  }

  void add_cases() {
    for (const std::string& id : suite_cases(Suite::kStandard, 1)) {
      add(id);
    }
  }

  std::string_view typed_;
  std::string_view lead_;
  std::string lines_;
  bool offers_files_ = false;
};

}  // namespace

std::string completions_of(const CLI::App& program, std::span<const std::string> words) {
  const std::string_view typed = words.empty() ? std::string_view() : words.back();
  const Position at = position_after(program, words.first(words.empty() ? 0 : words.size() - 1));
  if (at.program) {
    return formatted("command {}\n", *at.program);
  }
  const std::string name(text_before(typed, '='));
  if (const CLI::Option* joined = at.command->get_option_no_throw(name); name != typed && takes_value(joined)) {
    Candidates values(typed.substr(name.size() + 1), typed.substr(0, name.size() + 1));
    values.add_values(*joined);
    return values.answer();
  }
  Candidates candidates(typed);
  const CLI::Option* value_of = at.pending != nullptr || typed.starts_with('-') ? at.pending : next_positional(at);
  if (value_of != nullptr) {
    candidates.add_values(*value_of);
  } else if (typed.starts_with('-') || at.command->get_subcommands({}).empty()) {
    candidates.add_options(*at.command);
  } else {
    candidates.add_subcommands(*at.command);
  }
  return candidates.answer();
}

}  // namespace vkvet
