#include "compute/worker/executor.hpp"

#include "compute/kernels/common/host.hpp"

namespace vkvet {
namespace {

// Long enough to rank tunings, which are timed again if they win.
constexpr double kSearchTimingSeconds = 0.004;
// A tuning replaces the default only by more than the noise of so short a timing.
constexpr double kWorthwhileGain = 0.99;

void fail_on(std::optional<Mismatch> mismatch, Result& result) {
  if (!mismatch) {
    return;
  }
  result.mismatch = std::move(mismatch);
  const auto& [kind, index, expected, actual] = *result.mismatch;
  if (kind == "guard") {
    throw JobEnded(Outcome::kWrong, formatted("wrote outside the output, at element {}", index));
  }
  throw JobEnded(Outcome::kWrong, kind == "unwritten"
                                      ? formatted("element {} was never written", index)
                                      : formatted("element {} is {}, and should be {}", index, actual, expected));
}

// The sizes that a pass has verified.
void add_findings(const Plan& plan, Result& result) {
  const auto raise = [&](const char* name, std::uint64_t bytes) {
    result.findings[name] = std::max(result.findings[name], bytes);
  };
  for (const Dispatch& dispatch : plan.dispatches) {
    for (const std::size_t index : dispatch.slices) {
      if (!plan.slices[index].is_guarded()) {
        continue;  // Only its kernel knows how much of it was used.
      }
      raise("buffer_bytes", plan.slices[index].buffer_bytes());
      if (!dispatch.program.by_address) {
        raise("binding_bytes", plan.slices[index].bytes());
      }
    }
  }
}

}  // namespace

class Executor::Survey : public Instruments {
 public:
  Survey(Executor& executor, const Work& work, const Schedule& own) : executor_(&executor), work_(work), own_(&own) {}

  double time(const Plan& plan) override {
    return std::ranges::min(executor_->verify(work_, plan).time(kSearchTimingSeconds, *work_.pace));
  }

  Clocks clocks(double seconds) override { return own_->clocks(seconds, *work_.pace); }

  std::optional<MemorySpeed> memory_speed(std::uint32_t type, std::uint64_t bytes) override {
    work_.pace->heartbeat();
    return executor_->gpu_->memory_speed(type, bytes);
  }

