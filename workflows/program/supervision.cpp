#include "workflows/program/supervision.hpp"

#include <algorithm>

#include "base/core/error.hpp"
#include "base/os/programs/descendants.hpp"
#include "base/os/programs/process_tree.hpp"
#include "base/text/text.hpp"

namespace vkvet {
namespace {

constexpr std::uint64_t kMostBytesWritten = std::uint64_t{4} << 30;
// A wait of milliseconds that takes longer was suspended, as by Ctrl-Z. That time is not the program's.
constexpr Seconds kLongestWait{1};
constexpr Seconds kLookInterval{0.2};
// Processes that use less than this share of one core are idle.
constexpr double kIdleShare = 0.1;
// A server listens before it has loaded its model, so it is ready only once it is idle too. One that polls never is.
constexpr Seconds kIdleWhenReady{1};
constexpr Seconds kLongestWaitForIdle{60};
// What a launcher leaves behind may take this long to load Vulkan, and has done its work once it is idle this long.
constexpr Seconds kTimeToLoadVulkan{3};
constexpr Seconds kIdleWhenDone{2};
// A server that its test has killed may take a moment to die.
constexpr Seconds kTimeToDie{0.2};

class Supervisor {
 public:
  Supervisor(const Supervised& what, ReplayedInput& input) : what_(what), program_(start(what.program, input)) {}

  ProgramRun run() && {
    const bool is_ready = wait_for_program();
    run_.program.duration = last_end_.value_or(elapsed_);
    if (is_ready && what_.test && (run_.served || ending()->clean())) {
      run_test();
    }
    record(program_, run_.program);
    run_.program.ending = ending();
    tree_.stop();
    run_.vulkan = read_layer_report(what_.layer_report);
    return std::move(run_);
  }

 private:
  const ProcessTree::Member& start(const Command& command, ReplayedInput& input) {
    try {
      return tree_.start(command, input);
    } catch (const std::system_error& error) {
      throw InputError(printable(error.what()));
    }
  }

  static void record(const ProcessTree::Member& member, CommandRun& run) {
    run.ending = member.ending;
    run.output = member.output.text();
    run.errors = member.errors.text();
    run.output_is_whole = member.output.is_whole();
  }

  // A crash of a process that the program left running counts as the program's. So does any failure, if the program
  // was only its launcher.
  std::optional<Ending> ending() const {
    if (!program_.ending || !program_.ending->clean()) {
      return program_.ending;
    }
    for (const Ending& orphan : tree_.orphan_endings()) {
      const bool crashed = orphan.signal != 0 && !cause_of_signal(orphan.signal, Seconds(0));
      if (crashed || (is_launcher_ && orphan.exit_code != 0)) {
        return orphan;
      }
    }
    return program_.ending;
  }

  // Lets a moment pass. Returns false once a limit is reached.
  bool step() {
    const std::size_t endings_before = tree_.orphan_endings().size();
    const bool was_running = !program_.ending;
    const std::size_t bytes = tree_.pump();
    const Clock::time_point now = Clock::now();
    elapsed_ += std::min<Seconds>(now - last_step_, kLongestWait);
    last_step_ = now;
    if (program_.ending && (was_running || tree_.orphan_endings().size() > endings_before)) {
      last_end_ = elapsed_;
    }
    bytes_written_ += bytes;
    if (bytes > 0) {
      last_write_ = elapsed_;
    }
    return is_within_limits();
  }

  bool is_within_limits() {
    const TimeLimits& limits = what_.limits;
    if (elapsed_ > limits.total) {
      run_.hang = formatted("did not end within {:g} s", limits.total.count());
    } else if (elapsed_ - last_write_ > limits.silence) {
      run_.hang = formatted("wrote nothing for {:g} s", limits.silence.count());
    } else if (bytes_written_ > kMostBytesWritten) {
      run_.hang = formatted("wrote {} and did not end", format_bytes(kMostBytesWritten));
    } else if (limits.allowance && elapsed_ > *limits.allowance) {
      run_.cut_short = true;
    }
    return !run_.hang && !run_.cut_short;
  }

