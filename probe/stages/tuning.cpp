#include "probe/stages/stages.hpp"
#include "probe/supervision/attempts.hpp"

namespace vkvet {
namespace {

// Enough to tell a poor default from a slow feature.
constexpr std::uint32_t kTuningsOfALoser = 5;
constexpr double kSecondsForALoser = 1;

// `most_tunings` is as in Job.
void tune_all(DeviceProbe& probe, const TuningPlan& plan, std::uint32_t most_tunings) {
  for (const std::size_t index : plan.results) {
    const Result& result = probe.results()[index];
    if (!probe.as_skipped(result)) {
      Job job = probe.job_for(result);
      job.budget_s.reset();
      job.tuning_s = plan.seconds_each;
      job.most_tunings = most_tunings;
      tune_result(probe, result, job);
    }
  }
}

}  // namespace

void tune_result(DeviceProbe& probe, Result result, const Job& job) {
  const Result tuned = probe.attempt(job);
  add_attempt(result, tuned);
  if (tuned.outcome == Outcome::kPass) {
    result.tuning = tuned.tuning;
    result.statistics = tuned.statistics;
    result.trials = tuned.trials;
    result.samples_us = tuned.samples_us;
    begin_rounds(result);
  }
  probe.settle(result, job);
}

void tune_variants(DeviceProbe& probe) {
  const ProbeRequest& request = probe.request();
  if (request.tune_s == 0.0 || !request.tuning.empty()) {
    return;
  }
  probe.set_stage("tuning");
  if (request.tune_s && !calibrates(probe)) {
    tune_all(probe, plan_tuning(probe.entry(), *request.tune_s), 0);
  }
  // Only a result that has rounds can be called slow.
  const RoundsPlan rounds = plan_next_rounds(probe);
  std::set<std::string> cases;
  for (const std::size_t index : rounds.rounds > 1 ? std::span(rounds.results) : std::span<const std::size_t>()) {
    cases.insert(probe.results()[index].case_id);
  }
  tune_all(probe, {untuned_losers(probe.results(), cases), kSecondsForALoser}, kTuningsOfALoser);
}

}  // namespace vkvet
