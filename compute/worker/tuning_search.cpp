#include "compute/worker/tuning_search.hpp"

#include "compute/kernels/common/host.hpp"
#include "compute/kernels/common/tunings.hpp"
#include "compute/worker/shortlist.hpp"

namespace vkvet {
namespace {

// A tuning that took this many times as long as the best is not worth trying with other splits.
constexpr double kCloseRatio = 1.5;
constexpr std::size_t kMostResplit = 8;

// If the compiler fails on one of them, they are compiled in turn, so that the failure names it.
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

PassedTunings::Key PassedTunings::key_of(const Result& result, const Tuning& tuning, const Plan& plan) {
  Key key{.family = result.family, .variant = result.variant, .tuning = tuning};
  std::ranges::transform(plan.dispatches, std::back_inserter(key.programs), &Dispatch::program);
  key.programs.erase(std::ranges::unique(key.programs).begin(), key.programs.end());
  return key;
}

void PassedTunings::add(const Result& result, const Tuning& tuning, const Plan& plan) {
  passed_.insert(key_of(result, tuning, plan));
}

bool PassedTunings::contains(const Result& result, const Tuning& tuning, const Plan& plan) const {
  return passed_.contains(key_of(result, tuning, plan));
}

// A search of a few tunings is bounded by their number, and must not come to less for a slow compiler.
double TuningSearch::seconds_spent() const {
  const JobMonitor& monitor = *context_.monitor;
  return monitor.seconds() - (context_.job->most_tunings != 0 ? monitor.compile_seconds() : 0);
}

void TuningSearch::time_one(const Tuning& tuning, const Plan& plan) try {
  JobMonitor& monitor = *context_.monitor;
  context_.use_tuning(tuning);
  Schedule steps = context_.pipelines->schedule(plan, context_.tensors->provide(plan, {context_.job->seed}, monitor));
  steps.run_carefully(monitor);
  monitor.lift_budget();
  context_.canary->raise_clocks(steps, monitor);
  if (timed_.empty()) {
    ends_at_s_ = seconds_spent() + context_.job->tuning_s;
  }
  // A third of the winner's timing is enough to rank them.
  const double seconds = median(steps.time(context_.job->timing_s / 3, monitor));
  timed_.insert(std::ranges::upper_bound(timed_, seconds, {}, &Timed::seconds), {tuning, seconds});
  monitor.set_fastest_run(timed_.front().seconds);
} catch (const JobEnded& end) {
  // One that does not fit in memory is passed over, unless it is the default.
  if (is_failure(end.outcome) || timed_.empty()) {
    throw;
  }
}

void TuningSearch::time_all(std::span<const Tuning> tunings) {
  for (const auto [first, count] : runs_of(tunings.size(), host_threads())) {
    if (!timed_.empty() && !has_time()) {
      return;
    }
    const std::span<const Tuning> batch = tunings.subspan(first, count);
    std::vector<Plan> plans;
    std::ranges::transform(batch, std::back_inserter(plans), context_.variant->plan);
    compile_together(context_, batch, plans);
    // Even if compiling them used up the time, they get a quarter of it to run.
    const Stopwatch timing;
    const auto may_go_on = [&] { return has_time() || timing.seconds() < context_.job->tuning_s / 4; };
    for (std::size_t i = 0; i < count && (timed_.empty() || may_go_on()); ++i) {
      time_one(batch[i], plans[i]);
    }
  }
}

std::vector<Tuning> TuningSearch::other_splits_of_the_best() const {
  std::vector<Tuning> others;
  for (const Timed& timed : std::span(timed_).first(std::min(timed_.size(), kMostResplit))) {
    if (timed.seconds <= kCloseRatio * timed_.front().seconds) {
      std::ranges::move(with_other_splits(*context_.variant, timed.tuning), std::back_inserter(others));
    }
  }
  return others;
}

Tuning TuningSearch::find_fastest() {
  const std::uint32_t most = context_.job->most_tunings;
  time_all(likeliest_tunings(*context_.variant, most));
  // A short search leaves the splits to the cost model.
  if (most == 0) {
    time_all(other_splits_of_the_best());
  }
  return timed_.front().tuning;
}

bool TuningSearch::was_thorough() const {
  constexpr std::size_t kEnough = 4;
  return timed_.size() >= std::min(kEnough, likeliest_tunings(*context_.variant, kEnough).size());
}

bool TuningSearch::has_passed(const Tuning& tuning) try {
  const Plan plan = context_.variant->plan(tuning);
  if (passed_->contains(*context_.result, tuning, plan)) {
    return true;
  }
  if (!has_time()) {
    return false;
  }
  context_.use_tuning(tuning);
  check_(plan);
  passed_->add(*context_.result, tuning, plan);
  return true;
} catch (const JobEnded& end) {
  if (is_failure(end.outcome)) {
    throw;
  }
  return false;
}

// Those that are not hopeless, each tile once, with the other splits that it would be checked with.
std::vector<TuningTrial> TuningSearch::unchecked_trials() const {
  std::vector<TuningTrial> trials;
  for (const auto& [tuning, seconds] : timed_) {
    const auto is_same_tile = [&](const TuningTrial& trial) { return differ_only_in_splits(trial.tuning, tuning); };
    if (seconds > CostModel::kHopelessRatio * timed_.front().seconds || std::ranges::any_of(trials, is_same_tile)) {
      continue;
    }
    TuningTrial& trial = trials.emplace_back(
        TuningTrial{.tuning = tuning, .tiling = context_.variant->plan(tuning).tiling, .median_us = seconds * 1e6});
    if (context_.job->most_trials == 1) {
      break;
    }
    for (const Tuning& other : with_other_splits(*context_.variant, tuning)) {
      trial.other_splits.push_back(other.at(kSplits));
    }
  }
  return trials;
}

// The time may run out, so every trial's most useful splits are checked before the next of any.
void TuningSearch::keep_splits_that_pass(std::span<TuningTrial> trials) {
  constexpr std::uint32_t kLeftOut = 0;
  for (std::size_t rank = 0; rank < TuningTrial::kMostSplits; ++rank) {
    for (TuningTrial& trial : trials) {
      if (rank < trial.other_splits.size()) {
        Tuning other = trial.tuning;
        other[kSplits] = trial.other_splits[rank];
        trial.other_splits[rank] = has_passed(other) ? other[kSplits] : kLeftOut;
      }
    }
  }
  for (TuningTrial& trial : trials) {
    std::erase(trial.other_splits, kLeftOut);
  }
}

std::vector<TuningTrial> TuningSearch::checked_trials(const DeviceCosts& device) {
  ends_at_s_ = seconds_spent() + context_.job->tuning_s;  // Checking has as long again as timing had.
  std::vector<TuningTrial> trials =
      shortlist_of(unchecked_trials(), *context_.result->shape, device, context_.job->most_trials);
  std::erase_if(trials, [&](const TuningTrial& trial) { return !has_passed(trial.tuning); });
  keep_splits_that_pass(trials);
  context_.use_tuning(timed_.front().tuning);
  return trials;
}

}  // namespace vkvet
