#pragma once

// Has the reference go over as much of a shader case as there is time for.

#include "base/os/interrupt.hpp"
#include "compute/cases/shader_case.hpp"
#include "compute/reference/judgement.hpp"

namespace vkvet {

struct CaseJudgement : reference::Judgement {
  bool is_whole = false;  // Every workgroup ran.
};

// A case with recorded output is judged against that. Without any, `agrees` means only that the shader is valid, and
// does nothing undefined. The first two workgroups run even if they take longer than `time`, within reason.
// `focus` is a workgroup that every sample must have.
CaseJudgement judge_case(const ShaderCase& shader_case, const Capabilities& capabilities, Seconds time,
                         const std::optional<reference::WorkgroupId>& focus = std::nullopt);

// The workgroups of such a sample, with `focus` first.
std::vector<reference::WorkgroupId> sample_workgroups(const reference::Extent& grid, std::size_t most,
                                                      const std::optional<reference::WorkgroupId>& focus);

}  // namespace vkvet
