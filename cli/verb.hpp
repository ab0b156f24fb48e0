#pragma once

#include <functional>
#include <string_view>

namespace CLI {
class App;
}

namespace vkvet {

enum class Exit { kDone = 0, kGateFailed = 1, kBadInput = 2, kCannotRun = 3 };

// What `vkvet` does when it is given no verb.
inline constexpr std::string_view kDefaultVerb = "status";

// What a verb does once its options are parsed. It may throw: see base/core/error.hpp.
using Action = std::function<Exit()>;

// A verb of the command line. A file in this folder defines it as a constant, and help.cpp says who it is for.
struct Verb {
  // `examples` has a command a line. `declare` adds the options, and returns the action that owns their values.
  Verb(std::string_view verb_name, std::string_view verb_summary, std::string_view verb_examples,
       Action (*declare_options)(CLI::App&));

  std::string_view name;
  std::string_view summary;
  std::string_view examples;
  Action (*declare)(CLI::App&);
};

// The version of this program.
std::string_view tool_version();

}  // namespace vkvet
