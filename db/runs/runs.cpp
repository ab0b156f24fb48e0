#include "db/runs/runs.hpp"

#include <set>

#include "base/core/codec.hpp"
#include "base/text/text.hpp"
#include "db/runs/derived.hpp"
#include "db/store/compress.hpp"
#include "db/store/errors.hpp"
#include "quirks/formats/run_json.hpp"
#include "quirks/model/fields.hpp"

namespace vkvet {
namespace {

constexpr std::string_view kSelectSummaries =
    "SELECT r.row, id, r.device, started, received, suite, (SELECT name FROM tokens WHERE row = token), results, "
    "passed, failed, retracted FROM runs r";

RunSummary read_summary(Connection& db, const Query& row) {
  return {.row = row.integer(0),
          .id = row.text(1),
          .device = load_device(db, row.integer(2)),
          .started = row.text(3),
          .received = row.text(4),
          .suite = row.text(5),
          .token = row.optional_text(6),
          .results = row.integer(7),
          .passed = row.integer(8),
          .failed = row.integer(9),
          .retracted = row.optional_text(10)};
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
        {&filter.lineage, " AND r.device IN (SELECT device FROM builds WHERE line = ?10)"},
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
                              filter.with_retracted, last.started, last.id, filter.lineage, filter.limit});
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
