#pragma once

#include <span>

#include "base/json/json.hpp"
#include "db/runs/devices.hpp"
#include "db/store/history.hpp"
#include "quirks/model/run.hpp"

namespace vkvet {

// Throws InputError, which names the fault, for a run that no probe could have made.
void validate_run(const Run& run);

// The part of that which also holds for a run that is only read, such as a baseline.
void refuse_future_run(const Run& run);

// Validates and stores the run. False if it was there already, or was purged; throws Conflict if its id is another
// run's. `token` is the row of the token that uploaded it. Call refresh_policy() once the transaction is committed.
bool store_run(Connection& db, const Run& run, std::optional<std::int64_t> token = std::nullopt);

// Stores all of the runs or none, durably. Returns how many were new.
std::size_t store_runs(History& history, std::vector<Run>&& given, std::optional<std::int64_t> token = std::nullopt);
std::size_t store_runs(History& history, std::span<const Run> runs, std::optional<std::int64_t> token = std::nullopt);

struct RunSummary {
  std::int64_t row = 0;  // Rises in the order of arrival.
  std::string id;
  StoredDevice device;
  std::string started;
  std::string received;
  std::string suite;
  std::optional<std::string> token;  // The name of the one that uploaded it.
  std::int64_t results = 0;
  std::int64_t passed = 0;
  std::int64_t failed = 0;
  std::optional<std::string> retracted;  // Why.
};

// Both take an id, or a prefix that only one id has. They throw NotFound, or InputError if several have it.
RunSummary find_run(Connection& db, std::string_view id);
Run load_run(Connection& db, std::string_view id);

// By its whole id. False for a run that is not stored.
bool is_retracted(Connection& db, std::string_view id);

// By RunSummary::row.
Run load_run_row(Connection& db, std::int64_t row);

// An empty field matches every run.
struct RunFilter {
  std::string build;    // A StoredDevice's key.
  std::string model;    // A model_key().
  std::string lineage;  // A lineage_key().
  std::string driver;   // "radv".
  std::string version;  // "25.1.9".
  std::string suite;
  std::string token;  // Its name.
  bool with_retracted = false;
  std::string after;  // The id of the last run of the page before.
  std::int64_t limit = 100;
};

// Newest first.
std::vector<RunSummary> list_runs(Connection& db, const RunFilter& filter);

// Take runs out of policy and comparisons, and keep them on record. They return the ids of the runs that changed.
std::vector<std::string> retract_run(Connection& db, std::string_view id, std::string_view reason);
std::vector<std::string> retract_token_runs(Connection& db, std::string_view token, std::string_view reason);
std::vector<std::string> reinstate_run(Connection& db, std::string_view id);

void to_json(Json& json, const RunSummary& run);

}  // namespace vkvet
