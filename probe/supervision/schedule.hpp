#pragma once

// How a probe spends its time: a verdict on everything first, then timing rounds, then calibrating picks.

#include <set>

#include "probe/supervision/journal.hpp"

namespace vkvet {

// How many tunings a calibration job may time, and how many of those it may keep for picks.
struct SearchWidth {
  std::uint32_t tunings = 1;
  std::uint32_t trials = 1;
};

struct CalibrationBudget {
  double ends_by_s = 0;  // Counted from the start of the probe.
  double least_s = 0;    // What the common families may take, however late the verdicts end.
  double result_s = 0;   // A result that is projected to take longer is skipped.
  double timing_s = 0;   // Spent on the samples of each result.
  double search_s = 0;   // Spent on timing each result's tunings, and as much again on checking them.
  SearchWidth race;
  SearchWidth contender;
};

struct SuiteBudget {
  double total_s = 0;         // What the probe should take if it does not calibrate. Rounds give way to it.
  double result_s = 0;        // A result that is projected to take longer is skipped.
  double timing_s = 0;        // Spent on the samples of each result, in each round.
  double least_rounds_s = 0;  // What the rounds get however late they start.
  double round_cost_s = 0;    // A result that took longer is not timed again.
  std::uint32_t uses = 1;
  CalibrationBudget calibration;
};

SuiteBudget budget_for(const ProbeRequest& request, bool software_device);

// How long after its start, at `spent_s`, calibration may still work on grids of this priority.
double calibration_seconds(const SuiteBudget& budget, double spent_s, CalibrationGrid::Priority priority);

// Results by their index in the run, in that order.
struct TuningPlan {
  std::vector<std::size_t> results;
  double seconds_each = 0;
};

// For --tune on chosen cases: the slowest cases' variants that can be tuned and might win.
TuningPlan plan_tuning(const JournalEntry& entry, double seconds);

struct RoundsPlan {
  std::vector<std::size_t> results;
  std::uint32_t rounds = 1;  // The first one included.
};

// As many of these cases as fit in `seconds`. Some large ones come first, since only they can show a feature to be
// slow. Then come the cheapest, so that as many as possible can be compared.
RoundsPlan plan_rounds(const JournalEntry& entry, const std::set<std::string>& cases, const SuiteBudget& budget,
                       double seconds, std::optional<std::uint32_t> asked);

}  // namespace vkvet
