#include <CLI/CLI.hpp>
#include <iostream>
#include <nlohmann/json.hpp>

#include "base/json/json.hpp"
#include "base/os/files.hpp"
#include "base/text/text.hpp"
#include "cli/verb.hpp"
#include "workflows/sharing/retraction.hpp"

namespace vkvet {
namespace {

struct Options {
  std::string run;
  std::string server;
  bool json = false;
};

Exit purge_and_report(const Options& options) {
  const std::string id = purge(data_folder(), options.run, options.server);
  if (options.json) {
    std::cout << dump_json({{"purged", id}}, 2) << '\n';
  } else {
    std::cout << formatted("Purged {}. Earlier backups, and policies pulled earlier, still have it.\n", printable(id));
  }
  return Exit::kDone;
}

Action declare(CLI::App& app) {
  auto options = std::make_shared<Options>();
  app.add_option("run", options->run, "The run's id, or the start of it")->required();
  app.add_option("--server", options->server, "Purge on this server, with an admin's token in VKVET_TOKEN");
  app.add_flag("--json", options->json, "Print JSON");
  return [options] { return purge_and_report(*options); };
}

const Verb kPurge("purge", "Remove a run for good, such as one that holds a secret. It cannot be undone",
                  "vkvet purge 3f9a61c07be2d845\n"
                  "vkvet purge 3f9a61c07be2d845 --server https://vkvet.example.org",
                  declare);

}  // namespace
}  // namespace vkvet
