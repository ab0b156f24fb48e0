#include "quirks/model/timing.hpp"

#include <algorithm>

namespace vkvet {

Timing timing_of(const Result& result) {
  Timing timing{.rounds = result.rounds_us.size()};
  if (!result.rounds_us.empty()) {
    timing.fastest_round = std::ranges::min(result.rounds_us);
    timing.median_round = median(result.rounds_us);
    timing.slowest_round = std::ranges::max(result.rounds_us);
  }
  if (!result.samples_us.empty()) {
    timing.best_sample = std::ranges::min(result.samples_us);
  }
  return timing;
}

bool is_proven_slower(const Timing& slow, const Timing& fast, double noise) {
  if (std::min(slow.rounds, fast.rounds) < kLeastRounds) {
    return false;
  }
  // Three rounds a side fall apart by chance once in twenty, so the gap must also be wide for their own scatter.
  const double gap = slow.fastest_round / fast.slowest_round;
  const double scatter = std::max(slow.median_round / slow.fastest_round, fast.slowest_round / fast.median_round);
  // Other work on the machine only ever adds time: it moves a median far more than the best sample.
  const bool has_samples = slow.best_sample > 0 && fast.best_sample > 0;
  const bool best_agrees = !has_samples || slow.best_sample > kLeastRatio * fast.best_sample;
  return gap > std::max({kLeastRatio, scatter, noise}) && best_agrees;
}

}  // namespace vkvet
