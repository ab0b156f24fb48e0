#include "workflows/check/device_judge.hpp"

#include <algorithm>
#include <set>

#include "base/core/codec.hpp"
#include "base/text/text.hpp"
#include "compute/cases/case_judge.hpp"
#include "compute/cases/derived/edited_cases.hpp"
#include "workflows/check/breakdown.hpp"
#include "workflows/check/check_runs.hpp"
#include "workflows/check/kept_cases.hpp"
#include "workflows/check/recorded_case.hpp"
#include "workflows/check/replay.hpp"

namespace vkvet {
namespace {

using reference::Finding;

// Unless the user asks for all of them.
constexpr std::size_t kMostKeptFaults = 8;
constexpr std::size_t kMostSharpenedPipelines = 4;

std::string pipeline_id(capture::PipelineRecord pipeline) {
  constexpr std::size_t kHashDigits = 8;
  const std::string name = name_of(pipeline);
  pipeline.name.clear();
  return concat(name, "-", content_hash(encode(pipeline)).substr(0, kHashDigits));
}

// Programs give one name to many specialisations. This tells them apart, and outlasts an edit of the shader.
std::string specialised_name(const capture::PipelineRecord& pipeline) {
  constexpr std::size_t kHashDigits = 4;
  const capture::PipelineRecord specialisation{.constants = pipeline.constants,
                                               .required_subgroup_size = pipeline.required_subgroup_size};
  return concat(name_of(pipeline), "_", content_hash(encode(specialisation)).substr(0, kHashDigits));
}

// A recording that lacks some memory makes a sound shader look as if it went astray.
void excuse_missing_memory(CaseJudgement& judgement) {
  if (judgement.finding != Finding::kShaderFault || judgement.hazards.empty()) {
    return;
  }
  const reference::HazardKind kind = judgement.hazards.front().kind;
  if (kind == reference::HazardKind::kOutOfBounds || kind == reference::HazardKind::kInvalidUse) {
    judgement.finding = Finding::kUndecided;
    judgement.detail = "it may reach memory that was not recorded: " + judgement.detail;
  }
}

std::size_t extras_of(const capture::RecordedDevice& device) {
  return std::ranges::count(device.dispatches, true, &capture::DispatchRecord::is_extra);
}

class DeviceJudge {
 public:
  DeviceJudge(const CheckRequest& request, const capture::RecordedDevice& device, JudgingTime& time,
              ProgramCheck& check)
      : request_(request),
        device_(device),
        driver_{.subject = device.subject, .environment = request.settings.env},
        time_(time),
        check_(check),
        index_(place_of_device()) {}

  void judge() {
    const auto first_finding = std::ssize(check_.findings);
    judge_dispatches(/*extra_ones=*/false, time_);
    JudgingTime for_extras{.deadline = after(time_.take_share()), .dispatches_left = extras_of(device_)};
    judge_dispatches(/*extra_ones=*/true, for_extras);
    std::ranges::sort(check_.findings.begin() + first_finding, check_.findings.end(), {}, &DispatchFinding::number);
    for (const auto& [index, pipeline] : device_.pipelines) {
      judge_pipeline(index, pipeline);
      if (device_.subject.device.stub && pipeline.status.state == capture::PipelineStatus::State::kCompiled) {
        add_as_compiled(index);
      }
      check_.pipelines_without_finding += pipeline.status.dispatches > 0 && !with_finding_.contains(index) ? 1 : 0;
    }
  }

 private:
  void judge_dispatches(bool extra_ones, JudgingTime& time) {
    if (device_.subject.device.stub) {
      return;  // None was executed.
    }
    for (const capture::DispatchRecord& record : device_.dispatches) {
      if (record.is_extra != extra_ones || should_stop()) {
        continue;
      }
      const Seconds share = time.take_share();
      std::optional<ShaderCase> recorded = recorded_case(device_, record);
      // One that never ended may be why the program broke down.
      if (recorded && (!record.is_extra || share > Seconds(0) || !recorded->recorded_output)) {
        judge_dispatch(record, std::move(*recorded), share);
      }
    }
  }

  // An interrupt that ended the program does not end the judging too.
  bool should_stop() {
    try {
      if (!check_.was_interrupted) {
        throw_if_interrupted();
      }
    } catch (const Interrupted&) {
      check_.is_cut_short = true;
    }
    return check_.is_cut_short;
  }

  // A program may create many VkDevices on one device.
  std::size_t place_of_device() {
    const Subject& subject = device_.subject;
    const auto known = std::ranges::find_if(check_.devices, [&](const Subject& other) {
      return other.device == subject.device && other.setup == subject.setup;
    });
    const auto place = static_cast<std::size_t>(known - check_.devices.begin());
    if (known == check_.devices.end()) {
      check_.devices.push_back(subject);
    }
    return place;
  }

