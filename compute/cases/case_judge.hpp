#pragma once

// Has the reference go over as much of a shader case as there is time for.

#include "base/os/interrupt.hpp"
#include "compute/cases/shader_case.hpp"
#include "compute/reference/judgement.hpp"

namespace vkvet {

struct CaseJudgement : reference::Judgement {
  bool is_whole = false;  // Every workgroup ran.
  // It is undecided though a value is wrong: a workgroup that did not run may be undefined, and have spoilt it.
  bool is_wrong_unblamed = false;

  std::optional<reference::WorkgroupId> wrong_workgroup() const {
    return difference ? difference->workgroup : std::nullopt;
  }
};

// How the detail of such a judgement ends.
inline constexpr std::string_view kTooLargeToBlame =
    "; a larger --budget tells whether the driver is to blame, or a workgroup that there was no time for";

// A case with recorded output is judged against that. Without any, `agrees` means only that the shader is valid, and
// does nothing undefined. The first two workgroups run even if they take longer than `time`, within reason.
// The driver is blamed for a wrong value only once every workgroup has run, for which `time` is given again.
// `focus` is a workgroup that every sample must have.
CaseJudgement judge_case(const ShaderCase& shader_case, const Capabilities& capabilities, Seconds time,
                         const std::optional<reference::WorkgroupId>& focus = std::nullopt);

// The workgroups of such a sample, with `focus` first.
std::vector<reference::WorkgroupId> sample_workgroups(const reference::Extent& grid, std::size_t most,
                                                      const std::optional<reference::WorkgroupId>& focus);

}  // namespace vkvet
