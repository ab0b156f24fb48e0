#include "db/runs/derived.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/text/text.hpp"
#include "db/runs/builds.hpp"
#include "db/runs/policy_store.hpp"
#include "db/runs/runs.hpp"
#include "db/runs/standing_results.hpp"
#include "quirks/compare/comparison.hpp"
#include "quirks/evidence/records.hpp"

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

// Returns the row in `tests` of each.
std::vector<std::int64_t> add_results(Connection& db, std::int64_t run_row, const Run& run,
                                      const PreparedRun& prepared) {
  std::vector<std::int64_t> tests;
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
    const std::int64_t test = test_row(db, result, prepared.tests.at(position));
    db.execute("INSERT INTO results VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
               {run_row, test, position++, to_string(result.outcome), result.shader_hash, median, low, high});
    tests.push_back(test);
  }
  return tests;
}

std::string stored_lineage(Connection& db, std::int64_t device_row) {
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

std::vector<std::int64_t> stored_tests(Connection& db, std::int64_t run_row) {
  std::vector<std::int64_t> tests;
  for (Query rows = db.query("SELECT test FROM results WHERE run = ? ORDER BY position", {run_row}); rows.next();) {
    tests.push_back(rows.integer(0));
  }
  return tests;
}

void count_in_build(Connection& db, std::int64_t device_row, std::int64_t run_row, const Run& run) {
  db.execute(
      "INSERT INTO builds VALUES (?1, ?2, 1, ?3, ?3, ?4) ON CONFLICT DO UPDATE SET "
      "runs = runs + 1, first_run = min(first_run, ?3), last_run = max(last_run, ?3)",
      {device_row, stored_lineage(db, device_row), run.started, run_row});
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

// Compares the newest two builds of the lineage again, unless the one that changed is older than both.
void update_lineage_changes(Connection& db, const std::string& lineage, std::int64_t changed_row,
                            const Run* at_hand = nullptr, const PreparedRun& prepared = {}) {
  const std::vector<Build> newest = list_builds(db, {.lineage = lineage, .limit = 2});
  if (newest.empty()) {
    db.execute("DELETE FROM lines WHERE line = ?", {lineage});
  } else if (newest.size() == 1) {
    db.execute("REPLACE INTO lines VALUES (?, ?, NULL, ?)", {lineage, newest[0].row, dump_json(abridge({}))});
  } else if (changed_row == newest[0].row || changed_row == newest[1].row ||
             !db.integer("SELECT 1 FROM lines WHERE line = ? AND newest = ? AND previous = ?",
                         {lineage, newest[0].row, newest[1].row})) {
    const auto side = [&](const Build& build, Run& storage) -> const Run& {
      if (prepared.other_row == build.row && prepared.other_generation == generation_of(db, build.row)) {
        return prepared.other;
      }
      return storage = standing_results(db, build, at_hand);
    };
    Run before;
    Run after;
    const Comparison changes = compare_runs(side(newest[1], before), side(newest[0], after));
    db.execute("REPLACE INTO lines VALUES (?, ?, ?, ?)",
               {lineage, newest[0].row, newest[1].row, dump_json(abridge(changes))});
  }
}

}  // namespace

PreparedRun prepare_run(Connection& db, const Run& run) {
  PreparedRun prepared{summarize(run)};
  for (const Result& result : run.results) {
    prepared.tests.push_back(find_test(db, result));
  }
  const std::vector<Build> newest = list_builds(db, {.lineage = lineage_key(run.device, run.setup), .limit = 2});
  const auto other =
      std::ranges::find_if(newest, [&](const Build& build) { return build.key != prepared.summary.key(); });
  if (other != newest.end()) {
    prepared.other_row = other->row;
    prepared.other_generation = generation_of(db, other->row);
    prepared.other = standing_results(db, *other);
  }
  return prepared;
}

void derive_from_run(Connection& db, std::int64_t device_row, std::int64_t run_row, const Run& run,
                     const PreparedRun& prepared) {
  const std::vector<std::int64_t> tests = add_results(db, run_row, run, prepared);
  update_standing_results(db, device_row, run_row, run, tests);
  count_in_build(db, device_row, run_row, run);
  if (has_ids(run.device)) {
    Evidence evidence = build_evidence(db, device_row).value_or(Evidence());
    add_run(evidence, prepared.summary);
    save_evidence(db, device_row, evidence);
  }
  update_lineage_changes(db, stored_lineage(db, device_row), device_row, &run, prepared);
}

void rederive_build(Connection& db, std::int64_t device_row) {
  db.execute("DELETE FROM standing_results WHERE device = ?", {device_row});
  db.execute("DELETE FROM builds WHERE device = ?", {device_row});
  Evidence evidence;
  // In the order of their arrival.
  for (Query runs =
           db.query("SELECT row, received FROM runs WHERE device = ? AND retracted IS NULL ORDER BY row", {device_row});
       runs.next();) {
    const std::int64_t run_row = runs.integer(0);
    Run run = load_run_row(db, run_row);
    // vkvet 0.1.0 stored runs that were dated in the future, whose times would stand for ever.
    run.started = std::min(run.started, runs.text(1));
    update_standing_results(db, device_row, run_row, run, stored_tests(db, run_row));
    count_in_build(db, device_row, run_row, run);
    add_run(evidence, summarize(run));
  }
  if (has_ids(load_device(db, device_row).device)) {
    save_evidence(db, device_row, evidence);
  }
  update_lineage_changes(db, stored_lineage(db, device_row), device_row);
}

}  // namespace vkvet
