#include "workflows/program/runner.hpp"

#include <algorithm>
#include <utility>

#include "base/core/error.hpp"
#include "base/os/files.hpp"
#include "base/os/programs/process_tree.hpp"
#include "base/os/scratch_path.hpp"
#include "base/text/text.hpp"
#include "engines/logs/common_errors.hpp"
#include "workflows/check/check_runs.hpp"
#include "workflows/exec/inventory.hpp"

namespace vkvet {
namespace fs = std::filesystem;
namespace {

constexpr std::size_t kLinesShown = 8;
constexpr std::size_t kMostBytesShown = 200;  // Of a line.
constexpr std::size_t kMostChangesNamed = 2;
constexpr int kShellCannotFind = 127;

Command shell_command(const std::string& line) { return {.arguments = {"sh", "-c", line}}; }

// The program may bring a driver of its own. If not, its first run shows that.
std::vector<LocalDevice> list_devices(const fs::path& driver) {
  return driver.empty() ? devices_if_any() : find_devices({.drivers = {driver}}).devices;
}

std::string describe_briefly(const Settings& settings) {
  const std::size_t changes = settings.hide.size() + settings.env.size();
  if (changes == 0) {
    return "no change";
  }
  return changes > kMostChangesNamed ? count_of(changes, "change") : describe(settings);
}

}  // namespace

ProgramRunner::ProgramRunner(const ProgramRequest& request, Progress& progress)
    : request_(request), progress_(progress), losses_(data_folder()) {
  if (!find_program(request.command.front())) {
    throw InputError(formatted("cannot start {}: there is no such program", printable(request.command.front())));
  }
  if (!request.expect.empty()) {
    expected_ = ExpectedOutput::from_file(request.expect);
  }
  // Better to learn this now than when the search has found something to save.
  fs::create_directories(data_folder());
  if (!is_writable(data_folder())) {
    throw InputError(formatted("cannot write to {}; set VKVET_HOME to another folder", data_folder().string()));
  }
  local_devices_ = list_devices(request.driver);
}

JudgedRun ProgramRunner::run(const Settings& settings, std::optional<Seconds> allowance) {
  if (!expected_ && !request_.reference.empty()) {
    expected_.emplace(run_reference().output, "the reference's");
  }
  if (const Seconds wait = losses_.wait_needed(); wait > Seconds(0)) {
    progress_.doing("waiting, since the device was lost twice within a minute");
    interruptible_sleep(wait);
  }
  progress_.doing(formatted("run {}, with {}{}{}", runs_ + 1, describe_briefly(settings),
                            progress_note_.empty() ? "" : "; ", progress_note_));
  JudgedRun run = run_under_layer(settings, allowance);
  ++runs_;
  if (run.verdict.may_have_reset_gpu() && !run.vulkan.devices.empty()) {
    losses_.note_loss();
  }
  if (run.verdict.symptom == RunSymptom::kTestFailed && run.verdict.code == kShellCannotFind) {
    throw InputError(formatted("the shell cannot run the test:\n{}", last_lines(*run.test)));
  }
  if (run.verdict.symptom == RunSymptom::kWrongOutput && !run.cut_short) {
    check_reference_repeats();
  }
  if (runs_ == 1) {
    first_devices_ = run.vulkan.devices;
    lock_gpus();
  }
  for (const UsedDevice& first : first_devices_) {
    const auto is_first = [&](const UsedDevice& used) { return is_same_gpu(used.device, first.device); };
    const auto again = std::ranges::find_if(run.vulkan.devices, is_first);
    const bool opened_again = again != run.vulkan.devices.end() && (again->refused.empty() || !again->used.empty());
    if (!opened_again && !run.verdict.may_have_reset_gpu() && runs_ > 1) {
      run.verdict = {.symptom = RunSymptom::kLeftDevice, .detail = "it no longer used " + printable(first.device.name)};
    }
  }
  return run;
}

JudgedRun ProgramRunner::run_under_layer(const Settings& settings, std::optional<Seconds> allowance) {
  const ScratchPath folder(make_private_folder());
  LayerOptions options = layer_options_;
  options.report_file = folder.path() / "layer-report";
  options.quiet = true;
  Settings with_driver = settings;
  if (!request_.driver.empty()) {
    with_driver.env.merge(driver_environment(fs::absolute(request_.driver)));
  }
  if (judging_time_) {
    add_capture(folder.path(), capture::kDefaultPerPipeline, with_driver, options);
  }
  Supervised what{.program = {.arguments = request_.command, .environment = layer_environment(with_driver, options)},
                  .limits = request_.limits,
                  .layer_report = options.report_file};
  what.limits.allowance = allowance;
  if (!request_.test.empty()) {
    what.test = shell_command(request_.test);
  }
  JudgedRun run{supervise(what, input_)};
  run.verdict = judge(run, expected_);
  if (judging_time_ && run.verdict.passes()) {
    run.verdict = judge_dispatches(run, with_driver, folder.path());
  }
  return run;
}

RunVerdict ProgramRunner::judge_dispatches(const ProgramRun& run, const Settings& settings, const fs::path& recording) {
  ProgramCheck check{.run = run};
  judge_recording(
      recording,
      {.settings = settings, .tool_version = request_.tool_version, .budget = *judging_time_, .keeps_faults = false},
      local_devices_, check);
  throw_if_interrupted();
  saw_undefined_shader_ = saw_undefined_shader_ || check.count(reference::Finding::kShaderFault) > 0;
  const auto wrong = std::ranges::find(check.findings, Outcome::kWrong, &DispatchFinding::outcome);
  if (wrong != check.findings.end()) {
    if (!std::exchange(has_stored_fault_, true)) {
      store_findings(check);
    }
    return {.symptom = RunSymptom::kWrongDispatch,
            .detail = wrong->finding == reference::Finding::kDriverFault
                          ? concat("the driver computed a dispatch of ", wrong->name, " wrongly")
                          : concat("a dispatch of ", wrong->name, " gave wrong values")};
  }
  if (!run.vulkan.devices.empty() && check.count(reference::Finding::kAgrees) == 0) {
    if (runs_ == 0 && request_.checks_dispatches) {
      throw InputError("none of the program's dispatches could be judged: `vkvet check` says why");
    }
    return {.symptom = RunSymptom::kUnjudged, .detail = "none of its dispatches could be shown to be right"};
  }
  return {};
}

CommandRun ProgramRunner::run_reference() {
  progress_.doing("running the reference");
  ProgramRun run = supervise({.program = shell_command(request_.reference), .limits = request_.limits}, input_);
  if (const RunVerdict verdict = judge(run, std::nullopt); !verdict.passes()) {
    throw InputError(formatted("the reference failed: {}\n{}", verdict.detail, last_lines(run.program)));
  }
  if (ExpectedOutput(run.program.output, "").is_empty()) {
    throw InputError("the reference wrote nothing to standard output, which is what is compared; 2>&1 adds its errors");
  }
  if (!run.program.output_is_whole) {
    throw InputError(formatted("the reference wrote more than {}; compare such output with --test",
                               format_bytes(ProcessTree::kMostKeptBytes)));
  }
  return std::move(run.program);
}

// Otherwise every run would fail, and the GPU would get the blame.
void ProgramRunner::check_reference_repeats() {
  if (request_.reference.empty() || reference_repeats_) {
    return;
  }
  if (const auto difference = expected_->difference(run_reference())) {
    throw InputError(formatted(
        "the reference does not repeat itself: in a second run {}. Fix its seed, and keep times out of its output",
        difference->detail));
  }
  reference_repeats_ = true;
}

// One lock for each model: two drivers of one GPU share a lock, on which this process would wait for itself.
void ProgramRunner::lock_gpus() {
  std::set<std::pair<std::optional<std::uint32_t>, std::optional<std::uint32_t>>> locked;
  for (const LocalDevice& local : local_devices_) {
    const bool is_used = std::ranges::any_of(
        first_devices_, [&](const UsedDevice& used) { return is_same_gpu(used.device, local.device); });
    if (is_used && locked.emplace(local.device.vendor_id, local.device.device_id).second) {
      locks_.emplace_back(local);
    }
  }
}

bool is_same_gpu(const Device& one, const Device& other) {
  return one.vendor_id == other.vendor_id && one.device_id == other.device_id && one.driver_id == other.driver_id;
}

std::string last_lines(const CommandRun& run) {
  std::string_view rest = trimmed(trimmed(run.errors).empty() ? run.output : run.errors);
  std::string shown;
  for (std::size_t count = 0; count < kLinesShown && !rest.empty(); ++count) {
    const std::size_t start = rest.rfind('\n') + 1;
    shown.insert(0, concat("  | ", printable(rest.substr(start, kMostBytesShown)), "\n"));
    rest = trimmed(rest.substr(0, start));
  }
  // A driver's complaint may be followed by a long dump.
  for (const ErrorSign& sign : common_errors()) {
    if (const std::optional<PatternMatch> match = sign.pattern.find(rest)) {
      return concat("  | ", printable(line_around(rest, *match).substr(0, kMostBytesShown)), "\n  | ...\n", shown);
    }
  }
  return shown;
}

}  // namespace vkvet