 private:
  Executor* executor_;
  Work work_;
  const Schedule* own_;
};

Executor::Executor(const Gpu& gpu, Capabilities capabilities, Announce announce, Tamper tamper)
    : gpu_(&gpu),
      capabilities_(std::move(capabilities)),
      announce_(std::move(announce)),
      tamper_(std::move(tamper)),
      pipelines_(gpu, *capabilities_.limit("maxStorageBufferRange")),
      canary_(gpu, pipelines_) {}

void Executor::open(const std::string& case_id) {
  if (!case_ || case_->id() != case_id) {
    tensors_.reset();
    case_.emplace(case_id);
    tensors_.emplace(*gpu_, case_->problem());
  }
}

Result Executor::run(const Job& job) {
  Pace pace(announce_, job.budget_s);
  pace.heartbeat();
  open(job.case_id);
  const Variant variant = case_->variant(job.variant, capabilities_, job.beyond_limits);
  Result result = case_->planned_result(variant);
  if (result.outcome == Outcome::kUnsupported) {
    return result;
  }
  std::optional<JobEnded> ended;
  try {
    if (!job.compile_ahead.empty()) {
      compile_ahead(job, pace);
      return result;
    }
    attempt({&job, &variant, &pace, &result});
  } catch (const JobEnded& end) {
    ended = end;
  } catch (const std::bad_alloc&) {
    ended.emplace(Outcome::kOutOfMemory, "the host ran out of memory");
  } catch (const std::system_error& error) {
    ended = gpu_->diagnose(error);
    if (!ended) {
      throw;
    }
  }
  result.compile_ms = pace.compile_seconds() * 1e3;
  result.outcome = ended ? ended->outcome : Outcome::kPass;
  result.failures = is_failure(result.outcome) ? 1 : 0;
  if (ended) {
    result.detail = ended->what();
    result.samples_us.clear();
    result.findings.clear();
  }
  if (result.outcome == Outcome::kWrong || result.outcome == Outcome::kOutOfMemory) {
    tensors_.emplace(*gpu_, case_->problem());  // A wild write may have hit an input, and memory may be needed.
  }
  if (result.outcome == Outcome::kWrong && !canary_.lives(job.seed + 1, pace)) {
    result.outcome = Outcome::kDeviceLost;
    result.detail =
        formatted("silent loss: after a wrong result ({}), the simplest dispatch failed too", result.detail);
  }
  return result;
}

void Executor::compile_ahead(const Job& job, Pace& pace) {
  std::vector<Plan> plans(job.compile_ahead.size());
  parallel_for(plans.size(), [&](std::size_t i) {
    const auto parts = split(job.compile_ahead[i], '@');
    const Case parsed(parts.at(0));
    if (const Variant variant = parsed.variant(parts.at(1), capabilities_, job.beyond_limits);
        variant.unsupported.empty()) {
      plans[i] = variant.plan(variant.tunings.front());
    }
  });
  pipelines_.compile(plans, pace);
}

void Executor::attempt(const Work& work) {
  const auto& [job, variant, pace, result] = work;
  const auto check_and_time = [&](const Tuning& tuning) {
    result->tuning = tuning;
    const Plan plan = variant->plan(tuning);
    const Schedule calibrated = verify(work, plan);
    result->verdict_ms = result->verdict_ms.value_or(pace->seconds() * 1e3);
    pace->lift_budget();
    add_findings(plan, *result);
    if (variant->survey) {
      Survey survey(*this, work, calibrated);
      variant->survey(survey, *result);
    }
    if (job->timing_s > 0) {
      measure(work, plan, calibrated);
    }
  };
  check_and_time(variant->tuning_or_first(job->tuning));
  if (job->tuning_s > 0 && job->tuning.empty() && !result->samples_us.empty()) {
    if (const Tuning best = search(work, median(result->samples_us) * 1e-6); best != result->tuning) {
      check_and_time(best);
    }
  }
}

Schedule Executor::verify(const Work& work, const Plan& plan) {
  Pace& pace = *work.pace;
  const Data data{work.job->seed, work.variant->checked_on};
  pipelines_.compile({&plan, 1}, pace);
  const std::vector<BufferView> views = tensors_->provide(plan, data, pace);
  Schedule steps = pipelines_.schedule(plan, views);
  for (std::uint32_t use = 0; use < std::max(work.job->uses, 1U); ++use) {
    tensors_->poison(plan, views, pace);
    if (use == 0) {
      steps.run_carefully(pace);
      pace.lift_budget();
    } else {
      steps.time(0, pace);
    }
    for (std::size_t i = 0; tamper_ && i < views.size(); ++i) {
      if (plan.slices[i].of == Slice::Of::kOutput) {
        tamper_(plan.slices[i], views[i]);
      }
    }
    const auto check = case_->problem().check(data, *work.variant);
    fail_on(tensors_->inspect(plan, views, *check, pace), *work.result);
    check->annotate(*work.result);
  }
  return steps;
}

void Executor::measure(const Work& work, const Plan& plan, const Schedule& calibrated) {
  const Data data{work.job->seed, Data::Kind::kReal};
  const bool other_inputs = work.variant->checked_on != data.kind;
  const std::vector<BufferView> views = tensors_->provide(plan, data, *work.pace);
  Schedule steps = pipelines_.schedule(plan, views);
  steps.calibrate_like(calibrated);
  canary_.raise_clocks(steps, *work.pace);
  work.result->samples_us = steps.time(work.job->timing_s, *work.pace, work.job->host_clock);
  for (double& sample : work.result->samples_us) {
    sample *= 1e6;
  }
  if (other_inputs) {
    const auto check = case_->problem().check(data, *work.variant);
    fail_on(tensors_->sample(plan, views, *check, *work.pace), *work.result);
    check->annotate(*work.result);
  }
}

// Tries the tunings in the variant's order until the time is up, compiling as many at once as there are cores.
Tuning Executor::search(const Work& work, double seconds_to_beat) {
  const std::span<const Tuning> candidates = std::span(work.variant->tunings).subspan(1);
  const Tuning checked = work.result->tuning;
  Tuning best = checked;
  seconds_to_beat *= kWorthwhileGain;
  const Stopwatch searching;
  const auto has_time = [&] { return searching.seconds() + 2 * seconds_to_beat < work.job->tuning_s; };
  for (const auto [first, count] : runs_of(candidates.size(), host_threads())) {
    if (!has_time()) {
      break;
    }
    std::vector<Plan> plans;
    std::ranges::transform(candidates.subspan(first, count), std::back_inserter(plans), work.variant->plan);
    pipelines_.compile(plans, *work.pace);
    // Even if compiling them used up the time, they get a quarter of it to run.
    const Stopwatch timing;
    for (std::size_t i = 0; i < count && (has_time() || timing.seconds() < work.job->tuning_s / 4); ++i) {
      work.result->tuning = candidates[first + i];  // So that a failure names the sizes that caused it.
      try {
        Schedule steps = pipelines_.schedule(plans[i], tensors_->provide(plans[i], {work.job->seed}, *work.pace));
        steps.run_carefully(*work.pace);
        canary_.raise_clocks(steps, *work.pace);
        if (const double seconds = median(steps.time(kSearchTimingSeconds, *work.pace)); seconds < seconds_to_beat) {
          seconds_to_beat = seconds;
          best = candidates[first + i];
        }
      } catch (const JobEnded& end) {
        if (is_failure(end.outcome)) {
          throw;
        }
      }
    }
  }
  work.result->tuning = checked;
  return best;
}

}  // namespace vkvet
