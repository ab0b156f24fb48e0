#include "probe/reports/repro.hpp"

#include <CLI/CLI.hpp>
#include <iostream>
#include <nlohmann/json.hpp>

#include "base/core/error.hpp"
#include "base/os/files.hpp"
#include "base/text/table.hpp"
#include "base/text/text.hpp"
#include "cli/stored_runs.hpp"
#include "cli/verb.hpp"
#include "compute/kernels/catalog.hpp"
#include "db/runs/runs.hpp"

namespace vkvet {
namespace fs = std::filesystem;
namespace {

constexpr std::int64_t kMostRunsSearched = 200;

struct Options {
  std::string id;
  std::string run;
  std::string output;
  bool json = false;
};

// The first failure that the id fits; a result named with its variant need not have failed.
const Result* find_result(const Run& run, const std::string& id, bool must_have_failed) {
  const auto found = std::ranges::find_if(run.results, [&](const Result& result) {
    if (is_failure(result.outcome)) {
      return id.empty() || id == result.case_id || id == result.id();
    }
    const bool succeeded = result.outcome == Outcome::kPass || result.outcome == Outcome::kCompiled;
    return succeeded && !must_have_failed && id == result.id();
  });
  return found == run.results.end() ? nullptr : &*found;
}

std::vector<Run> newest_runs_until_failure(const std::string& id) {
  std::vector<Run> runs;
  if (History::exists(data_folder())) {
    History history(data_folder());
    const Transaction db = history.read();
    for (const RunSummary& summary : list_runs(db, {.limit = kMostRunsSearched})) {
      Run run = load_run_row(db, summary.row);
      if (find_result(run, id, true) != nullptr) {
        return {run};
      }
      if (runs.empty() && find_result(run, id, false) != nullptr) {
        runs.push_back(std::move(run));
      }
    }
  }
  return runs;
}

// No case id. Those of the small kernels have no slash.
bool is_bare_word(const std::string& word) {
  return word.find('/') == std::string::npos && std::ranges::count(suite_cases(Suite::kQuick, 0), word) == 0;
}

std::pair<Run, Result> choose(const Options& options) {
  const auto [case_id, variant] = ResultId::parse(options.id);
  const bool names_run = !variant && options.run.empty() && (is_bare_word(options.id) || fs::exists(options.id));
  const std::string id = names_run ? "" : ResultId{describe_case(std::string(case_id)).id, variant}.text();
  const std::string& run_name = names_run ? options.id : options.run;
  for (const Run& run : names_run || !run_name.empty() ? runs_named(run_name) : newest_runs_until_failure(id)) {
    if (const Result* result = find_result(run, id, false)) {
      return {run, *result};
    }
  }
  throw InputError(names_run ? formatted("nothing failed in {}", printable(run_name))
                             : formatted("found no failure of {0}: `vkvet probe --case {0}` runs it", printable(id)));
}

// The folder appears whole or not at all.
void write_folder(const fs::path& folder, const std::map<std::string, std::string>& files) {
  if (fs::exists(folder) && !(fs::is_directory(folder) && fs::is_empty(folder))) {
    throw InputError(folder.string() + " exists already: remove it, or name another with --output");
  }
  const fs::path draft = temporary_beside(folder);
  try {
    fs::create_directories(draft);
    for (const auto& [name, content] : files) {
      write_file(draft / name, content);
    }
    replace_file(draft, folder);
  } catch (const std::system_error&) {
    std::error_code ignored;
    fs::remove_all(draft, ignored);
    throw;
  }
}

Exit repro(const Options& options) {
  const auto [run, result] = choose(options);
  const auto files = reproduction(run, result);
  const fs::path named =
      options.output.empty() ? "vkvet-repro-" + content_hash(run.id + result.id()).substr(0, 8) : options.output;
  const fs::path folder = named.has_filename() ? named : named.parent_path();
  write_folder(folder, files);
  if (options.json) {
    Json document{{"folder", folder.string()}, {"run", run.id}, {"result", result.id()}};
    for (const auto& [name, content] : files) {
      document["files"].push_back(name);
    }
    std::cout << dump_json(document, 2) << '\n';
  } else {
    std::cout << files.at("README.txt") << "\nWritten to " << folder.string() << '\n';
  }
  return Exit::kDone;
}

Action declare(CLI::App& command) {
  auto options = std::make_shared<Options>();
  command.add_option("ID", options->id, "CASE@VARIANT or a case, for its newest failure; a run, for its first")
      ->required();
  command.add_option("--run", options->run, "Take it from this run, version or file instead of the newest failure");
  command.add_option("--output", options->output, "The folder to create")->type_name("FOLDER");
  command.add_flag("--json", options->json, "Print JSON");
  return [options] { return repro(*options); };
}

const Verb kVerb("repro", "Write a folder that shows a driver's developers one failure",
                 "vkvet repro matmul/a=f16/b=f32/m=16/n=2/k=256@portable\n"
                 "vkvet repro 3f2a91 --output bug",
                 declare);

}  // namespace
}  // namespace vkvet
