#pragma once

#include <span>

#include "probe/discovery/machine.hpp"

namespace vkvet {

// How long the worker may stay silent. While a job runs it reports between submissions, so a long job is no hang.
struct Deadlines {
  Seconds compile{60};  // Also for opening the device.
  Seconds run{30};      // Also for closing it.
  // Unless exact, they grow with the machine's load, and a software device, which compiles within its first dispatch,
  // gets both for running.
  bool exact = false;
};

// The device cannot be opened, which is no kernel's fault.
class DeviceUnavailable : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// Runs jobs on one device in a supervised vkvet-worker, which is started when needed and replaced after any failure.
class Worker {
 public:
  explicit Worker(LocalDevice device, Deadlines deadlines = {});

  // Whatever the driver does to the job is the result's outcome. `planned`, from planned_results(), describes the
  // result of a worker that dies. Throws DeviceUnavailable and Interrupted.
  Result run(const Job& job, const Result& planned);

  // Compiles the shaders of these results on all cores. Whatever goes wrong here counts against none of them: each
  // meets it again in its own job.
  void compile_ahead(std::span<const Result> planned);

  // Starts a process if there is none. Throws DeviceUnavailable and Interrupted.
  void open();

  // Ends the process in good order, so that the next job gets a fresh one. The destructor just kills it.
  void close();

  // What the worker said of the device, "teardown" if a process crashed or hung outside any job, and "incomplete" if
  // one gave up on a job.
  const std::map<std::string, std::string>& notes() const { return notes_; }

 private:
  Seconds allowance(bool compiling) const;
  std::string take_log();
  std::optional<Event> next_event(Clock::time_point deadline);
  // Empty if a process that had done other jobs was dead before it began this one.
  std::optional<Result> try_job(const Job& job, const Result& planned);

  LocalDevice device_;
  Deadlines deadlines_;
  std::optional<Process> process_;
  std::string last_result_;  // The id of the last result from this process.
  std::map<std::string, std::string> notes_;
};

}  // namespace vkvet
