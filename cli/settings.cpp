#include <CLI/CLI.hpp>
#include <iostream>
#include <nlohmann/json.hpp>

#include "base/core/strings.hpp"
#include "cli/verb.hpp"
#include "workflows/exec/inventory.hpp"

namespace vkvet {
namespace {

struct Options {
  std::vector<std::string> drop;
  bool json = false;
};

void drop(const Options& options) {
  for (const std::string& id : options.drop) {
    drop_listed_settings(id);
    if (!options.json) {
      std::cout << "Dropped " << printable(id) << ".\n";
    }
  }
  if (options.json) {
    std::cout << dump_json({{"dropped", options.drop}}, 2) << '\n';
  }
}

void list(const Options& options) {
  const std::vector<ListedSettings> listed = list_settings(devices_if_any());
  if (options.json) {
    std::cout << dump_json({{"settings", settings_list_json(listed)}}, 2) << '\n';
  } else if (listed.empty()) {
    std::cout << "No cure or tuning is saved. `vkvet doctor -- PROGRAM` and `vkvet tune -- PROGRAM` find them.\n";
  } else {
    std::cout << settings_text(listed);
  }
}

Action declare(CLI::App& command) {
  const auto options = std::make_shared<Options>();
  command.add_option("--drop", options->drop, "Stop applying these")->type_name("ID");
  command.add_flag("--json", options->json, "Print JSON");
  return [options] {
    if (options->drop.empty()) {
      list(*options);
    } else {
      drop(*options);
    }
    return Exit::kDone;
  };
}

const Verb kSettings("settings", "List or drop the cures and tunings that `exec` applies",
                     "vkvet settings\n"
                     "vkvet settings --drop 3fa29c01d7",
                     declare);

}  // namespace
}  // namespace vkvet
