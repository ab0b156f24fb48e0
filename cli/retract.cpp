#include <CLI/CLI.hpp>
#include <iostream>
#include <nlohmann/json.hpp>

#include "base/os/files.hpp"
#include "base/text/table.hpp"
#include "base/text/text.hpp"
#include "cli/verb.hpp"
#include "db/runs/policy_store.hpp"
#include "db/runs/runs.hpp"
#include "db/store/tokens.hpp"
#include "server/client/client.hpp"

namespace vkvet {
namespace {

struct Options {
  std::string run;
  std::string token;
  std::string reason;
  std::string server;
  bool undo = false;
  bool json = false;
};

std::vector<std::string> change_here(Connection& db, const Options& options) {
  if (options.undo) {
    return reinstate_run(db, options.run);
  }
  const std::string reason = options.reason.empty() ? "no reason given" : options.reason;
  return options.run.empty() ? retract_token_runs(db, options.token, reason) : retract_run(db, options.run, reason);
}

std::vector<std::string> retract_here(const Options& options) {
  if (!History::exists(data_folder())) {
    throw InputError(formatted("there is no history in {}", data_folder().string()));
  }
  History history(data_folder());
  std::vector<std::string> ids;
  {
    Transaction db = history.write();
    ids = change_here(db, options);
    db.commit();
  }
  refresh_policy(history);
  return ids;
}

std::vector<std::string> retract_on_server(const Options& options) {
  const std::string what =
      options.run.empty() ? "tokens/" + url_encoded(options.token) : "runs/" + url_encoded(options.run);
  try {
    return Client(options.server)
        .post(formatted("/api/v1/{}/retract?reason={}", what, url_encoded(options.reason)), "")
        .at("retracted");
  } catch (const HttpError& refusal) {
    throw InputError(refusal.what());
  }
}

Exit retract(const Options& options) {
  if (holds_secret(options.token)) {
    throw InputError("--token takes a token's name, not its secret: `vkvet token list` shows the names");
  }
  if (options.run.empty() && options.token.empty()) {
    throw InputError("name a run, or a token with --token");
  }
  const auto ids = options.server.empty() ? retract_here(options) : retract_on_server(options);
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
  return [options] { return retract(*options); };
}

const Verb kRetract("retract", "Take a bad run out of policy and comparisons, and keep it on record",
                    "vkvet retract 3f9a --reason 'the card was overclocked'\n"
                    "vkvet retract --token rack3-radv --server https://vkvet.example.org",
                    declare);

}  // namespace
}  // namespace vkvet
