#include "db/runs/builds.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/text/text.hpp"
#include "db/runs/runs.hpp"
#include "db/store/errors.hpp"
#include "quirks/compare/comparison.hpp"
#include "quirks/formats/run_json.hpp"

namespace vkvet {
namespace {

constexpr std::string_view kPointColumns =
    "d.key, d.version, r.id, r.started, x.position, x.outcome, x.median_us, x.low_us, x.high_us, x.shader";

std::vector<ResultPoint> read_points(Query rows) {
  std::vector<ResultPoint> points;
  while (rows.next()) {
    points.push_back({rows.text(0), rows.optional_text(1), rows.text(2), rows.text(3),
                      static_cast<std::size_t>(rows.integer(4)), rows.text(5), rows.real(6), rows.real(7), rows.real(8),
                      rows.text(9)});
  }
  return points;
}

}  // namespace

std::vector<Build> list_builds(Connection& db, const BuildFilter& filter) {
  std::string_view indexed = "1";
  if (!filter.key.empty()) {
    indexed = "key = ?1";
  } else if (!filter.lineage.empty()) {
    indexed = "line = ?3";
  } else if (!filter.model.empty()) {
    indexed = "model = ?2";
  }
  // Reported devices far outnumber measured ones, so a scan starts from the builds.
  const std::string sql = formatted(
      "SELECT * FROM (SELECT row, model, line, runs, first_run, last_run, min(name) OVER (PARTITION BY line) AS title, "
      "  row_number() OVER (PARTITION BY line ORDER BY version_order DESC, arrival DESC) AS age "
      "  FROM builds {} JOIN devices ON row = builds.device WHERE {} AND ?2 IN ('', model) AND ?3 IN ('', line) "
      "  AND ?4 IN ('', driver) AND ?5 IN ('', version) AND instr(lower(name), lower(?6))) "
      "WHERE age = 1 OR NOT ?7 ORDER BY title, line, age LIMIT ?8 OFFSET ?9",
      indexed == "1" ? "CROSS" : "INNER", indexed);
  std::vector<Build> builds;
  for (Query rows = db.query(sql, {filter.key, filter.model, filter.lineage, filter.driver, filter.version, filter.name,
                                   filter.newest, filter.limit, filter.offset});
       rows.next();) {
    builds.push_back(
        {load_device(db, rows.integer(0)), rows.text(1), rows.text(2), rows.integer(3), rows.text(4), rows.text(5)});
  }
  return builds;
}

std::optional<Build> probed_build(Connection& db, const std::string& key) {
  std::vector<Build> builds = key.empty() ? std::vector<Build>() : list_builds(db, {.key = key});
  return builds.empty() ? std::nullopt : std::optional(std::move(builds.front()));
}

Build find_build(Connection& db, std::string_view key) {
  auto build = probed_build(db, std::string(key));
  if (!build) {
    throw NotFound(formatted("no measured device has the key {:.80}", key));
  }
  return std::move(*build);
}

std::optional<Build> previous_build(Connection& db, const Build& build) {
  const std::vector<Build> lineage = list_builds(db, {.lineage = build.lineage});
  const auto self = std::ranges::find(lineage, build.row, &Build::row);
  return lineage.end() - self > 1 ? std::optional(*std::next(self)) : std::nullopt;
}

Run standing_results(Connection& db, const Build& build, const Run* at_hand) {
  std::map<std::int64_t, std::vector<std::size_t>> positions_by_run;
  for (Query rows = db.query("SELECT run, position FROM standing_results WHERE device = ?", {build.row});
       rows.next();) {
    positions_by_run[rows.integer(0)].push_back(static_cast<std::size_t>(rows.integer(1)));
  }
  if (positions_by_run.empty()) {
    const auto last = db.integer("SELECT max(row) FROM runs WHERE device = ? AND retracted IS NULL", {build.row});
    positions_by_run.try_emplace(last.value());
  }
  const auto row_at_hand =
      at_hand != nullptr ? db.integer("SELECT row FROM runs WHERE id = ?", {at_hand->id}) : std::nullopt;
  Run described;
  std::vector<Result> results;
  for (auto& [row, positions] : positions_by_run) {
    Run run = at_hand != nullptr && row == row_at_hand ? *at_hand : load_run_row(db, row);
    std::ranges::sort(positions);
    for (const std::size_t position : positions) {
      results.push_back(std::move(run.results.at(position)));
    }
    // Another engine's run lists no capabilities.
    if (!run.capabilities.limits.empty() || described.capabilities.limits.empty()) {
      described = std::move(run);
    }
  }
  described.results = std::move(results);
  return described;
}

std::vector<LineageChanges> list_lineage_changes(Connection& db, std::int64_t limit, std::int64_t offset) {
  std::vector<LineageChanges> lineages;
  for (Query rows = db.query("SELECT l.line, newest, previous, changes, last_run FROM lines l "
                             "CROSS JOIN builds ON device = newest ORDER BY changes ->> '$.broken.count' > 0 DESC, "
                             "changes ->> '$.slower.count' > 0 DESC, last_run DESC, l.line LIMIT ? OFFSET ?",
                             {limit, offset});
       rows.next();) {
    lineages.push_back({rows.text(0), load_device(db, rows.integer(1)),
                        rows.is_null(2) ? std::nullopt : std::optional(load_device(db, rows.integer(2))), rows.text(4),
                        rows.text(3)});
  }
  return lineages;
}

std::vector<ResultPoint> result_across_versions(Connection& db, std::string_view lineage, std::string_view result_id) {
  return read_points(db.query(
      formatted(
          "SELECT {} FROM builds b CROSS JOIN devices d ON d.row = b.device "
          "CROSS JOIN standing_results s ON s.device = b.device AND s.test = (SELECT row FROM tests WHERE name = ?2) "
          "CROSS JOIN results x USING (run, test, position) CROSS JOIN runs r ON r.row = s.run "
          "WHERE b.line = ?1 ORDER BY version_order, arrival",
          kPointColumns),
      {lineage, result_id}));
}

std::vector<ResultPoint> result_across_runs(Connection& db, const Build& build, std::string_view result_id,
                                            std::int64_t runs) {
  return read_points(
      db.query(formatted("SELECT {} FROM (SELECT * FROM runs WHERE device = ?1 AND retracted IS NULL "
                         "  ORDER BY started DESC, id DESC LIMIT ?3) r CROSS JOIN devices d ON d.row = r.device "
                         "CROSS JOIN results x ON x.run = r.row AND x.test = (SELECT row FROM tests WHERE name = ?2) "
                         "ORDER BY r.started DESC, r.id DESC",
                         kPointColumns),
               {build.row, result_id, runs}));
}

void to_json(Json& json, const Build& build) {
  json = {{"key", build.key},     {"model", build.model}, {"line", build.lineage},        {"device", build.device},
          {"setup", build.setup}, {"runs", build.runs},   {"first_run", build.first_run}, {"last_run", build.last_run}};
}

void to_json(Json& json, const ResultPoint& point) {
  json = {{"build", point.build},
          {"version", point.version},
          {"run", point.run},
          {"started", point.started},
          {"outcome", point.outcome},
          {"position", point.position},
          {"median_us", point.median_us},
          {"low_us", point.low_us},
          {"high_us", point.high_us},
          {"shader_hash", point.shader_hash}};
}

void to_json(Json& json, const LineageChanges& lineage) {
  const auto side = [](const StoredDevice& build) { return Json{{"key", build.key}, {"device", build.device}}; };
  json = {{"line", lineage.lineage},        {"setup", lineage.newest.setup},
          {"newest", side(lineage.newest)}, {"previous", lineage.previous ? side(*lineage.previous) : Json()},
          {"last_run", lineage.last_run},   {"changes", Json::parse(lineage.changes)}};
}

}  // namespace vkvet
