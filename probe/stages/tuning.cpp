#include "probe/planning/slowness.hpp"
#include "probe/stages/stages.hpp"
#include "probe/supervision/attempts.hpp"

namespace vkvet {
namespace {

// Enough to tell a poor default from a slow feature. The count ends such a search, unless a device is very slow.
constexpr std::uint32_t kTuningsToJudgeSpeed = 5;
constexpr double kSecondsToJudgeSpeed = 20;

// `most_tunings` is as in Job.
void search(DeviceProbe& probe, const Result& result, double seconds, std::uint32_t most_tunings) {
  if (!probe.as_skipped(result)) {
    Job job = probe.job_for(result);
    job.budget_s.reset();
    job.tuning_s = seconds;
    job.most_tunings = most_tunings;
    tune_result(probe, result, job);
  }
}

// One that has had its rounds was dealt with before the probe was resumed.
void tune_to_judge_speed(DeviceProbe& probe, const Result& result) {
  if (result.median_us() && !result.tuning.empty() && !result.tuned && result.rounds_us.size() <= 1) {
    search(probe, result, kSecondsToJudgeSpeed, kTuningsToJudgeSpeed);
  }
}

void tune_cases_of_rules(DeviceProbe& probe) {
  for (const Result& result : std::vector(probe.results())) {
    if (probe.settings().cases_of_slowness_rules.contains(result.case_id)) {
      tune_to_judge_speed(probe, result);
    }
  }
}

// Only a case that has rounds can make a feature slow, and one win anywhere acquits it.
void tune_losing_features(DeviceProbe& probe) {
  const RoundsPlan rounds = plan_next_rounds(probe);
  std::set<std::string> cases;
  for (const std::size_t index : rounds.rounds > 1 ? std::span(rounds.results) : std::span<const std::size_t>()) {
    cases.insert(probe.results()[index].case_id);
  }
  for (const std::string& feature : losing_features(probe.results())) {
    for (const std::size_t index : results_to_defend(feature, probe.results(), cases)) {
      if (!losing_features(probe.results()).contains(feature)) {
        break;
      }
      tune_to_judge_speed(probe, probe.results()[index]);
    }
  }
}

}  // namespace

void tune_result(DeviceProbe& probe, Result result, const Job& job) {
  const Result tuned = probe.attempt(job);
  add_attempt(result, tuned);
  if (tuned.outcome == Outcome::kPass) {
    result.tuning = tuned.tuning;
    result.tuned = result.tuned || tuned.tuned;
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
    const TuningPlan plan = plan_tuning(probe.entry(), *request.tune_s);
    for (const std::size_t index : plan.results) {
      search(probe, probe.results()[index], plan.seconds_each, 0);
    }
  }
  tune_cases_of_rules(probe);
  tune_losing_features(probe);
}

}  // namespace vkvet
