#include <CLI/CLI.hpp>
#include <iostream>
#include <nlohmann/json.hpp>

#include "base/os/files.hpp"
#include "base/text/decode.hpp"
#include "base/text/text.hpp"
#include "cli/verb.hpp"
#include "db/runs/runs.hpp"
#include "quirks/formats/run_json.hpp"
#include "server/client/outbox.hpp"

namespace vkvet {
namespace {

constexpr std::size_t kMostFileBytes = std::size_t{64} << 20;

struct Options {
  std::vector<std::string> files;
  std::string url;
  bool json = false;
};

std::vector<Run> read_runs(const std::string& file) {
  const std::string text = read_text(file, kMostFileBytes);
  try {
    std::vector<Run> runs = read_runs_document(parse_json(text));
    if (runs.empty()) {
      throw InputError("it holds no run");
    }
    std::ranges::for_each(runs, validate_run);
    return runs;
  } catch (const InputError& error) {
    throw InputError(concat(file, ": ", error.what()));
  }
}

Exit push(const Options& options) {
  Client client(options.url);
  std::vector<Run> runs;
  for (const std::string& file : options.files) {
    std::ranges::move(read_runs(file), std::back_inserter(runs));
  }
  const Delivery delivery = deliver(client, data_folder(), runs);
  if (options.json) {
    std::cout << dump_json(delivery, 2) << '\n';
  }
  const bool whole = delivery.kept.empty() && delivery.refused.empty();
  if (!options.json || !whole) {
    (whole ? std::cout : std::cerr) << describe(delivery);
  }
  if (whole) {
    return Exit::kDone;
  }
  return delivery.server_away ? Exit::kCannotRun : Exit::kBadInput;
}

Action declare(CLI::App& app) {
  auto options = std::make_shared<Options>();
  app.add_option("files", options->files, "What `probe --output` wrote; with none, only the outbox is sent");
  app.add_option("--to", options->url, "The server. The token is read from VKVET_TOKEN")->required();
  app.add_flag("--json", options->json, "Print JSON");
  return [options] { return push(*options); };
}

const Verb kPush("push", "Upload runs to a server, and any that earlier uploads left in the outbox",
                 "vkvet push run.json --to https://vkvet.example.org\n"
                 "vkvet push --to https://vkvet.example.org",
                 declare);

}  // namespace
}  // namespace vkvet