  // Until the program and the work that it left running have ended, or it serves. Returns false at a limit.
  bool wait_for_program() {
    while (step()) {
      const bool has_just_ended = last_end_ == elapsed_;
      if (program_.ending && !program_.ending->clean()) {
        return true;
      }
      const bool needs_watching = program_.ending || what_.test;
      if (!has_just_ended && (!needs_watching || elapsed_ - last_look_ < kLookInterval)) {
        continue;
      }
      const Descendants processes;
      note_activity(processes);
      run_.served = what_.test && is_serving(processes);
      if (run_.served || (program_.ending && !has_work_left(processes))) {
        return true;
      }
    }
    return false;
  }

  void note_activity(const Descendants& processes) {
    const Seconds used = std::chrono::abs(processes.cpu_time() - cpu_time_);
    if (used > kIdleShare * (elapsed_ - last_look_) || processes.any_waits_for_disk()) {
      last_busy_ = elapsed_;
    }
    cpu_time_ = processes.cpu_time();
    last_look_ = elapsed_;
  }

  bool is_serving(const Descendants& processes) {
    if (!listening_since_ && processes.any_listens()) {
      listening_since_ = elapsed_;
    }
    return listening_since_ && !processes.empty() &&
           (elapsed_ - last_busy_ >= kIdleWhenReady || elapsed_ - *listening_since_ >= kLongestWaitForIdle);
  }

  // Call once the program itself has ended.
  bool has_work_left(const Descendants& processes) {
    if (processes.empty()) {
      // One may have ended since the last step.
      tree_.pump();
      return false;
    }
    const bool uses_vulkan = processes.any_has_loaded("libvulkan");
    const bool opened_vulkan = std::filesystem::exists(what_.layer_report);
    is_launcher_ = is_launcher_ || uses_vulkan || !opened_vulkan;
    if (!uses_vulkan && !opened_vulkan && !listening_since_) {
      return elapsed_ - *last_end_ < kTimeToLoadVulkan;
    }
    return (is_launcher_ || listening_since_) && elapsed_ - last_busy_ < kIdleWhenDone;
  }

  void run_test() {
    test_input_ = ReplayedInput(program_.output.text());
    const ProcessTree::Member& test = start(*what_.test, test_input_);
    const Seconds started = elapsed_;
    last_write_ = elapsed_;
    // If a server dies, its test may wait for ever.
    while (step() && !test.ending && (!ending() || ending()->clean())) {
    }
    run_.test.emplace().duration = elapsed_ - started;
    if (run_.served && test.ending && !test.ending->clean()) {
      for (const Clock::time_point end = after(kTimeToDie); Clock::now() < end;) {
        tree_.pump();
      }
    }
    record(test, *run_.test);
  }

  const Supervised& what_;
  Clock::time_point last_step_ = Clock::now();
  ReplayedInput test_input_;
  ProcessTree tree_;
  const ProcessTree::Member& program_;
  ProgramRun run_;
  bool is_launcher_ = false;
  std::uint64_t bytes_written_ = 0;
  Seconds cpu_time_{0};

  // Times since the start.
  Seconds elapsed_{0};
  Seconds last_write_{0};
  Seconds last_look_{0};
  Seconds last_busy_{0};
  std::optional<Seconds> last_end_;  // Of the program, or of a process that outlived it.
  std::optional<Seconds> listening_since_;
};

}  // namespace

TimeLimits time_limits(std::optional<Seconds> timeout) {
  return timeout ? TimeLimits{.silence = *timeout, .total = *timeout} : TimeLimits();
}

ProgramRun supervise(const Supervised& what, ReplayedInput& input) { return Supervisor(what, input).run(); }

}  // namespace vkvet
