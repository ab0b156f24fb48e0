#include "compute/worker/executor.hpp"

#include "compute/kernels/common/host.hpp"
#include "compute/kernels/common/subgroups.hpp"
#include "compute/kernels/common/tunings.hpp"
#include "compute/worker/staged_problem.hpp"
#include "compute/worker/step_down.hpp"

namespace vkvet {
namespace {

constexpr double kSurveyTimingSeconds = 0.004;

bool searches(const Job& job) { return job.tuning_s > 0 && job.timing_s > 0 && job.tuning.empty(); }

std::string describe_mismatch(const Mismatch& mismatch) {
  if (mismatch.kind == "guard") {
    return formatted("wrote outside the output, at element {}", mismatch.index);
  }
  if (mismatch.kind == "unwritten") {
    return formatted("element {} was never written", mismatch.index);
  }
  return formatted("element {} is {}, and should be {}", mismatch.index, mismatch.actual, mismatch.expected);
}

void fail_on(std::optional<Mismatch> mismatch, Result& result) {
  if (mismatch) {
    result.mismatch = std::move(mismatch);
    throw JobEnded(Outcome::kWrong, describe_mismatch(*result.mismatch));
  }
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

// Gives the result this tuning, and the statistics of its pipelines.
Plan compile(const JobContext& context, const Tuning& tuning) {
  context.use_tuning(tuning);
  Plan plan = context.variant->plan(tuning);
  context.pipelines->compile({&plan, 1}, *context.monitor);
  context.result->statistics = context.pipelines->statistics(plan);
  return plan;
}

void end_with(const JobEnded& end, Result& result) {
  result.outcome = end.outcome;
  result.skip = end.skip;
  result.detail = end.what();
  result.failures = is_failure(end.outcome) ? 1 : 0;
  result.samples_us.clear();
  result.trials.clear();
  result.findings.clear();
}

}  // namespace

class Executor::SurveyInstruments : public Instruments {
 public:
  SurveyInstruments(Executor& executor, const JobContext& context, const Schedule& own)
      : executor_(&executor), context_(context), own_(&own) {}

  double time(const Plan& plan) override {
    const Schedule calibrated = executor_->verify(context_, plan);
    return std::ranges::min(calibrated.time(kSurveyTimingSeconds, *context_.monitor));
  }

  Clocks clocks(double seconds) override { return own_->clocks(seconds, *context_.monitor); }

  std::optional<MemorySpeed> memory_speed(std::uint32_t type, std::uint64_t bytes) override {
    context_.monitor->heartbeat();
    return executor_->gpu_->memory_speed(type, bytes);
  }

  void check_promise(Promise promise, Result& result) override { executor_->gpu_->check_promise(promise, result); }

