#pragma once

// Runs a user's program once, to its end, and says what happened. verdict.hpp says whether that is a failure.

#include "base/os/process.hpp"
#include "base/os/programs/replayed_input.hpp"
#include "quirks/layer/report.hpp"

namespace vkvet {

struct TimeLimits {
  Seconds silence{300};  // A run hangs if it writes nothing for this long,
  Seconds total{1800};   // or takes this long.
  // A run that takes longer is cut short, which says nothing about it.
  std::optional<Seconds> allowance;
};

// The defaults, or else the one limit that the user gave.
TimeLimits time_limits(std::optional<Seconds> timeout);

// What one command did.
struct CommandRun {
  std::optional<Ending> ending;  // Empty if it was stopped: it hung, was cut short, or is a server.
  std::string output;            // The start and the end of a long one.
  std::string errors;
  bool output_is_whole = true;
  Seconds duration{0};
};

struct ProgramRun {
  CommandRun program;
  std::optional<CommandRun> test;
  bool served = false;              // The test ran beside the program.
  std::optional<std::string> hang;  // "wrote nothing for 300 s".
  bool cut_short = false;
  LayerReport vulkan;

  // The command whose output and duration count: for a server, that is its test.
  const CommandRun& work() const { return served ? *test : program; }
};

struct Supervised {
  Command program;
  // Starts when the program has ended well, or listens on a socket and is idle. It reads the program's output.
  std::optional<Command> test;
  TimeLimits limits;
  std::filesystem::path layer_report;  // Where the program's environment has the layer write; empty if it does not.
};

// Leaves no process behind, whatever it throws: Interrupted, or InputError if the program cannot be started.
ProgramRun supervise(const Supervised& what, ReplayedInput& input);

}  // namespace vkvet
