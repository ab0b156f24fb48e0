#include <CLI/CLI.hpp>
#include <iostream>
#include <nlohmann/json.hpp>

#include "base/json/json.hpp"
#include "base/os/files.hpp"
#include "base/text/table.hpp"
#include "cli/verb.hpp"
#include "db/store/history.hpp"
#include "db/store/tokens.hpp"

namespace vkvet {
namespace {

struct Options {
  std::string name;
  bool admin = false;
  bool json = false;
};

void create(History& history, const Options& options) {
  Transaction db = history.write();
  const std::string secret = create_token(db, options.name, options.admin);
  db.commit();
  std::cout << (options.json ? dump_json({{"name", options.name}, {"token", secret}}, 2) : secret) << '\n';
  std::cerr << "This is the only time that the token is shown. Give it to the runner as VKVET_TOKEN.\n";
}

void list(History& history, const Options& options) {
  Json items = Json::array();
  Table table{{"NAME", "ROLE", "RUNS", "CREATED", "REVOKED"}};
  for (const Token& token : list_tokens(history.read())) {
    items.push_back({{"name", token.name},
                     {"admin", token.admin},
                     {"runs", token.runs},
                     {"created", token.created},
                     {"revoked", token.revoked}});
    table.push_back({token.name, token.admin ? "admin" : "runner", std::to_string(token.runs), token.created,
                     token.revoked.value_or("-")});
  }
  if (options.json) {
    std::cout << dump_json({{"tokens", items}}, 2) << '\n';
  } else {
    std::cout << (items.empty() ? "There are no tokens. `vkvet token create NAME` makes one.\n"
                                : terminal_table(table));
  }
}

void revoke(History& history, const Options& options) {
  Transaction db = history.write();
  revoke_token(db, options.name);
  db.commit();
  std::cout << (options.json ? dump_json({{"revoked", options.name}}, 2)
                             : "Revoked. Its runs still count, until `vkvet retract --token " + options.name + "`.")
            << '\n';
}

Action declare(CLI::App& app) {
  auto options = std::make_shared<Options>();
  app.require_subcommand(1);
  auto* creating = app.add_subcommand("create", "Make a token and print it");
  creating->add_option("name", options->name, "The runner's name")->required();
  creating->add_flag("--admin", options->admin, "Let it retract the runs of other tokens too, and purge runs");
  auto* listing = app.add_subcommand("list", "List the tokens, without their secrets");
  auto* revoking = app.add_subcommand("revoke", "Refuse a token from now on");
  revoking->add_option("name", options->name, "The token's name")->required();
  for (CLI::App* command : {creating, listing, revoking}) {
    command->add_flag("--json", options->json, "Print JSON");
  }
  return [=] {
    History history(data_folder());
    if (creating->parsed()) {
      create(history, *options);
    } else if (listing->parsed()) {
      list(history, *options);
    } else {
      revoke(history, *options);
    }
    return Exit::kDone;
  };
}

const Verb kToken("token", "Create, list and revoke the tokens that may write to this machine's server",
                  "vkvet token create rack3-radv\n"
                  "vkvet token list\n"
                  "vkvet token revoke rack3-radv",
                  declare);

}  // namespace
}  // namespace vkvet
