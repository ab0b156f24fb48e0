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

RoundsPlan plan_next_rounds(const DeviceProbe& probe) {
  const SuiteBudget& budget = probe.suite_budget();
  const double spare_s = calibrates(probe) ? 0 : budget.total_s - probe.seconds_spent();
  const double seconds = std::max(spare_s, budget.least_rounds_s);
  return plan_rounds(probe.entry(), probe.cases_besides_calibration(), budget, seconds, probe.request().rounds);
}

void time_rounds(DeviceProbe& probe) {
  const RoundsPlan plan = plan_next_rounds(probe);
  std::vector<Result> timed;
  timed.reserve(plan.results.size());
  for (const std::size_t index : plan.results) {
    timed.push_back(probe.results()[index]);
  }
  for (std::uint32_t round = 2; round <= plan.rounds && !timed.empty(); ++round) {
    probe.set_stage(formatted("timing round {} of {}", round, plan.rounds));
    probe.close_worker();
    probe.compile_ahead(timed);  // The driver may have no cache to find them in.
    for (const std::size_t index : plan.results) {
      const Result& result = probe.results()[index];
      if (result.outcome == Outcome::kPass && result.rounds_us.size() < round && !probe.as_skipped(result)) {
        time_again(probe, result);
      }
    }
  }
}

}  // namespace vkvet
