#include "probe/stages/stages.hpp"
#include "probe/supervision/attempts.hpp"

namespace vkvet {

void tune_variants(DeviceProbe& probe) {
  const SuitePace& budget = probe.suite_budget();
  const double seconds = probe.request().tune_s.value_or(tuning_seconds(budget, probe.seconds_spent()));
  const TuningPlan plan = plan_tuning(probe.entry(), budget, seconds);
  probe.set_stage("tuning");
  for (const std::size_t index : plan.results) {
    Result result = probe.results()[index];
    if (probe.as_skipped(result)) {
      continue;
    }
    Job job = probe.job_for(result);
    job.budget_s.reset();
    job.tuning_s = plan.seconds_each;
    const Result tuned = probe.attempt(job);
    add_attempt(result, tuned);
    if (tuned.outcome == Outcome::kPass) {
      result.tuning = tuned.tuning;
      result.samples_us = tuned.samples_us;
      begin_rounds(result);
    }
    probe.settle(result, job);
  }
}

}  // namespace vkvet
