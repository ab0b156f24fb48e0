#include "compute/cases/case_judge.hpp"

#include <algorithm>

#include "base/core/error.hpp"
#include "base/text/text.hpp"

namespace vkvet {
namespace {

using reference::Finding;

constexpr std::size_t kFirstWorkgroups = 2;
constexpr Seconds kLeastTimeForFirst{10};
constexpr std::uint32_t kSampleSeed = 1;

// A larger sample repeats the smaller, so it must be this much larger to be worth it.
constexpr double kLeastGrowth = 2;
// Of the time that is left, since the workgroups so far may have been the cheap ones.
constexpr double kShareToPlanWith = 0.7;

// The validator of this vkvet may only be older than the module.
bool is_unknown_to_validator(std::string_view message) {
  return message.find("Invalid capability operand") != std::string_view::npos ||
         message.find("Invalid opcode") != std::string_view::npos ||
         message.find("Invalid SPIR-V binary version") != std::string_view::npos;
}

reference::Judgement find_hazards(const reference::Shader& shader, const reference::Dispatch& dispatch,
                                  const Capabilities& capabilities, std::span<const reference::WorkgroupId> workgroups,
                                  const reference::Budget& budget) {
  const reference::Execution execution = execute(shader, dispatch, {.capabilities = capabilities}, workgroups, budget);
  if (const reference::Hazard* fault = execution.fault()) {
    return {.finding = Finding::kShaderFault, .detail = describe(*fault), .hazards = execution.hazards};
  }
  if (execution.undecided) {
    return {.detail = *execution.undecided};
  }
  return {.finding = Finding::kAgrees,
          .detail = formatted("nothing is undefined in {} of {}", workgroups.size(),
                              count_of(reference::workgroup_count(dispatch.grid), "workgroup")),
          .hazards = execution.hazards};
}

CaseJudgement judge_sample(const reference::Shader& shader, const ShaderCase& shader_case,
                           const Capabilities& capabilities, std::span<const reference::WorkgroupId> workgroups,
                           Seconds time) {
  const reference::Dispatch& dispatch = shader_case.dispatch;
  const reference::Budget budget{.seconds = time.count()};
  return {shader_case.recorded_output
              ? judge(shader, dispatch, capabilities, workgroups, *shader_case.recorded_output, budget)
              : find_hazards(shader, dispatch, capabilities, workgroups, budget),
          workgroups.size() == reference::workgroup_count(dispatch.grid)};
}

bool is_fault(Finding finding) { return finding == Finding::kDriverFault || finding == Finding::kShaderFault; }

CaseJudgement judge_growing_samples(const reference::Shader& shader, const ShaderCase& shader_case,
                                    const Capabilities& capabilities, Seconds time,
                                    const std::optional<reference::WorkgroupId>& focus) {
  constexpr double kMostWorkgroups = 1 << 20;
  const auto sample_of = [&](std::size_t most) { return sample_workgroups(shader_case.dispatch.grid, most, focus); };
  const auto all = static_cast<double>(reference::workgroup_count(shader_case.dispatch.grid));
  const Clock::time_point deadline = after(time);
  Clock::time_point start = Clock::now();
  double sampled = kFirstWorkgroups;
  CaseJudgement judgement =
      judge_sample(shader, shader_case, capabilities, sample_of(kFirstWorkgroups), std::max(time, kLeastTimeForFirst));
  while (!judgement.is_whole && !is_fault(judgement.finding)) {
    const Seconds left = deadline - Clock::now();
    const double affordable = sampled * kShareToPlanWith * left.count() / seconds_since(start);
    const double next = std::min({affordable, all, kMostWorkgroups});
    if (next < std::min(all, sampled * kLeastGrowth)) {
      break;
    }
    start = Clock::now();
    sampled = next;
    CaseJudgement wider =
        judge_sample(shader, shader_case, capabilities, sample_of(static_cast<std::size_t>(next)), 2 * left);
    // Running out of time takes nothing from what the smaller sample showed.
    if (wider.finding == Finding::kUndecided && wider.values.total() == 0 && judgement.finding == Finding::kAgrees) {
      break;
    }
    judgement = std::move(wider);
  }
  return judgement;
}

// For a wrong value in a sample.
CaseJudgement after_search_of_the_rest(CaseJudgement wrong, const reference::Shader& shader, ShaderCase shader_case,
                                       const Capabilities& capabilities, Seconds time) {
  shader_case.recorded_output.reset();
  CaseJudgement search = judge_growing_samples(shader, shader_case, capabilities, time, wrong.wrong_workgroup());
  if (search.finding == Finding::kShaderFault) {
    return search;
  }
  wrong.is_whole = search.finding == Finding::kAgrees && search.is_whole;
  if (!wrong.is_whole) {
    wrong.finding = Finding::kUndecided;
    wrong.is_wrong_unblamed = true;
    wrong.detail += kTooLargeToBlame;
  }
  return wrong;
}

}  // namespace

std::vector<reference::WorkgroupId> sample_workgroups(const reference::Extent& grid, std::size_t most,
                                                      const std::optional<reference::WorkgroupId>& focus) {
  std::vector<reference::WorkgroupId> workgroups = reference::choose_workgroups(grid, most, kSampleSeed);
  if (focus) {
    std::erase(workgroups, *focus);
    workgroups.insert(workgroups.begin(), *focus);
  }
  return workgroups;
}

CaseJudgement judge_case(const ShaderCase& shader_case, const Capabilities& capabilities, Seconds time,
                         const std::optional<reference::WorkgroupId>& focus) {
  std::optional<reference::Shader> shader;
  try {
    shader.emplace(shader_case.spirv);
  } catch (const InputError& error) {
    return {{.finding = is_unknown_to_validator(error.what()) ? Finding::kUndecided : Finding::kShaderFault,
             .detail = error.what()}};
  }
  if (shader_case.is_only_compiled()) {
    return {{.finding = Finding::kAgrees, .detail = "it is valid SPIR-V"}, true};
  }
  try {
    const CaseJudgement judgement = judge_growing_samples(*shader, shader_case, capabilities, time, focus);
    const bool may_be_shader = judgement.finding == Finding::kDriverFault && !judgement.is_whole;
    return may_be_shader ? after_search_of_the_rest(judgement, *shader, shader_case, capabilities, time) : judgement;
  } catch (const InputError& error) {
    return {{.detail = error.what()}};
  }
}

}  // namespace vkvet
