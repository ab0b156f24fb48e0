#include "workflows/baselines/earlier_runs.hpp"

#include <algorithm>
#include <limits>
#include <nlohmann/json.hpp>

#include "base/text/text.hpp"
#include "db/runs/runs.hpp"
#include "quirks/formats/run_json.hpp"

namespace vkvet {
namespace {

// Each gate sums up the runs before it, but several runners may be at work at once.
constexpr std::size_t kNewestRuns = 20;
// How far back to look for the last gate.
constexpr std::size_t kMostRuns = 200;
constexpr std::size_t kRunsAPage = 1000;

struct ListedRun {
  std::string id;
  std::int64_t arrival = 0;
};

// The newest runs, back to the last gate of the kind at least, and those that this gate's baseline rested on.
std::vector<Run> load_relevant(std::vector<ListedRun> listed, RunKind kind,
                               const std::function<Run(const ListedRun&)>& load) {
  std::ranges::stable_sort(listed, std::greater(), &ListedRun::arrival);
  std::optional<std::set<std::string>> rested_on;
  std::vector<Run> runs;
  for (const ListedRun& each : listed) {
    const bool is_recent = runs.size() < (rested_on ? kNewestRuns : kMostRuns);
    if (!is_recent && !(rested_on && rested_on->contains(each.id))) {
      continue;
    }
    const Run& run = runs.emplace_back(load(each));
    const auto note = run.notes.find(kBaselineRunsNote);
    if (!rested_on && note != run.notes.end() && RunKind::of(run) == kind) {
      const std::vector<std::string_view> ids = split(note->second, ' ');
      rested_on.emplace(ids.begin(), ids.end());
    }
  }
  std::ranges::reverse(runs);
  return runs;
}

std::vector<ListedRun> list_on_server(Client& server, std::string_view suite, const std::string& lineage) {
  const std::string path = formatted("/api/v1/runs?limit={}&line={}&suite={}", kRunsAPage, lineage, url_encoded(suite));
  std::vector<ListedRun> listed;
  for (bool has_more = true; has_more;) {
    const std::string after = listed.empty() ? "" : "&after=" + url_encoded(listed.back().id);
    const Json page = server.get(path + after).at("runs");
    for (const Json& summary : page) {
      listed.push_back({.id = summary.at("id"), .arrival = summary.value("arrival", std::int64_t{0})});
    }
    has_more = page.size() == kRunsAPage;
  }
  return listed;
}

}  // namespace

std::vector<Run> earlier_runs(History& history, const Device& device, const Setup& setup, RunKind kind) {
  const Transaction db = history.read();
  const std::string lineage = lineage_key(device, setup);
  std::vector<ListedRun> listed;
  for (const RunSummary& run : list_runs(db, {.model = model_key(device), .limit = std::numeric_limits<int>::max()})) {
    if (lineage_key(run.device.device, run.device.setup) == lineage) {
      listed.push_back({.id = run.id, .arrival = run.row});
    }
  }
  return load_relevant(std::move(listed), kind, [&](const ListedRun& run) { return load_run_row(db, run.arrival); });
}

std::vector<Run> earlier_runs(Client& server, std::string_view suite, const Device& device, const Setup& setup,
                              RunKind kind) {
  return load_relevant(list_on_server(server, suite, lineage_key(device, setup)), kind, [&](const ListedRun& run) {
    return read_runs_document(server.get("/api/v1/runs/" + url_encoded(run.id))).at(0);
  });
}

std::string baseline_runs_note(const Baseline& baseline) { return join(baseline.run_ids, " "); }

}  // namespace vkvet
