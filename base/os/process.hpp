#pragma once

#include <algorithm>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/os/descriptor.hpp"
#include "base/os/host_limits.hpp"
#include "base/os/interrupt.hpp"

namespace vkvet {

// Changes to this process's environment. An empty optional removes the variable.
using Environment = std::map<std::string, std::optional<std::string>>;

struct Command {
  std::vector<std::string> arguments;  // The first is the program: a path, or a name on PATH.
  Environment environment;
  std::filesystem::path folder;  // The working folder; empty for ours.
};

// How a child process ended.
struct Ending {
  bool timed_out = false;  // We killed it at a deadline.
  int signal = 0;
  int exit_code = 0;
  // Set if the host, and not the program, may be why it did not end cleanly: a limit, or a signal from outside.
  std::optional<HostCause> host_cause;

  bool clean() const { return !timed_out && signal == 0 && exit_code == 0; }
  // "did not end in time", "ended on signal 11 (Segmentation fault)", "exited with code 1".
  std::string describe() const;
};

// A child that cannot hang or flood its parent, or outlive it: it has a process group of its own, which is killed with
// it, and the kernel kills it if the thread that started it dies. Waits throw Interrupted. A deadline moves by the time
// for which the child or this process is stopped.
class Process {
 public:
  static constexpr std::size_t kMostLogBytes = 8 << 10;
  static constexpr std::size_t kMostLineBytes = 4 << 20;

  // Throws std::system_error if the program cannot be started.
  explicit Process(const Command& command);
  ~Process();
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;

  // Never blocks. A child that has gone is noticed by the next read.
  void write_line(std::string_view line);
  void close_input() { input_ = {}; }

  // The next line of standard output, without its newline; a longer one than kMostLineBytes comes in pieces.
  // Empty once the child has ended and its output is read, or at the deadline: then call finish().
  std::optional<std::string> read_line(Clock::time_point deadline);

  // Closes the child's input, lets it end by the deadline, and kills what is left of its group.
  Ending finish(Clock::time_point deadline);

  // The start and the end of what the child wrote to standard error since the last call.
  std::string take_log();

  // A limit of the host that the child has come near, or would with `bytes_wanted` more memory.
  std::optional<HostCause> shortage(std::uint64_t bytes_wanted) const { return use_.shortage(bytes_wanted); }
  // How often a wait has found that the child or this process had been stopped.
  std::uint32_t pauses() const { return pauses_; }
  // Whether the deadline has passed, as such pauses have moved it.
  bool is_past(Clock::time_point deadline) const { return Clock::now() >= postponed(deadline); }

 private:
  bool has_ended() const;
  bool is_stopped() const;
  Clock::time_point postponed(Clock::time_point deadline) const { return std::max(deadline, earliest_deadline_); }
  // Takes in what the child wrote, waiting at most until `deadline` and 50 ms. Returns whether output came.
  bool pump(Clock::time_point deadline);
  void append_log(std::string_view text);
  void kill_and_reap() noexcept;

  int id_ = 0;  // 0 once reaped.
  Ending ending_;
  Seconds cpu_time_{0};  // Known once it is reaped.
  ResourceUse use_;
  std::uint32_t pauses_ = 0;
  Clock::time_point earliest_deadline_;  // Where the last pause moved the deadline to.
  Descriptor input_;
  Descriptor output_;
  Descriptor errors_;
  std::string unread_;
  std::string log_;
  std::size_t log_bytes_dropped_ = 0;
};

struct Completed {
  Ending ending;
  std::string output;  // The first Process::kMostLineBytes or so.
  std::string log;
};

// Runs a command with no input.
Completed run_to_end(const Command& command, Seconds time_limit);

}  // namespace vkvet