 private:
  Executor* executor_;
  JobContext context_;
  const Schedule* own_;
};

Executor::Executor(const Gpu& gpu, Capabilities capabilities, Announce announce, Tamper tamper)
    : gpu_(&gpu),
      capabilities_(std::move(capabilities)),
      announce_(std::move(announce)),
      tamper_(std::move(tamper)),
      pipelines_(gpu, *capabilities_.limit("maxStorageBufferRange")),
      canary_(gpu, pipelines_) {}

void Executor::open(const Job& job) {
  if (!case_ || case_->id() != job.case_id || job.shader_case) {
    tensors_.reset();
    case_ = job.shader_case ? Case(job.case_id, staged_problem(job)) : Case(job.case_id);
    tensors_.emplace(*gpu_, case_->problem());
  }
}

Result Executor::run(const Job& job) {
  JobMonitor monitor(announce_, job.budget_s);
  monitor.heartbeat();
  open(job);
  const Variant variant = case_->variant(job.variant, capabilities_, job.beyond_limits);
  Result result = case_->planned_result(variant);
  if (result.outcome == Outcome::kUnsupported) {
    return result;
  }
  const std::optional<JobEnded> ended = carry_out({.job = &job,
                                                   .variant = &variant,
                                                   .result = &result,
                                                   .monitor = &monitor,
                                                   .pipelines = &pipelines_,
                                                   .tensors = &*tensors_,
                                                   .canary = &canary_});
  result.compile_ms = monitor.compile_seconds() * 1e3;
  if (ended) {
    end_with(*ended, result);
  }
  if (result.outcome == Outcome::kWrong || result.outcome == Outcome::kOutOfMemory) {
    tensors_.emplace(*gpu_, case_->problem());  // A wild write may have hit an input, and memory may be needed.
  }
  if (result.outcome == Outcome::kWrong && !canary_.lives(job.seed + 1, monitor)) {
    result.outcome = Outcome::kDeviceLost;
    result.detail =
        formatted("silent loss: after a wrong result ({}), the simplest dispatch failed too", result.detail);
  }
  return result;
}

std::optional<JobEnded> Executor::carry_out(JobContext context) try {
  const Job& job = *context.job;
  if (!job.compile_ahead.empty()) {
    compile_ahead(job, *context.monitor);
    return std::nullopt;
  }
  const Variant variant = with_default_that_fits(context);
  context.variant = &variant;
  if (job.compile_only) {
    if (compile(context, tuning_or_first(*context.variant, job.tuning)).dispatches.empty()) {
      return JobEnded(SkipReason::kExcluded, "it has no shader to compile");
    }
    context.result->outcome = Outcome::kCompiled;
  } else if (job.shader_case) {
    run_staged_case(context, case_->problem(), gpu_->found().device.type == "cpu");
    context.result->outcome = Outcome::kPass;
  } else {
    check_and_tune(context);
    context.result->outcome = Outcome::kPass;
  }
  return std::nullopt;
} catch (const JobEnded& end) {
  return end;
} catch (const std::bad_alloc&) {
  return JobEnded(Outcome::kOutOfMemory, "the host ran out of memory");
} catch (const std::system_error& error) {
  if (auto end = gpu_->diagnose(error)) {
    return end;
  }
  throw;
}

void Executor::compile_ahead(const Job& job, JobMonitor& monitor) {
  std::vector<std::vector<Plan>> of_result(job.compile_ahead.size());
  parallel_for(of_result.size(), [&](std::size_t i) {
    const ResultId id = ResultId::parse(job.compile_ahead[i]);
    const Case parsed(id.case_id);
    const Variant variant = parsed.variant(id.variant.value(), capabilities_, job.beyond_limits);
    if (variant.unsupported.empty()) {
      const std::vector<Tuning> tunings = searches(job) ? likeliest_tunings(variant, job.most_tunings)
                                                        : std::vector{tuning_or_first(variant, job.tuning)};
      std::ranges::transform(tunings, std::back_inserter(of_result[i]), variant.plan);
    }
  });
  std::vector<Plan> plans;
  for (std::vector<Plan>& some : of_result) {
    std::ranges::move(some, std::back_inserter(plans));
  }
  if (job.in_background) {
    pipelines_.compile_in_background(plans);
  } else {
    pipelines_.compile(plans, monitor);
  }
}

void Executor::check_and_tune(const JobContext& context) {
  Result& result = *context.result;
  if (!searches(*context.job)) {
    check_and_time(context, tuning_or_first(*context.variant, context.job->tuning));
    return;
  }
  TuningSearch search(context, passed_, [&](const Plan& plan) { verify(context, plan); });
  check_and_time(context, search.find_fastest());
  result.tuned = search.was_thorough();
  if (result.shape) {
    const DeviceCosts guessed{.processors = static_cast<float>(processors_of(capabilities_))};
    result.trials = search.checked_trials(context.job->costs.value_or(guessed));
  }
}

void Executor::check_and_time(const JobContext& context, const Tuning& tuning) {
  Result& result = *context.result;
  const Plan plan = compile(context, tuning);
  const Schedule calibrated = verify(context, plan);
  if (!result.verdict_ms) {
    result.verdict_ms = context.monitor->seconds() * 1e3;
  }
  passed_.add(result, tuning, plan);
  add_findings(plan, result);
  if (context.variant->survey) {
    SurveyInstruments instruments(*this, context, calibrated);
    context.variant->survey(instruments, result);
  }
  if (context.job->timing_s > 0) {
    measure(context, plan, calibrated);
  }
}

Schedule Executor::verify(const JobContext& context, const Plan& plan) {
  JobMonitor& monitor = *context.monitor;
  const Data data{context.job->seed, context.variant->checked_on};
  pipelines_.compile({&plan, 1}, monitor);
  const std::vector<BufferView> views = tensors_->provide(plan, data, monitor);
  Schedule steps = pipelines_.schedule(plan, views);
  for (std::uint32_t use = 0; use < std::max(context.job->uses, 1U); ++use) {
    tensors_->poison(plan, views, monitor);
    if (use == 0) {
      steps.run_carefully(monitor);
      monitor.lift_budget();
    } else {
      steps.time(0, monitor);
    }
    for (std::size_t i = 0; tamper_ && i < views.size(); ++i) {
      if (plan.slices[i].of == Slice::Of::kOutput) {
        tamper_(plan.slices[i], views[i]);
      }
    }
    const auto check = case_->problem().check(data, *context.variant);
    fail_on(tensors_->inspect(plan, views, *check, monitor), *context.result);
    check->annotate(*context.result);
  }
  return steps;
}

void Executor::measure(const JobContext& context, const Plan& plan, const Schedule& calibrated) {
  JobMonitor& monitor = *context.monitor;
  Result& result = *context.result;
  const Data data{context.job->seed, Data::Kind::kReal};
  const std::vector<BufferView> views = tensors_->provide(plan, data, monitor);
  Schedule steps = pipelines_.schedule(plan, views);
  steps.calibrate_like(calibrated);
  canary_.raise_clocks(steps, monitor);
  result.samples_us = steps.time(context.job->timing_s, monitor, context.job->host_clock);
  for (double& sample : result.samples_us) {
    sample *= 1e6;
  }
  if (context.variant->checked_on != data.kind) {
    const auto check = case_->problem().check(data, *context.variant);
    fail_on(tensors_->sample(plan, views, *check, monitor), result);
    check->annotate(result);
  }
}

}  // namespace vkvet
