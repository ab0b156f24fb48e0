#include "workflows/check/breakdown.hpp"

#include <algorithm>

#include "base/text/text.hpp"

namespace vkvet {
namespace {

using reference::Finding;

bool is_crash(const Ending& ending) { return ending.signal != 0 && !ending.timed_out && !ending.host_cause; }

// A shell that wraps the program turns its signal into an exit code.
bool has_crashed(const ProgramRun& run) {
  constexpr int kSignalsStartAt = 128;
  const std::optional<Ending>& ending = run.program.ending;
  return ending && (is_crash(*ending) || (ending->exit_code > kSignalsStartAt && !ending->host_cause));
}

}  // namespace

std::optional<Outcome> breakdown_while_compiling(const ProgramRun& run) {
  if (run.hang) {
    return Outcome::kTimeout;
  }
  return has_crashed(run) ? std::optional(Outcome::kCrash) : std::nullopt;
}

std::optional<Outcome> breakdown_while_running(const ProgramRun& run, const Subject& subject) {
  const auto is_lost = [&](const UsedDevice& used) { return used.lost && used.is(subject.device); };
  if (std::ranges::any_of(run.vulkan.devices, is_lost)) {
    return Outcome::kDeviceLost;
  }
  return run.hang || subject.device.type == "cpu" ? breakdown_while_compiling(run) : std::nullopt;
}

std::string describe_breakdown(Outcome outcome, const ProgramRun& run) {
  if (outcome == Outcome::kDeviceLost) {
    return "the device was lost";
  }
  if (outcome == Outcome::kCompileError) {
    return "the driver returned an error";
  }
  return "the program " + (run.hang ? *run.hang : run.program.ending->describe());
}

BreakdownBlame find_blame(Outcome outcome, const ShaderCase& shader_case, const CaseJudgement& judgement,
                          const ReplayDriver& driver) {
  if (judgement.finding != Finding::kAgrees) {
    return {judgement.finding, judgement.detail};
  }
  if (!judgement.is_whole) {
    return {Finding::kUndecided, judgement.detail + ", but there was no time for the rest"};
  }
  // A slow compiler is not a faulty one.
  if (resets_gpu(outcome) && shader_case.is_only_compiled()) {
    return {Finding::kUndecided, judgement.detail};
  }
  // A software driver compiles as a dispatch starts, so it can seem to hang. It also has no GPU to reset.
  const bool is_software_hang = outcome == Outcome::kTimeout && driver.subject.device.type == "cpu";
  if (resets_gpu(outcome) && !is_software_hang) {
    return {Finding::kDriverFault, judgement.detail};
  }
  if (run_alone(shader_case, driver, Seconds(0)).outcome != outcome) {
    return {Finding::kUndecided, judgement.detail + ", but alone it does not fail so, and the cause may lie elsewhere"};
  }
  return {Finding::kDriverFault, judgement.detail + ", and alone it fails so too"};
}

}  // namespace vkvet
