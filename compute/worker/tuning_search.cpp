#include "compute/worker/tuning_search.hpp"

#include "compute/kernels/common/host.hpp"

namespace vkvet {
namespace {

// A tuning replaces the default only by more than the noise of so short a timing.
constexpr double kWorthwhileGain = 0.99;

// Empty if it does not fit in the device's memory or in the job's budget.
std::optional<double> time_plan(const JobContext& context, const Plan& plan) try {
  JobMonitor& monitor = *context.monitor;
  const std::vector<BufferView> views = context.tensors->provide(plan, {context.job->seed}, monitor);
  Schedule steps = context.pipelines->schedule(plan, views);
  steps.run_carefully(monitor);
  context.canary->raise_clocks(steps, monitor);
  return median(steps.time(kSearchTimingSeconds, monitor));
} catch (const JobEnded& end) {
  if (is_failure(end.outcome)) {
    throw;
  }
  return std::nullopt;
}

// Compiles them all at once. If the driver refuses one, they are compiled in turn, so that the failure names it.
void compile_together(const JobContext& context, std::span<const Tuning> tunings, std::span<const Plan> plans) try {
  context.monitor->announce_tunings(tunings);
  context.pipelines->compile(plans, *context.monitor);
} catch (const JobEnded&) {
  for (std::size_t i = 0; i < plans.size(); ++i) {
    context.use_tuning(tunings[i]);
    context.pipelines->compile(plans.subspan(i, 1), *context.monitor);
  }
  throw;
}

}  // namespace

Tuning search_tunings(const JobContext& context, double seconds_to_beat) {
  const std::span<const Tuning> candidates = std::span(context.variant->tunings).subspan(1);
  const double allowed_s = context.job->tuning_s;
  const Tuning checked = context.result->tuning;
  Tuning best = checked;
  seconds_to_beat *= kWorthwhileGain;
  const Stopwatch searching;
  const auto has_time = [&] { return searching.seconds() + 2 * seconds_to_beat < allowed_s; };
  for (const auto [first, count] : runs_of(candidates.size(), host_threads())) {
    if (!has_time()) {
      break;
    }
    const std::span<const Tuning> batch = candidates.subspan(first, count);
    std::vector<Plan> plans;
    std::ranges::transform(batch, std::back_inserter(plans), context.variant->plan);
    compile_together(context, batch, plans);
    // Even if compiling them used up the time, they get a quarter of it to run.
    const Stopwatch timing;
    for (std::size_t i = 0; i < count && (has_time() || timing.seconds() < allowed_s / 4); ++i) {
      context.use_tuning(batch[i]);
      if (const auto seconds = time_plan(context, plans[i]); seconds && *seconds < seconds_to_beat) {
        seconds_to_beat = *seconds;
        best = batch[i];
      }
    }
  }
  context.use_tuning(checked);
  return best;
}

}  // namespace vkvet
