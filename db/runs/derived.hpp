#pragma once

// Keeps what is derived from the runs in step with them. For the run store alone.

#include "db/store/sql.hpp"
#include "quirks/evidence/evidence.hpp"

namespace vkvet {

// What can be worked out for a run before the write transaction, which other writers wait for.
struct PreparedRun {
  Evidence summary;
  std::vector<std::optional<std::int64_t>> tests;  // The row of each result's test, if it has one yet.
  // The standing results of the build that the run's own is compared with. They are used if they are still current.
  std::int64_t other_row = 0;
  std::optional<std::int64_t> other_generation;
  Run other;
};

PreparedRun prepare_run(Connection& db, const Run& run);

// Adds a new run's results, and folds them into its build. The cost is that of the run, whatever came before.
void derive_from_run(Connection& db, std::int64_t device_row, std::int64_t run_row, const Run& run,
                     const PreparedRun& prepared);

// Derives a build anew from those of its runs that count.
void rederive_build(Connection& db, std::int64_t device_row);

}  // namespace vkvet
