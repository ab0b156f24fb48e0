#include "compute/worker/step_down.hpp"

#include <limits>

#include "compute/kernels/common/tunings.hpp"

namespace vkvet {
namespace {

// A count rather than a time, so that a busy machine arrives at the same default.
constexpr std::size_t kMostSteps = 12;

std::uint64_t spills_of(const JobContext& context, const Tuning& tuning) {
  context.use_tuning(tuning);
  const Plan plan = context.variant->plan(tuning);
  context.pipelines->compile({&plan, 1}, *context.monitor);
  return total_of(context.pipelines->statistics(plan)).spills.value_or(0);
}

Tuning least_spilling_tuning(const JobContext& context) {
  Tuning least;
  std::uint64_t least_spills = std::numeric_limits<std::uint64_t>::max();
  for (const Tuning& tuning : likeliest_tunings(*context.variant, kMostSteps)) {
    if (const std::uint64_t spills = spills_of(context, tuning); spills < least_spills) {
      least = tuning;
      least_spills = spills;
    }
    if (least_spills == 0) {
      break;
    }
  }
  return least;
}

}  // namespace

Variant with_default_that_fits(const JobContext& context) {
  Variant variant = *context.variant;
  const bool has_own_tuning = tuning_or_first(variant, context.job->tuning) == context.job->tuning;
  if (!has_own_tuning && context.pipelines->may_report_spills()) {
    const auto chosen = std::ranges::find(variant.tunings, least_spilling_tuning(context));
    std::rotate(variant.tunings.begin(), chosen, chosen + 1);
  }
  return variant;
}

}  // namespace vkvet
