#pragma once

// Keeps what is derived from the runs in step with them. For the run store alone.

#include "db/sql.hpp"
#include "quirks/run.hpp"

namespace vkvet {

// Adds a new run's results, and folds them into its build. The cost is that of the run, whatever came before.
void derive_from_run(Connection& db, std::int64_t device_row, std::int64_t run_row, const Run& run);

// Derives a build anew from those of its runs that count.
void rederive_build(Connection& db, std::int64_t device_row);

}  // namespace vkvet
