#include "probe/cases/shader_case_runner.hpp"

#include <algorithm>

#include "base/text/text.hpp"
#include "compute/cases/spirv/fixed_grid.hpp"
#include "probe/cases/case_folders.hpp"

namespace vkvet {
namespace {

using reference::Finding;

// A GPU needs far less than a watchdog allows for what the reference does whole in this time.
constexpr Seconds kTimeForFirstLook{0.5};
constexpr Seconds kLeastTimeForSearch{20};
constexpr double kTolerance = 1e-3;
constexpr double kToleranceAtReducedPrecision = 5e-2;

// Whether the pipeline is valid, once it is specialised.
CaseJudgement judge_pipeline(const CaseDispatch& dispatch, const Capabilities& capabilities) {
  const reference::Execution execution =
      execute(*dispatch.variant().shader, dispatch.only_compiled().dispatch, {.capabilities = capabilities}, {});
  if (const reference::Hazard* fault = execution.fault()) {
    return {{.finding = Finding::kShaderFault, .detail = describe(*fault), .hazards = execution.hazards}};
  }
  return {{.finding = execution.undecided ? Finding::kUndecided : Finding::kAgrees,
           .detail = execution.undecided.value_or("the pipeline is valid")},
          true};
}

std::string hash_of_output(const ShaderCase& filled) {
  std::string hashes;
  for (const std::span<const std::byte> buffer : *filled.recorded_output) {
    hashes += content_hash({reinterpret_cast<const char*>(buffer.data()), buffer.size()});
  }
  return hashes;
}

}  // namespace

// One attempt at one variant and size.
class ShaderCaseRunner::Trial {
 public:
  Trial(ShaderCaseRunner& runner, const CaseDispatch& dispatch, Job job, const RunJob& run)
      : runner_(&runner),
        dispatch_(dispatch),
        job_(std::move(job)),
        run_(&run),
        attempt_{planned_result(dispatch)},
        findings_(&runner.findings_[attempt_.result.id()]) {
    job_.compile_only = job_.compile_only || dispatch.dispatch().grid == reference::Extent{};
  }

  Attempt carry_out() && {
    if (!dispatch_.variant().shader) {
      settle(verdict_of(judge_case(dispatch_.only_compiled(), capabilities(), Seconds(0))));
    } else if (!stage_pipeline_if_valid()) {
      return std::move(attempt_);
    } else if (job_.compile_only) {
      compile();
    } else if (stage_dispatch_if_sound()) {
      run();
    }
    return std::move(attempt_);
  }

 private:
  const Capabilities& capabilities() const { return runner_->device_.capabilities; }

  // These two return false, for a step that goes no further.
  bool settle(const CaseVerdict& verdict) {
    apply_verdict(verdict, attempt_.result);
    attempt_.full_detail = verdict.full_detail;
    return false;
  }

  bool unsupported(std::string reason) {
    attempt_.result.outcome = Outcome::kUnsupported;
    attempt_.result.detail = std::move(reason);
    return false;
  }

  bool stage_pipeline_if_valid() {
    reflection_ = reflect_shader(*dispatch_.variant().shader, dispatch_.dispatch());
    DeviceNeeds needs = needs_of(dispatch_, reflection_, runner_->device_, job_.compile_only);
    if (!needs.unsupported.empty()) {
      return unsupported(needs.unsupported);
    }
    if (!findings_->of_pipeline) {
      findings_->of_pipeline = judge_pipeline(dispatch_, capabilities());
    }
    if (const CaseJudgement& here = *findings_->of_pipeline; here.finding == Finding::kShaderFault) {
      const bool is_valid_elsewhere =
          judge_pipeline(dispatch_, without_limits(capabilities())).finding != Finding::kShaderFault;
      return is_valid_elsewhere ? unsupported(concat(here.hazards.front().instruction, " ", here.hazards.front().what))
                                : settle(verdict_of(here));
    }
    // Robust access changes the code of every shader, so no other case keeps it.
    std::ranges::copy_if(needs.enable, std::inserter(runner_->enabled_, runner_->enabled_.end()),
                         [](const std::string& name) { return lower_case(name).find("robust") == std::string::npos; });
    needs.enable.insert(runner_->enabled_.begin(), runner_->enabled_.end());
    job_.shader_case = stage_pipeline(dispatch_, reflection_, needs);
    return true;
  }

  // What the reference cannot run could never pass, and might not end.
  bool stage_dispatch_if_sound() {
    if (const std::string unbound = find_unbound(dispatch_.dispatch(), reflection_); !unbound.empty()) {
      return settle({Finding::kShaderFault, unbound});
    }
    const StagedBuffers& buffers = runner_->buffers_at(*dispatch_.size);
    filled_ = buffers.filled(dispatch_);
    if (!findings_->first_look) {
      findings_->first_look = judge_case(filled_, capabilities(), kTimeForFirstLook);
    }
    if (findings_->first_look->finding != Finding::kAgrees) {
      return settle(verdict_of(*findings_->first_look));
    }
    stage_dispatch(*job_.shader_case, filled_.dispatch, reflection_, buffers);
    if (findings_->first_look->is_whole) {
      return true;
    }
    auto cuttable = with_fixed_grid(*dispatch_.variant().shader, filled_.spirv, filled_.dispatch);
    if (!cuttable) {
      return settle(
          {Finding::kUndecided, "it may take long, and cannot be cut, since it passes gl_NumWorkGroups by pointer"});
    }
    job_.shader_case->cuttable_spirv = std::move(*cuttable);
    return true;
  }

