#include "compute/reference/judgement.hpp"

#include "base/text/text.hpp"
#include "compute/reference/judging/comparison.hpp"
#include "compute/reference/spirv/module.hpp"

namespace vkvet::reference {
namespace {

// Ties in rounding leave a few values of most real dispatches open. More than this share leaves the dispatch so.
constexpr double kMostUndecidedShare = 0.02;

std::string describe(const Difference& difference, const Tally& values) {
  const std::string place = formatted("byte {} of buffer {}", difference.offset, difference.buffer);
  if (!difference.workgroup) {
    return formatted("{} changed from {} to {}, and no invocation writes it", place, difference.expected,
                     difference.actual);
  }
  if (difference.tolerance) {
    return formatted("{} has {}, and workgroup {} should write about {}; {} of {} values were lost", place,
                     difference.actual, reference::describe(*difference.workgroup), difference.expected, values.wrong,
                     values.total());
  }
  return formatted("{} has {}, and workgroup {} should write {}; {} of {} values are wrong", place, difference.actual,
                   reference::describe(*difference.workgroup), difference.expected, values.wrong, values.total());
}

Judgement judge_execution(const Dispatch& dispatch, const Execution& execution, BuffersAfter after) {
  if (const Hazard* fault = execution.fault()) {
    return {.finding = Finding::kShaderFault, .detail = describe(*fault), .hazards = execution.hazards};
  }
  if (execution.undecided) {
    return {.finding = Finding::kUndecided, .detail = *execution.undecided, .hazards = execution.hazards};
  }
  const bool is_whole = execution.workgroups.size() == workgroup_count(dispatch.grid);
  const Comparison comparison = compare(dispatch, execution, is_whole, after);
  const Tally& values = comparison.values;
  Judgement judgement{.difference = comparison.first_wrong, .values = values, .hazards = execution.hazards};
  if (comparison.first_wrong) {
    judgement.finding = Finding::kDriverFault;
    judgement.detail = describe(*comparison.first_wrong, values);
  } else if (values.total() == 0 && !is_whole) {
    judgement.detail = "the chosen workgroups write nothing";
  } else if (comparison.first_far ||
             static_cast<double>(values.undecided) > kMostUndecidedShare * static_cast<double>(values.total())) {
    judgement.detail =
        formatted("{} of {} values cannot be judged: {}", values.undecided, values.total(), comparison.why_undecided);
    judgement.suspect = comparison.first_far;
  } else {
    judgement.finding = Finding::kAgrees;
    judgement.detail = formatted("{} of {} values agree in {} of {}", values.agreeing, values.total(),
                                 execution.workgroups.size(), count_of(workgroup_count(dispatch.grid), "workgroup"));
  }
  return judgement;
}

std::vector<std::uint32_t> other_subgroup_sizes(const Shader& shader, const Dispatch& dispatch,
                                                const Capabilities& capabilities) {
  constexpr std::uint64_t kLargest = 128;
  std::vector<std::uint32_t> sizes;
  const bool may_vary = dispatch.allows_varying_subgroup_size || shader.module().is_at_least_1_6();
  for (std::uint32_t size = 1; may_vary && dispatch.required_subgroup_size == 0 && size <= kLargest; size *= 2) {
    if (size >= capabilities.limit("minSubgroupSize").value_or(kLargest + 1) &&
        size <= capabilities.limit("maxSubgroupSize") && size != capabilities.limit("subgroupSize")) {
      sizes.push_back(size);
    }
  }
  return sizes;
}

}  // namespace

Judgement judge(const Shader& shader, const Dispatch& dispatch, const Capabilities& capabilities,
                std::span<const WorkgroupId> workgroups, BuffersAfter after, const Budget& budget) {
  Target target{.capabilities = capabilities};
  const Execution usual = execute(shader, dispatch, target, workgroups, budget);
  Judgement judgement = judge_execution(dispatch, usual, after);
  if (judgement.finding != Finding::kDriverFault) {
    return judgement;
  }
  if (usual.indexes_matrix_elements) {
    target.matrix_layout = MatrixLayout::kScrambled;
    if (!write_alike(usual, execute(shader, dispatch, target, workgroups, budget))) {
      return {.detail = "the result depends on which invocation holds which element of a cooperative matrix",
              .hazards = usual.hazards};
    }
  }
  for (const std::uint32_t size : usual.depends_on_subgroup_size ? other_subgroup_sizes(shader, dispatch, capabilities)
                                                                 : std::vector<std::uint32_t>()) {
    target.subgroup_size = size;
    Judgement other = judge_execution(dispatch, execute(shader, dispatch, target, workgroups, budget), after);
    other.detail = formatted("with subgroups of {}, which the driver may choose: {}", size, other.detail);
    if (other.finding == Finding::kAgrees) {
      return other;
    }
    if (judgement.finding == Finding::kDriverFault && other.finding != Finding::kDriverFault) {
      judgement = std::move(other);
    }
  }
  return judgement;
}

}  // namespace vkvet::reference
