#include <algorithm>

#include "base/text/text.hpp"
#include "probe/stages/stages.hpp"
#include "probe/supervision/attempts.hpp"

namespace vkvet {
namespace {

void time_again(DeviceProbe& probe, Result result) {
  Job job = probe.job_for(result);
  job.budget_s.reset();
  job.tuning = result.tuning;
  job.uses = 1;
  add_attempt(result, probe.attempt(job));
  probe.settle(result, job);
}

}  // namespace

void time_rounds(DeviceProbe& probe) {
  const SuitePace& budget = probe.suite_budget();
  // However slow the verdicts were, the cheapest cases get their rounds.
  const double seconds = std::max(budget.total_s - probe.seconds_spent(), budget.total_s / 10);
  const RoundsPlan plan = plan_rounds(probe.entry(), budget, seconds, probe.request().rounds);
  for (std::uint32_t round = 2; round <= plan.rounds && !plan.results.empty(); ++round) {
    probe.set_stage(formatted("timing round {} of {}", round, plan.rounds));
    probe.close_worker();
    for (const std::size_t index : plan.results) {
      const Result& result = probe.results()[index];
      if (result.outcome == Outcome::kPass && result.rounds_us.size() < round && !probe.as_skipped(result)) {
        time_again(probe, result);
      }
    }
  }
}

}  // namespace vkvet
