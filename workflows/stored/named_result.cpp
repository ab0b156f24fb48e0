#include "workflows/stored/named_result.hpp"

#include "base/core/error.hpp"
#include "base/os/files.hpp"
#include "base/text/text.hpp"
#include "compute/kernels/catalog.hpp"
#include "db/runs/runs.hpp"
#include "quirks/model/shader_cases.hpp"
#include "workflows/stored/named_runs.hpp"

namespace vkvet {
namespace {

constexpr std::int64_t kMostRunsSearched = 200;

// The first failure that the id fits; a result named with its variant need not have failed.
const Result* find_result(const Run& run, const std::string& id, bool must_have_failed) {
  const auto found = std::ranges::find_if(run.results, [&](const Result& result) {
    const bool is_named = id == result.id() || id == lasting_id(result);
    if (is_failure(result.outcome)) {
      return id.empty() || names_case(id, result.case_id) || is_named;
    }
    const bool succeeded = result.outcome == Outcome::kPass || result.outcome == Outcome::kCompiled;
    return succeeded && !must_have_failed && is_named;
  });
  return found == run.results.end() ? nullptr : &*found;
}

std::vector<Run> newest_runs_until_failure(const std::string& id) {
  std::vector<Run> runs;
  if (History::exists(data_folder())) {
    History history(data_folder(), History::access_to(data_folder()));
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

std::string canonical_id(std::string_view case_id, std::optional<std::string_view> variant) {
  const std::string canonical = is_shader_case(case_id) ? std::string(case_id) : describe_case(case_id).id;
  return ResultId{canonical, variant}.text();
}

}  // namespace

ResultInRun result_named(const std::string& word, const std::string& run_name) {
  const auto [case_id, variant] = ResultId::parse(word);
  const bool names_run = !variant && run_name.empty() && (is_bare_word(word) || std::filesystem::exists(word));
  const std::string id = names_run ? "" : canonical_id(case_id, variant);
  const std::string& where = names_run ? word : run_name;
  for (const Run& run : names_run || !where.empty() ? runs_named(where) : newest_runs_until_failure(id)) {
    if (const Result* result = find_result(run, id, false)) {
      return {run, *result};
    }
  }
  throw InputError(names_run ? formatted("nothing failed in {}", printable(where))
                             : formatted("found no failure of {0}: `vkvet probe --case {0}` runs it", printable(id)));
}

}  // namespace vkvet
