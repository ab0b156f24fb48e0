#include <CLI/CLI.hpp>
#include <iostream>
#include <nlohmann/json.hpp>

#include "base/core/error.hpp"
#include "base/json/json.hpp"
#include "base/os/files.hpp"
#include "base/text/text.hpp"
#include "cli/verb.hpp"
#include "db/store/history.hpp"

namespace vkvet {
namespace {

struct Options {
  std::string file;
  bool json = false;
};

Exit back_up(const Options& options) {
  // An empty copy must not replace last night's because the job ran with another data folder.
  if (!History::exists(data_folder())) {
    throw InputError(formatted("there is no history in {} to back up", data_folder().string()));
  }
  History(data_folder()).backup(options.file);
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
  app.add_option("file", options->file, "Where to put the copy; only an earlier backup is replaced")->required();
  app.add_flag("--json", options->json, "Print JSON");
  return [options] { return back_up(*options); };
}

const Verb kBackup("backup", "Copy history.db consistently, also while a server runs", "vkvet backup history-monday.db",
                   declare);

}  // namespace
}  // namespace vkvet
