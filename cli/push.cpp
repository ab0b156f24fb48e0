#include <CLI/CLI.hpp>
#include <iostream>
#include <nlohmann/json.hpp>

#include "base/os/files.hpp"
#include "base/text/decode.hpp"
#include "base/text/text.hpp"
#include "cli/verb.hpp"
#include "db/runs/runs.hpp"
#include "db/store/errors.hpp"
#include "quirks/formats/run_files.hpp"
#include "quirks/formats/run_json.hpp"
#include "workflows/sharing/outbox.hpp"

namespace vkvet {
namespace {

struct Options {
  std::vector<std::string> files_or_ids;
  std::string url;
  bool json = false;
};

std::vector<Run> read_runs(const std::string& file) {
  std::string text = read_text(file, kMostRunFileBytes);
  try {
    std::vector<Run> runs = parse_runs_document(std::move(text));
    if (runs.empty()) {
      throw InputError("it holds no run");
    }
    std::ranges::for_each(runs, validate_run);
    return runs;
  } catch (const InputError& error) {
    throw InputError(concat(file, ": ", error.what()));
  }
}

std::vector<Run> runs_to_push(const std::string& file_or_id) {
  std::error_code unreadable;
  const bool is_file =
      std::filesystem::exists(file_or_id, unreadable) && !std::filesystem::is_directory(file_or_id, unreadable);
  if (is_file || file_or_id == "-") {
    return read_runs(file_or_id);
  }
  try {
    if (!History::exists(data_folder())) {
      throw NotFound("there is no history");
    }
    History history(data_folder());
    return {load_run(history.read(), file_or_id)};
  } catch (const NotFound&) {
    throw InputError(formatted("\"{}\" is no file, and no stored run has an id that starts so", file_or_id));
  }
}

Exit push(const Options& options) {
  Client client(options.url);
  std::vector<Run> runs;
  for (const std::string& file_or_id : options.files_or_ids) {
    std::ranges::move(runs_to_push(file_or_id), std::back_inserter(runs));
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
  app.add_option("runs", options->files_or_ids,
                 "Ids of stored runs, or what `probe --output` wrote; with none, only the outbox is sent");
  app.add_option("--to", options->url, "The server. The token is read from VKVET_TOKEN")->required();
  app.add_flag("--json", options->json, "Print JSON");
  return [options] { return push(*options); };
}

const Verb kPush("push", "Upload runs to a server, and any that earlier uploads left in the outbox",
                 "vkvet push run.json --to https://vkvet.example.org\n"
                 "vkvet push 3f9a --to https://vkvet.example.org\n"
                 "vkvet push --to https://vkvet.example.org",
                 declare);

}  // namespace
}  // namespace vkvet
