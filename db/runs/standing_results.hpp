#pragma once

// Keeps the table `standing_results`. What stands is decided by ResultRecord, and never in SQL.

#include <span>

#include "db/store/sql.hpp"
#include "quirks/model/run.hpp"

namespace vkvet {

// Adds a run that arrived after all others of its device. `tests` has the row in `tests` of each of its results.
void update_standing_results(Connection& db, std::int64_t device_row, std::int64_t run_row, const Run& run,
                             std::span<const std::int64_t> tests);

}  // namespace vkvet
