#include "db/runs/derived.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/text/text.hpp"
#include "db/runs/builds.hpp"
#include "db/runs/policy_store.hpp"
#include "db/runs/runs.hpp"
#include "quirks/compare/comparison.hpp"
#include "quirks/evidence/evidence.hpp"

namespace vkvet {
namespace {

constexpr std::array<std::string_view, 4> kAbridgedLists{"broken", "fixed", "slower", "faster"};
constexpr std::size_t kAbridgedChanges = 3;

std::optional<std::int64_t> find_test(Connection& db, const Result& result) {
  return db.integer("SELECT row FROM tests WHERE name = ?", {subject_of(result)});
}

std::int64_t test_row(Connection& db, const Result& result, std::optional<std::int64_t> known) {
  const auto row = known ? known : find_test(db, result);
  return row ? *row : *db.integer("INSERT INTO tests (name) VALUES (?) RETURNING row", {subject_of(result)});
}

void add_results(Connection& db, std::int64_t run_row, const Run& run, const Groundwork& groundwork) {
  for (std::size_t position = 0; const Result& result : run.results) {
    const auto median = result.median_us();
    std::optional<double> low;
    std::optional<double> high;
    if (median) {
      const auto [least, greatest] =
          std::ranges::minmax(result.rounds_us.empty() ? result.samples_us : result.rounds_us);
      low = least;
      high = greatest;
    }
    const std::int64_t test = test_row(db, result, groundwork.tests.at(position));
    db.execute("INSERT INTO results VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
               {run_row, test, position++, to_string(result.outcome), result.shader_hash, median, low, high});
  }
}

std::string line_key(Connection& db, std::int64_t device_row) {
  const StoredDevice stored = load_device(db, device_row);
  return has_ids(stored.device) ? lineage_key(stored.device, stored.setup) : stored.key;
}

Json abridge(const Comparison& comparison) {
  Json json{{"same", comparison.same}};
  for (const ChangeList& list : kChangeLists) {
    const std::vector<Change>& all = comparison.*list.changes;
    const std::size_t shown =
        std::ranges::count(kAbridgedLists, list.key) > 0 ? std::min(all.size(), kAbridgedChanges) : 0;
    const std::span first(all.data(), shown);
    json[list.key] = {{"count", all.size()}, {"first", Json::array_t(first.begin(), first.end())}};
  }
  return json;
}

void fold_into_build(Connection& db, std::int64_t device_row, std::int64_t run_row, const Run& run) {
  db.execute(
      "INSERT INTO builds VALUES (?1, ?2, 1, ?3, ?3) ON CONFLICT DO UPDATE SET "
      "runs = runs + 1, first_run = min(first_run, ?3), last_run = max(last_run, ?3)",
      {device_row, line_key(db, device_row), run.started});
  // The order in which runs arrive changes nothing.
  db.execute(
      "INSERT INTO newest_results SELECT ?1, test, outcome NOT IN ('pass', 'unsupported'), run, position "
      "FROM results WHERE run = ?2 AND outcome NOT IN ('skipped', 'out_of_memory') "
      "ON CONFLICT DO UPDATE SET run = excluded.run, position = excluded.position "
      "WHERE (?3, ?4) >= (SELECT started, id FROM runs WHERE row = newest_results.run)",
      {device_row, run_row, run.started, run.id});
}

// Empty evidence is kept as NULL, so that policy files learn that the build is gone.
void save_evidence(Connection& db, std::int64_t device_row, const Evidence& evidence) {
  const std::string bytes = encode_evidence(evidence);
  db.execute("REPLACE INTO evidence SELECT ?, coalesce(max(generation), 0) + 1, ? FROM evidence",
             {device_row, evidence.last == 0 ? std::nullopt : std::optional(Blob{bytes})});
}

std::optional<std::int64_t> generation_of(Connection& db, std::int64_t device_row) {
  return db.integer("SELECT generation FROM evidence WHERE device = ?", {device_row});
}

// Compares the newest two builds of the line again, unless the one that changed is older than both.
void update_line(Connection& db, const std::string& line, std::int64_t changed_row, const Run* at_hand = nullptr,
                 const Groundwork& groundwork = {}) {
  const std::vector<Build> newest = list_builds(db, {.line = line, .limit = 2});
  if (newest.empty()) {
    db.execute("DELETE FROM lines WHERE line = ?", {line});
  } else if (newest.size() == 1) {
    db.execute("REPLACE INTO lines VALUES (?, ?, NULL, ?)", {line, newest[0].row, dump_json(abridge({}))});
  } else if (changed_row == newest[0].row || changed_row == newest[1].row ||
             !db.integer("SELECT 1 FROM lines WHERE line = ? AND newest = ? AND previous = ?",
                         {line, newest[0].row, newest[1].row})) {
    const auto side = [&](const Build& build, Run& storage) -> const Run& {
      if (groundwork.other_row == build.row && groundwork.other_generation == generation_of(db, build.row)) {
        return groundwork.other;
      }
      return storage = standing_results(db, build, at_hand);
    };
    Run before;
    Run after;
    const Comparison changes = compare_runs(side(newest[1], before), side(newest[0], after));
    db.execute("REPLACE INTO lines VALUES (?, ?, ?, ?)",
               {line, newest[0].row, newest[1].row, dump_json(abridge(changes))});
  }
}

}  // namespace

Groundwork lay_groundwork(Connection& db, const Run& run) {
  Groundwork groundwork{summarize(run)};
  for (const Result& result : run.results) {
    groundwork.tests.push_back(find_test(db, result));
  }
  const std::vector<Build> newest = list_builds(db, {.line = lineage_key(run.device, run.setup), .limit = 2});
  const auto other =
      std::ranges::find_if(newest, [&](const Build& build) { return build.key != groundwork.summary.key(); });
  if (other != newest.end()) {
    groundwork.other_row = other->row;
    groundwork.other_generation = generation_of(db, other->row);
    groundwork.other = standing_results(db, *other);
  }
  return groundwork;
}

void derive_from_run(Connection& db, std::int64_t device_row, std::int64_t run_row, const Run& run,
                     const Groundwork& groundwork) {
  add_results(db, run_row, run, groundwork);
  fold_into_build(db, device_row, run_row, run);
  if (has_ids(run.device)) {
    Evidence evidence = build_evidence(db, device_row).value_or(Evidence());
    merge(evidence, groundwork.summary);
    save_evidence(db, device_row, evidence);
  }
  update_line(db, line_key(db, device_row), device_row, &run, groundwork);
}

void rederive_build(Connection& db, std::int64_t device_row) {
  db.execute("DELETE FROM newest_results WHERE device = ?", {device_row});
  db.execute("DELETE FROM builds WHERE device = ?", {device_row});
  Evidence evidence;
  for (Query runs = db.query("SELECT row FROM runs WHERE device = ? AND retracted IS NULL", {device_row});
       runs.next();) {
    const Run run = load_run_row(db, runs.integer(0));
    fold_into_build(db, device_row, runs.integer(0), run);
    merge(evidence, summarize(run));
  }
  if (has_ids(load_device(db, device_row).device)) {
    save_evidence(db, device_row, evidence);
  }
  update_line(db, line_key(db, device_row), device_row);
}

}  // namespace vkvet
