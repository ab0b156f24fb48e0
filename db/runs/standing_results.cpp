#include "db/runs/standing_results.hpp"

#include <unordered_map>

#include "base/core/codec.hpp"
#include "quirks/evidence/fields.hpp"

namespace vkvet {
namespace {

ResultRecord read_record(const Query& row) {
  const auto number = [&](int column) { return static_cast<std::uint64_t>(row.integer(column)); };
  ResultRecord record;
  if (!row.is_null(0)) {
    record.measurement = {.passed = row.integer(2) != 0,
                          .origin = {.tool = number(3), .when = number(4), .shader = number(5)},
                          .place = {row.text(0), static_cast<std::uint32_t>(row.integer(1))}};
  }
  if (!row.is_null(6)) {
    record.failures = decode<std::vector<Failure>>(row.blob(6));
  }
  return record;
}

ResultRecord load_record(Connection& db, std::int64_t device_row, std::int64_t test) {
  Query row = db.query(
      "SELECT (SELECT id FROM runs WHERE row = measured_run), measured_position, passed, tool, started, shader, "
      "failures "
      "FROM standing_results WHERE device = ? AND test = ?",
      {device_row, test});
  return row.next() ? read_record(row) : ResultRecord();
}

// The rows of runs, by their ids.
class RunRows {
 public:
  RunRows(Connection& db, const std::string& known_id, std::int64_t known_row)
      : db_(&db), rows_{{known_id, known_row}} {}

  std::int64_t of(const ResultPlace& place) {
    const auto [entry, is_new] = rows_.try_emplace(place.run_id);
    if (is_new) {
      entry->second = db_->integer("SELECT row FROM runs WHERE id = ?", {place.run_id}).value();
    }
    return entry->second;
  }

 private:
  Connection* db_;
  std::unordered_map<std::string, std::int64_t> rows_;
};

void save_record(Connection& db, std::int64_t device_row, std::int64_t test, const ResultRecord& record,
                 RunRows& run_rows) {
  const ResultPlace standing = record.standing().value();
  const ResultRecord::Measurement none;
  const ResultRecord::Measurement& measured = record.measurement ? *record.measurement : none;
  const auto measured_run = record.measurement ? std::optional(run_rows.of(measured.place)) : std::nullopt;
  const std::string failures = record.failures.empty() ? "" : encode(record.failures);
  db.execute("REPLACE INTO standing_results VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
             {device_row, test, run_rows.of(standing), standing.position, measured_run, measured.place.position,
              measured.passed, measured.origin.tool, measured.origin.when, measured.origin.shader,
              failures.empty() ? std::nullopt : std::optional(Blob{failures})});
}

}  // namespace

void update_standing_results(Connection& db, std::int64_t device_row, std::int64_t run_row, const Run& run,
                             std::span<const std::int64_t> tests) {
  const Origin of_run = origin_of(run);
  RunRows run_rows(db, run.id, run_row);
  for (std::size_t position = 0; position < tests.size(); ++position) {
    ResultRecord record = load_record(db, device_row, tests[position]);
    if (record.add(run, of_run, position)) {
      save_record(db, device_row, tests[position], record, run_rows);
    }
  }
}

}  // namespace vkvet
