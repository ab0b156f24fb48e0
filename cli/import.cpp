#include <CLI/CLI.hpp>
#include <indicators/progress_bar.hpp>
#include <iostream>
#include <nlohmann/json.hpp>

#include "base/json/json.hpp"
#include "base/os/files.hpp"
#include "base/os/this_process.hpp"
#include "base/text/table.hpp"
#include "base/text/text.hpp"
#include "cli/verb.hpp"
#include "db/reports/importer.hpp"
#include "db/runs/policy_store.hpp"
#include "engines/logs/log.hpp"

namespace vkvet {
namespace {

struct Options {
  std::vector<std::string> paths;
  bool json = false;
};

// Names rejected files as they come, under a bar on a terminal and between occasional lines elsewhere.
class ImportProgress {
 public:
  ImportProgress(const ImportTotals& totals, std::size_t files) : totals_(&totals), files_(files) {}

  void show() {
    const bool terminal = stderr_is_terminal();
    for (; named_ < totals_->rejected.size(); ++named_) {
      std::cerr << (terminal ? "\r\x1b[K" : "") << "rejected: " << printable(totals_->rejected[named_].reason) << '\n';
    }
    const std::string count = formatted("{} of {} files", totals_->files, files_);
    if (!started_ && totals_->files == files_) {
      return;
    }
    started_ = true;
    if (terminal) {
      bar_.set_option(indicators::option::PostfixText{count});
      bar_.set_progress(totals_->files * 100 / files_);
    } else if (const std::size_t tenth = totals_->files * 10 / files_; std::exchange(tenth_, tenth) != tenth) {
      std::cerr << count << '\n';
    }
  }

 private:
  const ImportTotals* totals_;
  std::size_t files_;
  std::size_t named_ = 0;
  std::size_t tenth_ = 0;
  bool started_ = false;
  indicators::ProgressBar bar_{indicators::option::BarWidth{30}, indicators::option::ShowRemainingTime{true},
                               indicators::option::Stream{std::cerr}};
};

Json totals_json(const ImportTotals& totals) {
  Json rejected = Json::array();
  for (const Rejection& rejection : totals.rejected) {
    rejected.push_back({{"file", rejection.file.string()}, {"reason", rejection.reason}});
  }
  return {{"files", totals.files},
          {"runs", {{"new", totals.new_runs}, {"known", totals.known_runs}}},
          {"reports", {{"new", totals.new_reports}, {"known", totals.known_reports}}},
          {"rejected", rejected}};
}

Exit import_paths(const Options& options) {
  ImportTotals totals;
  const std::vector<InputFile> files = list_input_files(options.paths, totals.rejected);
  History history(data_folder());
  ImportProgress progress(totals, files.size());
  import_files(history, files, add_logged_devices, totals, [&] { progress.show(); });
  if (files.empty()) {
    progress.show();
  }
  // Also for known runs: an earlier import may have been stopped before this.
  if (totals.new_runs + totals.known_runs > 0) {
    refresh_policy(history);
  }
  std::cout << (options.json
                    ? dump_json(totals_json(totals), 2)
                    : formatted(
                          "Files: {} read, {} rejected. Runs: {} new, {} known. Capability reports: {} new, {} known.",
                          totals.files, totals.rejected.size(), totals.new_runs, totals.known_runs, totals.new_reports,
                          totals.known_reports))
            << '\n';
  return totals.rejected.empty() ? Exit::kDone : Exit::kBadInput;
}

Action declare(CLI::App& command) {
  const auto options = std::make_shared<Options>();
  command.add_option("paths", options->paths, "Files, folders, or - for standard input")->required();
  command.add_flag("--json", options->json, "Print JSON");
  return [options] { return import_paths(*options); };
}

const Verb kImport("import", "Store runs and capability reports",
                   "vkvet import run.json\nvkvet import reports/\nvulkaninfo | vkvet import -", declare);

}  // namespace
}  // namespace vkvet