  DispatchFinding finding_on(std::uint32_t pipeline) {
    const capture::PipelineRecord& record = device_.pipelines.at(pipeline).record;
    with_finding_.insert(pipeline);
    return {
        .device = index_, .shader_hash = record.shader_hash, .name = name_of(record), .pipeline = pipeline_id(record)};
  }

  void judge_dispatch(const capture::DispatchRecord& record, ShaderCase recorded, Seconds time) {
    const std::optional<Outcome> breakdown = breakdown_while_running(check_.run, device_.subject);
    if (!recorded.recorded_output && !breakdown) {
      return;
    }
    constexpr Seconds kLeastTimeForBreakdown{20};
    CaseJudgement judgement = judge_case(recorded, device_.subject.capabilities,
                                         recorded.recorded_output ? time : std::max(time, kLeastTimeForBreakdown));
    if (record.may_lack_memory) {
      excuse_missing_memory(judgement);
    }
    DispatchFinding finding = finding_on(record.pipeline);
    finding.number = record.number;
    if (!recorded.recorded_output) {
      blamed_in_flight_.insert(record.pipeline);
      excuse_slow_program(*breakdown, record, judgement);
      blame_breakdown(*breakdown, "while it ran", recorded, judgement, finding);
    } else {
      excuse_lone_stray_write(record.pipeline, judgement);
      settle_suspicion(record.pipeline, recorded, judgement);
      settle_blame(record.pipeline, recorded, judgement);
      finding.finding = judgement.finding;
      finding.outcome = outcome_of(judgement);
      finding.detail = judgement.detail;
    }
    add(std::move(finding), std::move(recorded));
  }

  // When the time of a program that is merely slow runs out, some innocent dispatch is in flight.
  void excuse_slow_program(Outcome breakdown, const capture::DispatchRecord& record, CaseJudgement& judgement) const {
    constexpr double kShareOfLimitToBeStuck = 0.25;
    const Seconds age = device_.age_of(record);
    const bool is_stuck = age >= request_.limits.silence * kShareOfLimitToBeStuck;
    if (breakdown == Outcome::kTimeout && !is_stuck && judgement.finding == Finding::kAgrees) {
      judgement.finding = Finding::kUndecided;
      judgement.detail = formatted("it had run for at most {:.1f} s, so a larger --timeout may do", age.count());
    }
  }

  // Garbage can hide in the bound of a long sum in f16, but not in that of a short one on the same driver.
  void settle_suspicion(std::uint32_t pipeline, ShaderCase& recorded, CaseJudgement& judgement) {
    constexpr Seconds kTime{1};
    constexpr Seconds kTimeToSharpen{5};
    if (!judgement.suspect || sharpened_.size() >= kMostSharpenedPipelines || !sharpened_.insert(pipeline).second) {
      return;
    }
    std::optional<ShaderCase> sharpened =
        sharpened_case(recorded, *judgement.suspect, device_.subject.capabilities, kTimeToSharpen);
    LoneRun lone = sharpened ? run_alone(std::move(*sharpened), driver_, kTime, judgement.suspect) : LoneRun();
    if (lone.outcome == Outcome::kWrong) {
      recorded = std::move(lone.shader_case);
      judgement = std::move(lone.judgement);
      judgement.detail.insert(0, "its values look wrong, and in a second run with sparser inputs ");
    }
  }

  // A wrong value is worth more than its share of the time. A cut of the dispatch is quickly judged whole.
  void settle_blame(std::uint32_t pipeline, ShaderCase& recorded, CaseJudgement& judgement) {
    constexpr Seconds kTimeForCut{2};
    constexpr Seconds kTimeForWhole{10};
    if (!judgement.is_wrong_unblamed || searched_.size() >= kMostKeptFaults || !searched_.insert(pipeline).second) {
      return;
    }
    const auto is_enough = [](const LoneRun& lone) {
      return lone.judgement.finding == Finding::kDriverFault || resets_gpu(lone.outcome);
    };
    std::optional<LoneRun> cut = run_cut_down(recorded, judgement, driver_, kTimeForCut, is_enough);
    if (cut && cut->outcome == Outcome::kWrong) {
      recorded = std::move(cut->shader_case);
      judgement = std::move(cut->judgement);
      judgement.detail.insert(0, "its values are wrong, and in a second run with fewer workgroups ");
    } else {
      judgement = judge_case(recorded, device_.subject.capabilities, kTimeForWhole, judgement.wrong_workgroup());
    }
  }

  // The host, or another queue, may write to a part of a binding that the dispatch does not use.
  void excuse_lone_stray_write(std::uint32_t pipeline, CaseJudgement& judgement) {
    const bool is_stray = judgement.finding == Finding::kDriverFault && !judgement.difference->workgroup;
    if (is_stray && with_stray_write_.insert(pipeline).second) {
      judgement.finding = Finding::kUndecided;
      judgement.detail += "; seen once, that may be the work of the host or of another queue";
    }
  }

