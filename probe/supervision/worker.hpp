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

  // Whatever the driver does to the job is the result's outcome; what the host does to it never is a failure.
  // `planned`, from planned_results(), describes the result of a worker that dies. Throws DeviceUnavailable and
  // Interrupted.
  Result run(const Job& job, const Result& planned);

  // Compiles the shaders of these results on all cores, as `job` would have them. A failure here counts against none
  // of them, since each meets it again in its own job, but it is noted. The same goes for a crash in a later job while
  // they are still being compiled in the background.
  void compile_ahead(Job job, std::span<const Result> planned);

  // Ends the process unless it has the features enabled that the job needs, and no others. The next one will.
  void prepare_for(const Job& job);

  // Starts a process if there is none. Throws DeviceUnavailable and Interrupted.
  void open();

  // Ends the process in good order, so that the next job gets a fresh one.
  void close();
  // Just kills it, as the destructor does.
  void discard() { process_.reset(); }

  // What the worker said of the device, and those of notes.hpp that are about its processes.
  const std::map<std::string, std::string>& notes() const { return notes_; }

 private:
  // One job in one process.
  struct Attempt {
    Result result;
    bool compiling = false;       // What the worker was last known to do.
    std::vector<Tuning> tunings;  // Those that it was compiling or running then.
    bool is_void = false;         // It says nothing of the driver, and a fresh process may do better.
    bool blames_host = false;

    // Puts the result down to the host, if there is a cause.
    void excuse(const std::optional<HostCause>& cause);
  };

  Attempt undisturbed_attempt(const Job& job, const Result& planned);
  Attempt attempt_job(const Job& job, const Result& planned);
  void take_answer(Attempt& attempt, const Event& event);
  void take_death(Attempt& attempt, const Ending& ending, Seconds allowed);
  void void_if_compiling_ahead(Attempt& attempt);
  void void_if_paused(Attempt& attempt, std::uint32_t pauses_before) const;
  Result find_fatal_tuning(Job job, const Result& planned, const Attempt& death);

  Seconds allowance(bool compiling) const;
  std::string take_log();
  std::optional<Event> next_event(Clock::time_point deadline);

  LocalDevice device_;
  Deadlines deadlines_;
  std::optional<std::vector<std::string>> case_features_;  // Set while it runs shader cases.
  std::optional<Process> process_;
  Seconds suspended_at_start_{0};  // time_suspended() when the process started.
  std::string last_result_;        // The id of the last result from this process.
  std::string last_log_;           // What was printed during the last job that was answered.
  bool compiles_ahead_ = false;    // The process was compiling in the background when it last answered.
  std::map<std::string, std::string> notes_;
};

}  // namespace vkvet
