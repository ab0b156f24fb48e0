#include "workflows/check/replay.hpp"

#include "base/os/files.hpp"
#include "base/os/mapped_file.hpp"
#include "base/os/scratch_path.hpp"
#include "base/text/text.hpp"
#include "compute/cases/derived/edited_cases.hpp"
#include "probe/discovery/machine.hpp"
#include "quirks/formats/reproduction.hpp"
#include "quirks/model/setup.hpp"
#include "workflows/check/replay_files.hpp"

namespace vkvet {
namespace fs = std::filesystem;
namespace {

constexpr Seconds kTimeLimit{120};

// By the exit codes of compute/replay/replay.h.
constexpr std::array kOutcomeOfExitCode{Outcome::kPass, Outcome::kWrong, Outcome::kSkipped, Outcome::kCompileError,
                                        Outcome::kDeviceLost};

Environment environment_of(const ReplayDriver& driver) {
  const Subject& subject = driver.subject;
  Environment environment = driver.environment;
  for (const auto& [name, value] : current_setup(subject.device)) {
    if (!subject.setup.contains(name)) {
      environment[name] = std::nullopt;
    }
  }
  for (const std::string& assignment : assignments_of(subject.setup)) {
    const std::string name(text_before(assignment, '='));
    environment[name] = assignment.substr(name.size() + 1);
  }
  return environment;
}

Outcome outcome_of(const Completed& process, const Device& device) {
  const Ending& ending = process.ending;
  const std::string version = formatted("driver version {:#010x}\n", device.driver_version.value_or(0));
  if (ending.host_cause || process.output.find(version) == std::string::npos) {
    return Outcome::kSkipped;
  }
  if (ending.timed_out) {
    return Outcome::kTimeout;
  }
  if (ending.signal != 0) {
    return Outcome::kCrash;
  }
  const auto code = static_cast<std::size_t>(ending.exit_code);
  return code < kOutcomeOfExitCode.size() ? kOutcomeOfExitCode.at(code) : Outcome::kSkipped;
}

Replayed run(std::vector<std::string> arguments, const ReplayDriver& driver) {
  arguments.insert(arguments.begin(), install_folder() / "bin/vkvet-replay");
  Completed process = run_to_end(through_launcher({std::move(arguments), environment_of(driver)}), kTimeLimit);
  const Outcome outcome = outcome_of(process, driver.subject.device);
  return {.outcome = outcome, .process = std::move(process)};
}

void take_output(const fs::path& folder, ShaderCase& shader_case) {
  shader_case.recorded_output.emplace();
  for (std::size_t index = 0; index < shader_case.dispatch.buffers.size(); ++index) {
    const auto file = std::make_shared<MappedFile>(MappedFile::open(folder / formatted("buffer-{}.actual.bin", index)));
    shader_case.storage.push_back(file);
    shader_case.recorded_output->emplace_back(file->bytes());
  }
}

}  // namespace

Replayed replay(const fs::path& folder, const ReplayDriver& driver) { return run({fs::absolute(folder)}, driver); }

LoneRun run_alone(ShaderCase shader_case, const ReplayDriver& driver, Seconds time,
                  const std::optional<reference::WorkgroupId>& focus) {
  const ScratchPath folder(make_private_folder());
  shader_case.recorded_output.reset();
  write_replay_files(folder.path(), shader_case, driver.subject.device);
  LoneRun lone{.shader_case = std::move(shader_case), .outcome = run({"--save", folder.path()}, driver).outcome};
  if (lone.outcome == Outcome::kPass && !lone.shader_case.is_only_compiled()) {
    take_output(folder.path(), lone.shader_case);
    lone.judgement = judge_case(lone.shader_case, driver.subject.capabilities, time, focus);
    lone.outcome = outcome_of(lone.judgement);
  }
  return lone;
}

// A crash names no workgroup, and a fault that is in one is mostly in the first too.
std::optional<LoneRun> run_cut_down(const ShaderCase& whole, const CaseJudgement& judgement, const ReplayDriver& driver,
                                    Seconds time, const std::function<bool(const LoneRun&)>& is_enough) {
  const reference::WorkgroupId first{};
  for (const reference::WorkgroupId& workgroup : std::set{first, judgement.wrong_workgroup().value_or(first)}) {
    for (ShaderCase& cut : cut_down_cases(whole, workgroup, driver.subject.capabilities, time)) {
      if (LoneRun lone = run_alone(std::move(cut), driver, time, workgroup); is_enough(lone)) {
        return lone;
      }
    }
  }
  return std::nullopt;
}

Outcome outcome_of(const CaseJudgement& judgement) {
  if (judgement.finding == reference::Finding::kAgrees) {
    return Outcome::kPass;
  }
  const bool is_wrong = judgement.finding == reference::Finding::kDriverFault || judgement.is_wrong_unblamed;
  return is_wrong ? Outcome::kWrong : Outcome::kSkipped;
}

}  // namespace vkvet
