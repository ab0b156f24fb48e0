#pragma once

// Runs a shader case alone on a real driver, through the program in compute/replay.

#include "base/os/process.hpp"
#include "compute/cases/case_judge.hpp"
#include "quirks/matching/rule.hpp"
#include "quirks/model/result.hpp"

namespace vkvet {

struct ReplayDriver {
  Subject subject;          // The program gets the variables of its set-up.
  Environment environment;  // What else it needs to find that driver.
};

struct Replayed {
  Outcome outcome = Outcome::kSkipped;  // Skipped if it could not run, or found only another driver.
  Completed process;
};

// For a folder that write_replay_files() wrote. It passes if its checks hold.
Replayed replay(const std::filesystem::path& folder, const ReplayDriver& driver);

struct LoneRun {
  ShaderCase shader_case;               // With what the driver wrote, if it got that far.
  Outcome outcome = Outcome::kSkipped;  // See outcome_of().
  CaseJudgement judgement;              // Of what it wrote.
};

// `time` and `focus` are as for judge_case().
LoneRun run_alone(ShaderCase shader_case, const ReplayDriver& driver, Seconds time,
                  const std::optional<reference::WorkgroupId>& focus = std::nullopt);

// Runs ever less bold cuts of the case alone, until `is_enough` holds for one. `judgement` is on the whole case.
std::optional<LoneRun> run_cut_down(const ShaderCase& whole, const CaseJudgement& judgement, const ReplayDriver& driver,
                                    Seconds time, const std::function<bool(const LoneRun&)>& is_enough);

// How a dispatch that ran to its end went. It is wrong if a value is, unless the shader is known to be at fault.
Outcome outcome_of(const CaseJudgement& judgement);

}  // namespace vkvet