  // The worker knows the case by its name alone. What a dying compiler prints may be the shader.
  void give_to_worker() {
    const Result measured = (*run_)(job_);
    Result& result = attempt_.result;
    result.outcome = measured.outcome;
    result.skip = measured.skip;
    result.detail = measured.detail;
    result.failures = measured.failures;
    result.samples_us = measured.samples_us;
    result.compile_ms = measured.compile_ms;
    result.statistics = measured.statistics;
  }

  void compile() {
    give_to_worker();
    if (is_failure(attempt_.result.outcome)) {
      settle(blame_for_failure(*findings_->of_pipeline));
    }
  }

  void run() {
    give_to_worker();
    if (attempt_.result.outcome == Outcome::kPass) {
      settle(judge_output());
    } else if (is_failure(attempt_.result.outcome)) {
      settle(blame_for_failure(fails_in_compiler() ? *findings_->of_pipeline : search()));
    }
  }

  // No buffer has a part in that, so it needs no search.
  bool fails_in_compiler() {
    Job compiling = job_;
    compiling.compile_only = true;
    const Outcome outcome = attempt_.result.outcome;
    return outcome == Outcome::kCompileError ||
           (outcome == Outcome::kCrash && !findings_->first_look->is_whole && (*run_)(compiling).outcome == outcome);
  }

  // A workgroup that was not looked at may be undefined, and have caused the failure.
  const CaseJudgement& search() {
    if (!findings_->search) {
      ShaderCase without_output = filled_;
      without_output.recorded_output.reset();
      findings_->search = findings_->first_look->is_whole ? *findings_->first_look
                                                          : judge_case(without_output, capabilities(),
                                                                       std::max(runner_->time_, kLeastTimeForSearch));
    }
    return *findings_->search;
  }

  CaseVerdict judge_output() {
    take_output(filled_, *job_.shader_case);
    const auto [known, is_new] = findings_->by_output.try_emplace(hash_of_output(filled_));
    if (is_new) {
      CaseJudgement judgement = judge_case(filled_, capabilities(), runner_->time_);
      if (judgement.is_wrong_unblamed && runner_->time_ < kLeastTimeForSearch) {
        judgement = judge_case(filled_, capabilities(), kLeastTimeForSearch, judgement.wrong_workgroup());
      }
      known->second = verdict_of(judgement);
      if (judgement.finding == Finding::kAgrees && judgement.values.total() == 0) {
        known->second = {Finding::kUndecided, "it writes nothing, so there is nothing to check"};
      }
      if (judgement.finding == Finding::kAgrees && dispatch_.variant_index > 0) {
        known->second = disagreement().value_or(known->second);
      }
    }
    return known->second;
  }

  std::optional<CaseVerdict> disagreement() {
    const CaseFolder& folder = *dispatch_.folder;
    const bool is_reduced = dispatch_.variant().reduced_precision || folder.variants.front().reduced_precision;
    const double tolerance = folder.tolerance.value_or(is_reduced ? kToleranceAtReducedPrecision : kTolerance);
    const auto difference = runner_->first_variant(dispatch_).difference_in(*filled_.recorded_output, tolerance);
    if (!difference) {
      return std::nullopt;
    }
    const std::string detail = formatted("it computes something else than {} at byte {} of buffer {}",
                                         folder.variants.front().name, difference->offset, difference->buffer);
    return CaseVerdict{
        Finding::kShaderFault, detail,
        formatted("{}: {} in place of {}. If both are right, raise `tolerance` or call the buffer `scratch`", detail,
                  difference->actual, difference->expected)};
  }

  ShaderCaseRunner* runner_;
  CaseDispatch dispatch_;
  Job job_;
  const RunJob* run_;
  Attempt attempt_;
  Findings* findings_;
  Reflection reflection_;
  ShaderCase filled_;
};

ShaderCaseRunner::Attempt ShaderCaseRunner::attempt(const CaseDispatch& dispatch, Job job, const RunJob& run) try {
  return Trial(*this, dispatch, std::move(job), run).carry_out();
} catch (const std::system_error& error) {
  Result result = planned_result(dispatch);
  result.skip = SkipReason::kHost;
  result.detail = concat("its buffers could not be staged: ", error.what());
  return {result};
}

const StagedBuffers& ShaderCaseRunner::buffers_at(const CaseSize& size) {
  if (!buffers_ || &buffers_->size() != &size) {
    first_variant_.reset();
    buffers_.emplace(size);
  }
  return *buffers_;
}

const FirstVariant& ShaderCaseRunner::first_variant(const CaseDispatch& dispatch) {
  if (!first_variant_) {
    const CaseDispatch first{dispatch.folder, dispatch.size};
    first_variant_.emplace(first, buffers_->filled(first), device_.capabilities, time_ / 2);
  }
  return *first_variant_;
}

}  // namespace vkvet
