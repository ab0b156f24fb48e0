// Puts runs into the history.

#include <algorithm>

#include "base/core/codec.hpp"
#include "base/text/text.hpp"
#include "db/reports/capabilities.hpp"
#include "db/runs/derived.hpp"
#include "db/runs/purge.hpp"
#include "db/runs/runs.hpp"
#include "db/store/compress.hpp"
#include "db/store/errors.hpp"
#include "quirks/formats/run_json.hpp"
#include "quirks/model/fields.hpp"
#include "quirks/model/privacy.hpp"

namespace vkvet {
namespace {

// A valid run as it is kept, and the bytes that are written for it.
struct EncodedRun {
  Run run;
  std::string body;
};

EncodedRun encode_run(Run run) {
  scrub(run);
  validate_run(run);
  std::string body = compress(encode(run));
  return {.run = std::move(run), .body = std::move(body)};
}

// A run that has been through JSON may differ from itself in bytes that were not UTF-8, and one that an earlier version
// stored in what is scrubbed.
bool has_same_content(Connection& db, std::int64_t row, const EncodedRun& given) {
  if (db.integer("SELECT 1 FROM run_bodies WHERE run = ? AND body = ?", {row, Blob{given.body}})) {
    return true;
  }
  Run stored = load_run_row(db, row);
  scrub(stored);
  return stored == given.run || dump_json(stored) == dump_json(given.run);
}

// Whether it is stored, or was purged. Throws Conflict if its id is another run's.
bool is_known(Connection& db, const EncodedRun& given) {
  const auto row = db.integer("SELECT row FROM runs WHERE id = ?", {given.run.id});
  if (row && !has_same_content(db, *row, given)) {
    throw Conflict(formatted("run {} is already stored with different content: runs never change", given.run.id));
  }
  return row || is_purged(db, given.run.id);
}

void insert_run(Connection& db, const EncodedRun& given, std::optional<std::int64_t> token,
                const PreparedRun& prepared) {
  const Run& run = given.run;
  const std::int64_t device = measured_device_row(db, run.device, run.setup);
  const auto passed = std::ranges::count(run.results, Outcome::kPass, &Result::outcome);
  const auto failed = std::ranges::count_if(run.results, is_failure, &Result::outcome);
  const std::int64_t row = *db.integer(
      "INSERT INTO runs (id, device, model, started, received, suite, token, results, passed, failed) "
      "SELECT ?1, row, model, ?3, strftime('%FT%TZ'), ?4, ?5, ?6, ?7, ?8 FROM devices WHERE row = ?2 RETURNING row",
      {run.id, device, run.started, run.suite, token, run.results.size(), passed, failed});
  db.execute("INSERT INTO run_bodies VALUES (?, ?)", {row, Blob{given.body}});
  derive_from_run(db, device, row, run, prepared);
  if (run.setup.empty()) {
    store_probed_capabilities(db, device, run.capabilities);
  }
}

// What can be done for the first new run before the write transaction, which other writers wait for.
struct FirstNewRun {
  std::size_t index = 0;
  PreparedRun prepared;
  std::int64_t purges = 0;  // After another, the rows that `prepared` names may be gone.
};

std::optional<FirstNewRun> prepare_first_new(Connection& db, std::span<const EncodedRun> runs) {
  for (std::size_t index = 0; index < runs.size(); ++index) {
    if (!is_known(db, runs[index])) {
      return FirstNewRun{.index = index, .prepared = prepare_run(db, runs[index].run), .purges = count_purges(db)};
    }
  }
  return std::nullopt;
}

}  // namespace

bool store_run(Connection& db, const Run& run, std::optional<std::int64_t> token) {
  const EncodedRun encoded = encode_run(run);
  if (is_known(db, encoded)) {
    return false;
  }
  insert_run(db, encoded, token, prepare_run(db, encoded.run));
  return true;
}

std::size_t store_runs(History& history, std::span<const Run> runs, std::optional<std::int64_t> token) {
  return store_runs(history, std::vector(runs.begin(), runs.end()), token);
}

std::size_t store_runs(History& history, std::vector<Run>&& given, std::optional<std::int64_t> token) {
  std::vector<Run> taken = std::move(given);
  std::vector<EncodedRun> runs;
  runs.reserve(taken.size());
  for (Run& run : taken) {
    runs.push_back(encode_run(std::move(run)));
  }
  const std::optional<FirstNewRun> first = prepare_first_new(history.read(), runs);
  if (!first) {
    return 0;
  }
  Transaction db = history.write();
  std::size_t added = 0;
  for (std::size_t index = first->index; index < runs.size(); ++index) {
    if (is_known(db, runs[index])) {
      continue;
    }
    if (index == first->index && count_purges(db) == first->purges) {
      insert_run(db, runs[index], token, first->prepared);
    } else {
      insert_run(db, runs[index], token, prepare_run(db, runs[index].run));
    }
    ++added;
  }
  db.commit();
  return added;
}

}  // namespace vkvet
