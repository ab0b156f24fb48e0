#pragma once

// How a probe spends its time: a verdict on everything first, then tuning and timing rounds with what is left.

#include "probe/supervision/journal.hpp"

namespace vkvet {

struct SuitePace {
  double total_s = 0;       // What the whole probe should take. Tuning and rounds give way to it.
  double budget_s = 0;      // A result that is projected to take longer is skipped.
  double timing_s = 0;      // Spent on the samples of each result, in each round.
  double tune_s = 0;        // Spent on tuning, in all.
  double round_cost_s = 0;  // A result that took longer is not timed again.
  std::uint32_t uses = 1;
};

SuitePace pace_for(const ProbeRequest& request, bool software_device);

// Results by their index in the run, in that order.
struct TuningPlan {
  std::vector<std::size_t> results;
  double seconds_each = 0;
};

// The pace's time for tuning, less what the verdicts have overrun. A quarter of it always remains.
double tuning_seconds(const SuitePace& pace, double spent_s);

// The slowest cases' variants that can be tuned and might win.
TuningPlan plan_tuning(const JournalEntry& entry, const SuitePace& pace, double seconds);

struct RoundsPlan {
  std::vector<std::size_t> results;
  std::uint32_t rounds = 1;  // The first one included.
};

// As many cases as fit in `seconds`, the cheapest first, so that as many as possible can be compared.
RoundsPlan plan_rounds(const JournalEntry& entry, const SuitePace& pace, double seconds,
                       std::optional<std::uint32_t> asked);

}  // namespace vkvet
