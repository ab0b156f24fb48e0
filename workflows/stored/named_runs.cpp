#include "workflows/stored/named_runs.hpp"

#include "base/core/error.hpp"
#include "base/os/files.hpp"
#include "base/text/table.hpp"
#include "base/text/text.hpp"
#include "db/import/report.hpp"
#include "db/runs/builds.hpp"
#include "db/runs/runs.hpp"
#include "db/store/errors.hpp"
#include "engines/logs/log.hpp"
#include "quirks/model/driver.hpp"

namespace vkvet {
namespace {

std::vector<Run> runs_in_file(const std::string& file) {
  FileContents contents = read_report_file(file, add_logged_devices);
  std::ranges::for_each(contents.runs, refuse_future_run);
  for (Report& report : contents.reports) {
    contents.runs.push_back({.device = std::move(report.device), .capabilities = std::move(report.capabilities)});
  }
  return contents.runs;
}

std::vector<Run> runs_in_history(Connection& db, const std::string& word) {
  std::vector<Run> runs;
  for (const BuildFilter& filter : {BuildFilter{.version = word}, BuildFilter{.key = word}}) {
    for (const Build& build : list_builds(db, filter)) {
      runs.push_back(standing_results(db, build));
    }
  }
  try {
    return runs.empty() ? std::vector{load_run(db, word)} : runs;
  } catch (const NotFound&) {
    std::set<std::string> versions;
    for (const Build& build : list_builds(db)) {
      versions.insert(driver_version(build.device).value_or(Version{.text = "unknown"}).text);
    }
    throw InputError(formatted("\"{}\" is no file, run or probed driver version. The probed versions are: {}",
                               printable(word), versions.empty() ? "none" : join(versions)));
  }
}

}  // namespace

std::vector<Run> runs_named(const std::string& word) {
  if (std::error_code unreadable; word == "-" || std::filesystem::exists(word, unreadable)) {
    return runs_in_file(word);
  }
  if (word.empty() || !History::exists(data_folder())) {
    throw InputError(formatted("\"{}\" is no file, and names nothing in {}: run `vkvet probe` on each driver first",
                               printable(word), data_folder().string()));
  }
  History history(data_folder(), History::access_to(data_folder()));
  return runs_in_history(history.read(), word);
}

}  // namespace vkvet
