#pragma once

// A breakdown is a crash, a hang, a lost device or a refused pipeline. Being in flight does not make a shader its
// cause.

#include "compute/cases/case_judge.hpp"
#include "workflows/check/replay.hpp"
#include "workflows/program/supervision.hpp"

namespace vkvet {

// How the program broke down, if a driver's compiler can have caused that.
std::optional<Outcome> breakdown_while_compiling(const ProgramRun& run);

// The same for a dispatch on the device. Only a software driver runs one inside the program's process.
std::optional<Outcome> breakdown_while_running(const ProgramRun& run, const Subject& subject);

// "the program ended on signal 11 (Segmentation fault)".
std::string describe_breakdown(Outcome outcome, const ProgramRun& run);

struct BreakdownBlame {
  reference::Finding finding = reference::Finding::kUndecided;
  std::string reason;
};

// `judgement` is the reference's on the case. A crash or a refusal must recur when the case runs alone. What
// may reset a GPU is not run again.
BreakdownBlame find_blame(Outcome outcome, const ShaderCase& shader_case, const CaseJudgement& judgement,
                          const ReplayDriver& driver);

}  // namespace vkvet