  void judge_pipeline(std::uint32_t index, const capture::RecordedPipeline& pipeline) {
    using State = capture::PipelineStatus::State;
    const bool was_compiling = pipeline.status.state == State::kCompiling;
    std::optional<Outcome> breakdown;
    if (pipeline.status.state == State::kRefused) {
      breakdown = Outcome::kCompileError;
    } else if (was_compiling) {
      breakdown = breakdown_while_compiling(check_.run);
    } else if (pipeline.was_running && !blamed_in_flight_.contains(index)) {
      breakdown = breakdown_while_running(check_.run, device_.subject);
    }
    if (!breakdown || index == capture::kUnknownPipeline) {
      return;
    }
    const ShaderCase recorded = recorded_case(device_, pipeline.record);
    const CaseJudgement judgement = judge_case(recorded, device_.subject.capabilities, {});
    DispatchFinding finding = finding_on(index);
    if (was_compiling || *breakdown == Outcome::kCompileError) {
      blame_breakdown(*breakdown, "while compiling it", recorded, judgement, finding);
    } else {
      finding.outcome = *breakdown;
      finding.detail =
          concat(describe_breakdown(*breakdown, check_.run), " while it ran, in a dispatch whose buffers were ",
                 "not recorded; a larger --per-shader may catch it");
    }
    add(std::move(finding), recorded);
  }

  // All that can be said on a driver that executes nothing.
  void add_as_compiled(std::uint32_t index) {
    if (index == capture::kUnknownPipeline || with_finding_.contains(index)) {
      return;
    }
    const capture::PipelineRecord& record = device_.pipelines.at(index).record;
    DispatchFinding finding = finding_on(index);
    finding.name = specialised_name(record);
    if (const std::size_t count = ++namesakes_[finding.name]; count > 1) {
      finding.name += formatted("_{}", count);
    }
    finding.outcome = Outcome::kCompiled;
    finding.detail = "it compiled, and this driver executes nothing";
    add(std::move(finding), recorded_case(device_, record));
  }

  void blame_breakdown(Outcome outcome, std::string_view when, const ShaderCase& recorded,
                       const CaseJudgement& judgement, DispatchFinding& finding) const {
    const BreakdownBlame blame = find_blame(outcome, recorded, judgement, driver_);
    finding.finding = blame.finding;
    finding.outcome = outcome;
    finding.detail = concat(describe_breakdown(outcome, check_.run), " ", when, "; ", blame.reason);
  }

  bool should_keep(const DispatchFinding& finding) const {
    if (!request_.output.empty()) {
      return true;
    }
    std::set<std::string> kept;
    for (const DispatchFinding& earlier : check_.findings) {
      if (!earlier.kept.empty()) {
        kept.insert(earlier.pipeline);
      }
    }
    return request_.keeps_faults && finding.is_problem() && kept.size() < kMostKeptFaults &&
           !kept.contains(finding.pipeline);
  }

  void add(DispatchFinding finding, ShaderCase recorded) {
    finding.features = features_of(recorded);
    if (should_keep(finding)) {
      recorded.name = finding.name;
      recorded.may_reset_gpu = resets_gpu(finding.outcome);
      try {
        finding.kept = keep_case(request_.output.empty() ? faults_folder() : request_.output, recorded,
                                 run_of_finding(check_, finding));
      } catch (const std::system_error& error) {
        finding.detail += concat("; its case could not be kept: ", error.what());
      }
    }
    check_.findings.push_back(std::move(finding));
  }

  const CheckRequest& request_;
  const capture::RecordedDevice& device_;
  ReplayDriver driver_;
  JudgingTime& time_;
  ProgramCheck& check_;
  std::size_t index_;
  std::map<std::string, std::size_t> namesakes_;
  // These hold the indices of pipelines.
  std::set<std::uint32_t> with_finding_;
  std::set<std::uint32_t> with_stray_write_;
  std::set<std::uint32_t> blamed_in_flight_;
  std::set<std::uint32_t> sharpened_;
  std::set<std::uint32_t> searched_;
};

}  // namespace

Seconds JudgingTime::take_share() {
  const Seconds left = std::max<Seconds>(deadline - Clock::now(), Seconds(0));
  return left / static_cast<double>(dispatches_left--);
}

std::size_t shares_of(const capture::RecordedDevice& device) {
  return device.dispatches.size() - extras_of(device) + 1;
}

void judge_device(const CheckRequest& request, const capture::RecordedDevice& device, JudgingTime& time,
                  ProgramCheck& check) {
  DeviceJudge(request, device, time, check).judge();
}

}  // namespace vkvet
