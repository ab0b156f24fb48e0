#include <CLI/CLI.hpp>
#include <iostream>
#include <nlohmann/json.hpp>

#include "base/core/error.hpp"
#include "base/json/json.hpp"
#include "base/os/files.hpp"
#include "base/text/text.hpp"
#include "cli/verb.hpp"
#include "db/store/backup.hpp"

namespace vkvet {
namespace {

struct Options {
  std::string file;
  bool json = false;
};

Exit back_up_and_report(const Options& options) {
  const std::filesystem::path folder = data_folder();
  // A job that keeps the last few backups must not get an empty one.
  if (!History::exists(folder) || std::filesystem::is_empty(folder / kHistoryFileName)) {
    throw InputError(formatted("there is no history in {} to back up", folder.string()));
  }
  History history(folder, History::access_to(folder));
  back_up(history, options.file);
  const std::uintmax_t bytes = std::filesystem::file_size(options.file);
  std::cout << (options.json ? dump_json({{"file", options.file}, {"bytes", bytes}}, 2)
                             : formatted("Wrote {} ({}). To restore, make it the history.db of an empty data folder, "
                                         "and run `vkvet policy`.",
                                         options.file, format_bytes(bytes)))
            << '\n';
  return Exit::kDone;
}

Action declare(CLI::App& app) {
  auto options = std::make_shared<Options>();
  app.add_option("file", options->file, "Where to put the copy; only an earlier backup of the same history is replaced")
      ->required();
  app.add_flag("--json", options->json, "Print JSON");
  return [options] { return back_up_and_report(*options); };
}

const Verb kBackup("backup", "Copy history.db consistently, also while a server runs", "vkvet backup history-monday.db",
                   declare);

}  // namespace
}  // namespace vkvet
