#include "workflows/repro/exhibits.hpp"

#include <set>

#include "base/core/strings.hpp"
#include "quirks/model/shader_cases.hpp"

namespace vkvet {
namespace {

constexpr Seconds kTimeToJudge{10};

// Whatever its size.
std::optional<std::string> reason_not_to_run(const ReproSource& source, const Exhibit& exhibit) {
  if (exhibit.shader_case.may_reset_gpu) {
    return "it may reset the GPU";
  }
  if (exhibit.judgement.finding == reference::Finding::kShaderFault) {
    return "the shader is at fault";
  }
  if (!exhibit.is_sound()) {
    return "the reference cannot tell what it would do";
  }
  if (!source.local) {
    return "this machine lacks that device or driver build; --driver names a driver";
  }
  return std::nullopt;
}

Exhibit as_found(const ReproSource& source, std::size_t index) {
  Exhibit exhibit{.shader_case = source.dispatches[index]};
  exhibit.shader_case.may_reset_gpu |= resets_gpu(outcome_on_device(source.result()));
  // The reference has been over our own already, to compute their inputs.
  const Seconds time = source.is_own_kernel ? Seconds(0) : kTimeToJudge;
  exhibit.judgement = judge_case(exhibit.shader_case, source.run.capabilities, time);
  exhibit.why_not_run = reason_not_to_run(source, exhibit);
  return exhibit;
}

void take_failure(LoneRun failure, Exhibit& exhibit) {
  exhibit.shader_case = std::move(failure.shader_case);
  if (failure.outcome == Outcome::kWrong) {
    exhibit.judgement = std::move(failure.judgement);
  }
  if (resets_gpu(failure.outcome)) {
    exhibit.shader_case.may_reset_gpu = true;
    exhibit.why_not_run = concat("it ended in ", to_string(failure.outcome), " just now, and may reset the GPU");
  }
}

// A cut must end as the whole did, if that was tried. Returns whether one does.
bool cut_down(std::optional<Outcome> failure_of_whole, const ReplayDriver& driver, Exhibit& exhibit) {
  const auto is_enough = [&](const LoneRun& lone) {
    const bool fails_alike = is_failure(lone.outcome) && lone.outcome == failure_of_whole.value_or(lone.outcome);
    return fails_alike || resets_gpu(lone.outcome);
  };
  std::optional<LoneRun> cut = run_cut_down(exhibit.shader_case, exhibit.judgement, driver, kTimeToJudge, is_enough);
  if (cut) {
    exhibit.cut_from = exhibit.shader_case.dispatch.grid;
    take_failure(std::move(*cut), exhibit);
  }
  return cut.has_value();
}

// Returns whether it does fail.
bool try_to_fail(const ReplayDriver& driver, Exhibit& exhibit) {
  LoneRun lone = run_alone(exhibit.shader_case, driver, kTimeToJudge, exhibit.judgement.wrong_workgroup());
  const Outcome outcome = lone.outcome;
  if (!is_failure(outcome)) {
    return false;
  }
  take_failure(std::move(lone), exhibit);
  if (!exhibit.why_not_run && !exhibit.shader_case.is_only_compiled()) {
    cut_down(outcome, driver, exhibit);
  }
  return true;
}

// The replay makes one submission of it, which must stay far under a GPU's watchdog.
bool is_short(const ReproSource& source, std::size_t index, const Exhibit& exhibit) {
  return index < source.short_dispatches || exhibit.judgement.is_whole || exhibit.shader_case.recorded_output;
}

}  // namespace

bool Exhibit::is_sound() const {
  const bool has_run = judgement.finding != reference::Finding::kUndecided || judgement.values.total() > 0;
  return has_run && judgement.finding != reference::Finding::kShaderFault;
}

std::vector<Exhibit> choose_exhibits(const ReproSource& source) {
  const bool may_fail = source.result().outcome != Outcome::kPass;
  std::vector<Exhibit> exhibits;
  for (std::size_t index = 0; index < source.dispatches.size(); ++index) {
    Exhibit& exhibit = exhibits.emplace_back(as_found(source, index));
    if (exhibit.why_not_run) {
      continue;
    }
    const ReplayDriver driver = driver_of(source);
    const bool may_run_whole = is_short(source, index, exhibit);
    if (may_fail && (may_run_whole ? try_to_fail(driver, exhibit) : cut_down(std::nullopt, driver, exhibit))) {
      return {exhibit};
    }
    if (!may_run_whole) {
      exhibit.why_not_run = "it is too large to try in one submission";
    }
  }
  return exhibits;
}

ReplayDriver driver_of(const ReproSource& source) {
  const Run& run = source.run;
  return {.subject = {run.device, run.setup, run.capabilities},
          .environment = driver_environment(source.local.value().manifest)};
}

}  // namespace vkvet
