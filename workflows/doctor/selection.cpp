#include "workflows/doctor/selection.hpp"

#include <algorithm>
#include <set>
#include <stdexcept>
#include <utility>

#include "base/text/text.hpp"

namespace vkvet {
namespace {

// With the fused forms, which ggml names after their parts.
constexpr std::string_view kModelOperations =
    "MUL_MAT MUL_MAT_ID MUL_MAT_*FUSION MUL_MAT_ADD MUL_MAT_HADAMARD FLASH_ATTN_EXT SOFT_MAX ROPE ROPE_SET_ROWS "
    "RMS_NORM RMS_NORM_MUL_* ADD_RMS_NORM NORM GROUP_NORM ADD MUL DIV SCALE GET_ROWS SET_ROWS CPY CONT CONCAT "
    "SILU GELU TANH SIGMOID SWIGLU GEGLU ARGSORT TOPK_MOE ADD_ID SSM_CONV SSM_SCAN GATED_DELTA_NET "
    "IM2COL IM2COL_3D CONV_2D UPSCALE PAD TIMESTEP_EMBEDDING";

// By a hash of the name: the engine's nested loops would alias with a stride, and its next version keeps the choice.
void keep_sample(std::vector<std::string>& cases, std::size_t most, const Unsettled& unsettled) {
  if (most == 0 || cases.size() <= most) {
    return;
  }
  std::vector<std::string> hashes(cases.size());
  std::ranges::transform(cases, hashes.begin(), content_hash);
  std::ranges::sort(hashes);
  std::erase_if(cases,
                [&](const auto& name) { return content_hash(name) >= hashes[most] && !unsettled.contains(name); });
}

}  // namespace

std::vector<Operation> select_cases(std::span<const std::string> all, std::span<const std::string> globs,
                                    std::size_t most, const Unsettled& unsettled) {
  std::map<std::string_view, std::vector<std::string>> by_operation;
  std::set<std::string_view> seen;
  for (const std::string& name : all) {
    if (seen.insert(name).second) {
      by_operation[split(name, '(').front()].push_back(name);
    }
  }
  std::vector<Operation> operations;
  for (const std::string_view glob :
       globs.empty() ? split(kModelOperations, ' ') : std::vector<std::string_view>(globs.begin(), globs.end())) {
    bool any = false;
    for (auto& [name, cases] : by_operation) {
      any = any || matches_glob(glob, name);
      if (matches_glob(glob, name) && !cases.empty()) {
        Operation& operation = operations.emplace_back(std::string(name), cases.size(), std::exchange(cases, {}));
        keep_sample(operation.cases, most, unsettled);
      }
    }
    if (!any && !globs.empty()) {
      throw std::runtime_error(
          formatted("the engine has no case of {} to run; `test-backend-ops --list-ops` names its "
                    "operations, and --params narrows their cases",
                    glob));
    }
  }
  if (operations.empty()) {
    throw std::runtime_error("the engine has no case to run");
  }
  return operations;
}

}  // namespace vkvet
