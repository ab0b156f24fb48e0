#pragma once

// Keeps what is derived from the runs in step with them. For the run store alone.

#include "db/sql.hpp"
#include "quirks/run.hpp"

namespace vkvet {

// The standing results of the build that a run's own is compared with. They take long to read, so that is done before
// the write transaction, and they are used if they are still current then.
struct Counterpart {
  std::int64_t device_row = 0;
  std::optional<std::int64_t> generation;
  Run results;
};

Counterpart read_counterpart(Connection& db, const Run& run);

// Adds a new run's results, and folds them into its build. The cost is that of the run, whatever came before.
void derive_from_run(Connection& db, std::int64_t device_row, std::int64_t run_row, const Run& run,
                     const Counterpart& counterpart);

// Derives a build anew from those of its runs that count.
void rederive_build(Connection& db, std::int64_t device_row);

}  // namespace vkvet
