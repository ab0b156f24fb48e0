#include "db/runs/runs.hpp"

#include <algorithm>
#include <set>

#include "base/core/codec.hpp"
#include "base/text/text.hpp"
#include "db/reports/capabilities.hpp"
#include "db/runs/derived.hpp"
#include "db/runs/purge.hpp"
#include "db/store/compress.hpp"
#include "db/store/errors.hpp"
#include "quirks/formats/run_json.hpp"
#include "quirks/model/fields.hpp"
#include "quirks/model/privacy.hpp"

namespace vkvet {
namespace {

constexpr std::string_view kSelectSummaries =
    "SELECT r.row, id, r.device, started, received, suite, (SELECT name FROM tokens WHERE row = token), results, "
    "passed, failed, retracted FROM runs r";

RunSummary read_summary(Connection& db, const Query& row) {
  return {row.integer(0),       row.text(1),          load_device(db, row.integer(2)),
          row.text(3),          row.text(4),          row.text(5),
          row.optional_text(6), row.integer(7),       row.integer(8),
          row.integer(9),       row.optional_text(10)};
}

// A run that has been through JSON may differ from itself in bytes that were not UTF-8.
bool same_content(const Run& left, const Run& right) { return left == right || dump_json(left) == dump_json(right); }

Run scrubbed(Run run) {
  scrub(run);
  return run;
}

std::string stored_body(const Run& run) {
  validate_run(run);
  return compress(encode(run));
}

bool is_known(Connection& db, const Run& run, std::string_view body) {
  if (is_purged(db, run.id)) {
    return true;
  }
  const auto row = db.integer("SELECT row FROM runs WHERE id = ?", {run.id});
  if (row && !db.integer("SELECT 1 FROM run_bodies WHERE run = ? AND body = ?", {row, Blob{body}}) &&
      !same_content(scrubbed(load_run_row(db, *row)), run)) {
    throw Conflict(formatted("run {} is already stored with different content: runs never change", run.id));
  }
  return row.has_value();
}

bool store_body(Connection& db, const Run& run, std::string_view body, std::optional<std::int64_t> token,
                const PreparedRun* prepared = nullptr) {
  if (is_known(db, run, body)) {
    return false;
  }
  const std::int64_t device = measured_device_row(db, run.device, run.setup);
  const std::int64_t row = *db.integer(
      "INSERT INTO runs SELECT NULL, ?1, row, model, ?3, strftime('%FT%TZ'), ?4, ?5, ?6, ?7, ?8, NULL "
      "FROM devices WHERE row = ?2 RETURNING row",
      {run.id, device, run.started, run.suite, token, run.results.size(),
       std::ranges::count(run.results, Outcome::kPass, &Result::outcome),
       std::ranges::count_if(run.results, is_failure, &Result::outcome)});
  db.execute("INSERT INTO run_bodies VALUES (?, ?)", {row, Blob{body}});
  if (prepared != nullptr) {
    derive_from_run(db, device, row, run, *prepared);
  } else {
    derive_from_run(db, device, row, run, prepare_run(db, run));
  }
  if (run.setup.empty()) {
    store_probed_capabilities(db, device, run.capabilities);
  }
  return true;
}

// `changed` gives the id and device of each run that began or ceased to count.
std::vector<std::string> follow_retractions(Connection& db, Query changed) {
  std::vector<std::string> ids;
  std::set<std::int64_t> devices;
  while (changed.next()) {
    ids.push_back(changed.text(0));
    devices.insert(changed.integer(1));
  }
  for (const std::int64_t device : devices) {
    rederive_build(db, device);
  }
  return ids;
}

}  // namespace

bool store_run(Connection& db, const Run& run, std::optional<std::int64_t> token) {
  const Run kept = scrubbed(run);
  return store_body(db, kept, stored_body(kept), token);
}

std::size_t store_runs(History& history, std::span<const Run> runs, std::optional<std::int64_t> token) {
  return store_runs(history, std::vector(runs.begin(), runs.end()), token);
}

std::size_t store_runs(History& history, std::vector<Run>&& given, std::optional<std::int64_t> token) {
  // As much as can be is done before the transaction, which other writers wait for.
  std::vector<Run> runs = std::move(given);
  for (Run& run : runs) {
    scrub(run);
  }
  std::vector<std::string> bodies(runs.size());
  std::ranges::transform(runs, bodies.begin(), stored_body);
  std::size_t first = 0;
  std::int64_t purges = 0;
  PreparedRun prepared;
  {
    Transaction db = history.read();
    purges = count_purges(db);
    while (first < runs.size() && is_known(db, runs[first], bodies[first])) {
      ++first;
    }
    if (first == runs.size()) {
      return 0;
    }
    prepared = prepare_run(db, runs[first]);
  }
  Transaction db = history.write();
  const bool rows_still_hold = count_purges(db) == purges;
  std::size_t added = 0;
  for (std::size_t i = first; i < runs.size(); ++i) {
    added += store_body(db, runs[i], bodies[i], token, i == first && rows_still_hold ? &prepared : nullptr) ? 1 : 0;
  }
  db.commit();
  return added;
}

RunSummary find_run(Connection& db, std::string_view id) {
  std::vector<RunSummary> found;
  // No character of an id sorts after '~'.
  for (Query rows =
           db.query(formatted("{} WHERE id >= ?1 AND id < ?1 || '~' ORDER BY id LIMIT 2", kSelectSummaries), {id});
       !id.empty() && rows.next();) {
    found.push_back(read_summary(db, rows));
  }
  if (found.empty()) {
    throw NotFound(formatted("no stored run has an id that starts with '{:.80}'", id));
  }
  if (found.size() > 1 && found.front().id != id) {
    throw InputError(formatted("several ids start with '{}', such as {} and {}", id, found[0].id, found[1].id));
  }
  return std::move(found.front());
}

Run load_run(Connection& db, std::string_view id) { return load_run_row(db, find_run(db, id).row); }

bool is_retracted(Connection& db, std::string_view id) {
  return db.integer("SELECT 1 FROM runs WHERE id = ? AND retracted IS NOT NULL", {id}).has_value();
}

Run load_run_row(Connection& db, std::int64_t row) {
  Query found = db.query("SELECT body FROM run_bodies WHERE run = ?", {row});
  found.next();
  return decode<Run>(decompress(found.blob(0)));
}

std::vector<RunSummary> list_runs(Connection& db, const RunFilter& filter) {
  // Only the conditions in use are in the statement, so that it can pick an index.
  std::string sql = formatted("{} WHERE (?7 OR retracted IS NULL) AND (started, id) < (?8, ?9)", kSelectSummaries);
  for (const auto& [value, condition] :
       {std::pair{&filter.build, " AND r.device = (SELECT row FROM devices WHERE key = ?1)"},
        {&filter.model, " AND model = ?2"},
        {&filter.line, " AND r.device IN (SELECT device FROM builds WHERE line = ?10)"},
        {&filter.driver, " AND (SELECT driver FROM devices WHERE row = r.device) = ?3"},
        {&filter.version, " AND (SELECT version FROM devices WHERE row = r.device) = ?4"},
        {&filter.suite, " AND suite = ?5"},
        {&filter.token, " AND token = (SELECT row FROM tokens WHERE name = ?6)"}}) {
    sql += value->empty() ? "" : condition;
  }
  const RunSummary last = filter.after.empty() ? RunSummary{.started = "~"} : find_run(db, filter.after);
  std::vector<RunSummary> runs;
  for (Query rows = db.query(sql + " ORDER BY started DESC, id DESC LIMIT ?11",
                             {filter.build, filter.model, filter.driver, filter.version, filter.suite, filter.token,
                              filter.with_retracted, last.started, last.id, filter.line, filter.limit});
       rows.next();) {
    runs.push_back(read_summary(db, rows));
  }
  return runs;
}

std::vector<std::string> retract_run(Connection& db, std::string_view id, std::string_view reason) {
  return follow_retractions(
      db, db.query("UPDATE runs SET retracted = ? WHERE row = ? AND retracted IS NULL RETURNING id, device",
                   {reason, find_run(db, id).row}));
}

std::vector<std::string> retract_token_runs(Connection& db, std::string_view token, std::string_view reason) {
  const auto row = db.integer("SELECT row FROM tokens WHERE name = ?", {token});
  if (!row) {
    throw NotFound(formatted("no token is named '{:.80}'", token));
  }
  return follow_retractions(
      db, db.query("UPDATE runs SET retracted = ? WHERE token = ? AND retracted IS NULL RETURNING id, device",
                   {reason, row}));
}

std::vector<std::string> reinstate_run(Connection& db, std::string_view id) {
  return follow_retractions(
      db, db.query("UPDATE runs SET retracted = NULL WHERE row = ? AND retracted IS NOT NULL RETURNING id, device",
                   {find_run(db, id).row}));
}

void to_json(Json& json, const RunSummary& run) {
  json = {{"id", run.id},
          {"build", run.device.key},
          {"device", run.device.device},
          {"setup", run.device.setup},
          {"started", run.started},
          {"received", run.received},
          {"arrival", run.row},
          {"suite", run.suite},
          {"token", run.token},
          {"results", run.results},
          {"passed", run.passed},
          {"failed", run.failed},
          {"retracted", run.retracted}};
}

}  // namespace vkvet
