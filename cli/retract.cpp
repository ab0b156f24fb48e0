#include <CLI/CLI.hpp>
#include <iostream>
#include <nlohmann/json.hpp>

#include "base/core/error.hpp"
#include "base/json/json.hpp"
#include "base/os/files.hpp"
#include "base/text/text.hpp"
#include "cli/verb.hpp"
#include "db/store/tokens.hpp"
#include "workflows/sharing/retraction.hpp"

namespace vkvet {
namespace {

struct Options : Retraction {
  bool undo = false;
  bool json = false;
};

Exit retract_and_report(const Options& options) {
  if (holds_secret(options.token)) {
    throw InputError("--token takes a token's name, not its secret: `vkvet token list` shows the names");
  }
  if (options.run.empty() && options.token.empty()) {
    throw InputError("name a run, or a token with --token");
  }
  const auto ids = options.undo ? reinstate(data_folder(), options.run) : retract(data_folder(), options);
  if (options.json) {
    std::cout << dump_json({{options.undo ? "reinstated" : "retracted", ids}}, 2) << '\n';
  } else if (ids.empty()) {
    std::cout << (options.undo ? "That run is not retracted.\n" : "Nothing was left to retract.\n");
  } else {
    std::cout << (options.undo ? "Counts again: " : "Out of policy, and still on record: ") << printable(join(ids))
              << '\n';
  }
  return Exit::kDone;
}

Action declare(CLI::App& app) {
  auto options = std::make_shared<Options>();
  auto* run = app.add_option("run", options->run, "The run's id, or the start of it");
  auto* token =
      app.add_option("--token", options->token, "Retract all runs that the token of this name uploaded")->excludes(run);
  auto* reason = app.add_option("--reason", options->reason, "Why, for the record");
  auto* server = app.add_option("--server", options->server, "Retract on this server, with the token in VKVET_TOKEN");
  app.add_flag("--undo", options->undo, "Let a retracted run count again")
      ->excludes(token)
      ->excludes(reason)
      ->excludes(server);
  app.add_flag("--json", options->json, "Print JSON");
  return [options] { return retract_and_report(*options); };
}

const Verb kRetract("retract", "Take a bad run out of policy and comparisons, and keep it on record",
                    "vkvet retract 3f9a --reason 'the card was overclocked'\n"
                    "vkvet retract --token rack3-radv --server https://vkvet.example.org",
                    declare);

}  // namespace
}  // namespace vkvet
