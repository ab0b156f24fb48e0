#include <CLI/CLI.hpp>
#include <iostream>
#include <nlohmann/json.hpp>

#include "base/json/json.hpp"
#include "base/os/files.hpp"
#include "base/text/text.hpp"
#include "cli/verb.hpp"
#include "workflows/sharing/pull.hpp"

namespace vkvet {
namespace {

struct Options {
  std::string url;
  bool json = false;
};

Exit pull(const Options& options) {
  const auto [changed, contents] = pull_policy(options.url, data_folder());
  const auto [rules, builds] = contents;
  std::cout << (options.json
                    ? dump_json({{"changed", changed}, {"rules", rules}, {"builds", builds}}, 2)
                    : formatted("{} the server's policy (rules: {}, driver builds: {}), merged with this machine's.",
                                changed ? "Pulled" : "Already had", rules, builds))
            << '\n';
  return Exit::kDone;
}

Action declare(CLI::App& app) {
  auto options = std::make_shared<Options>();
  app.add_option("url", options->url, "The server, or any place that serves its policy.db")->required();
  app.add_flag("--json", options->json, "Print JSON");
  return [options] { return pull(*options); };
}

const Verb kPull("pull", "Fetch a server's policy, check it, and merge it with this machine's measurements",
                 "vkvet pull https://vkvet.example.org", declare);

}  // namespace
}  // namespace vkvet
