#pragma once

// Runs a user's program again and again, under the layer, with other settings each time.

#include "probe/discovery/machine.hpp"
#include "probe/supervision/care.hpp"
#include "probe/supervision/gpu_lock.hpp"
#include "probe/supervision/progress.hpp"
#include "workflows/exec/layer_environment.hpp"
#include "workflows/program/verdict.hpp"

namespace vkvet {

// A command, and how to tell whether a run of it works.
struct ProgramRequest {
  std::vector<std::string> command;
  std::filesystem::path expect;    // A file with the output that it must print.
  std::string reference;           // A shell command that prints that output.
  std::string test;                // A shell command that must succeed after it, or beside a server.
  bool checks_dispatches = false;  // Beside those. With none of those, dispatches are checked unasked.
  TimeLimits limits;
  std::filesystem::path driver;  // The manifest of the only driver that it is to see; empty for the loader's choice.
  std::string tool_version;

  bool checks_results() const { return !expect.empty() || !reference.empty() || !test.empty() || checks_dispatches; }
};

inline constexpr Seconds kDefaultJudgingTime{15};

inline constexpr std::string_view kUndefinedShaderWarning =
    "One of its shaders is undefined, and may be wrong on any driver: `vkvet check` names it.\n";

struct JudgedRun : ProgramRun {
  RunVerdict verdict;
};

class ProgramRunner {
 public:
  // Throws InputError for a program that does not exist, or a bad file of expected output.
  ProgramRunner(const ProgramRequest& request, Progress& progress);

  // Those that this process sees. The program may find others, as when a wrapper names its driver.
  const std::vector<LocalDevice>& local_devices() const { return local_devices_; }

  // What the layer applies in every run, besides the run's own settings.
  void set_layer_options(LayerOptions options) { layer_options_ = std::move(options); }

  // With a time, the runs from now on are recorded, and the reference has that long to judge the dispatches of each.
  // They are then too slow to be timed. The first driver's fault that one shows is stored, as by `check`.
  void set_judging_time(std::optional<Seconds> time) { judging_time_ = time; }

  // Whether the reference has found a shader at fault in such a run. No setting mends that, so the run still passes.
  bool saw_undefined_shader() const { return saw_undefined_shader_; }

  // Is shown beside the number of the run.
  void set_progress_note(std::string note) { progress_note_ = std::move(note); }

  // The first run fixes which GPUs the program uses, and from then on no other vkvet may use them. A later run fails if
  // it does without one: falling back to the CPU is no cure. A run that takes longer than `allowance` is cut short.
  // Throws Interrupted, and InputError if the reference or the test is at fault.
  JudgedRun run(const Settings& settings, std::optional<Seconds> allowance = std::nullopt);

  std::size_t runs() const { return runs_; }

  // Whether standard input is a pipe that has not ended, for which the program may be waiting.
  bool input_is_open() const { return input_.source().is_open(); }

 private:
  JudgedRun run_under_layer(const Settings& settings, std::optional<Seconds> allowance);
  RunVerdict judge_dispatches(const ProgramRun& run, const Settings& settings, const std::filesystem::path& recording);
  CommandRun run_reference();
  void check_reference_repeats();
  void lock_gpus();

  const ProgramRequest& request_;
  Progress& progress_;
  std::optional<Seconds> judging_time_;
  bool has_stored_fault_ = false;
  bool saw_undefined_shader_ = false;
  std::string progress_note_;
  ReplayedInput input_ = ReplayedInput::standard_input();
  std::optional<ExpectedOutput> expected_;
  bool reference_repeats_ = false;
  std::vector<LocalDevice> local_devices_;
  LayerOptions layer_options_;
  LossLimit losses_;
  std::vector<UsedDevice> first_devices_;
  std::vector<GpuLock> locks_;
  std::size_t runs_ = 0;
};

// Whether both are the same GPU under the same driver. A driver's switch may change the rest, even the name.
bool is_same_gpu(const Device& one, const Device& other);

// The end of what a run wrote to standard error, or else to standard output, after any earlier line that names a known
// error. It is indented, and safe for a terminal.
std::string last_lines(const CommandRun& run);

}  // namespace vkvet
