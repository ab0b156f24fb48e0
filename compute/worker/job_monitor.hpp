#pragma once

#include <atomic>
#include <chrono>
#include <functional>
#include <optional>
#include <span>

#include "compute/worker/protocol.hpp"

namespace vkvet {

class Stopwatch {
 public:
  double seconds() const { return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count(); }

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

// Sends an event to the supervisor. Called from several threads.
using Announce = std::function<void(const Event&)>;

// Keeps a job within its time budget, and its supervisor informed. Compiling does not count against the budget.
class JobMonitor {
 public:
  JobMonitor(Announce announce, std::optional<double> budget_s) : announce_(std::move(announce)), budget_s_(budget_s) {}

  // Call between submissions, from any thread.
  void heartbeat();

  // Call before compiling or running anything with these tunings: if the worker dies, one of them is to blame.
  void announce_tunings(std::span<const Tuning> tunings) const;

  // Throws JobEnded, as skipped, if work that will take this much longer breaks the budget.
  void expect(double remaining_s) const;
  // The same for a phase of which `part` is done, once it has run long enough to tell.
  void expect(const Stopwatch& phase, double part) const;

  // Once a job has its verdict it is finished whatever it takes.
  void lift_budget() { budget_s_.reset(); }

  // Compiles `count` shaders on all cores. The supervisor's deadline starts anew as each is done.
  void compile(std::size_t count, const std::function<void(std::size_t)>& compile_one);
  // For a first dispatch, which some drivers spend compiling.
  void excuse(double seconds) { excused_s_ += seconds; }

  // What the fastest tuning so far takes on the job's case. Empty unless the job is a search.
  std::optional<double> fastest_run_s() const { return fastest_run_s_; }
  void set_fastest_run(double seconds) { fastest_run_s_ = seconds; }

  double seconds() const { return clock_.seconds(); }
  double compile_seconds() const { return compile_s_; }

 private:
  Announce announce_;
  std::optional<double> budget_s_;
  std::optional<double> fastest_run_s_;
  Stopwatch clock_;
  double compile_s_ = 0;
  double excused_s_ = 0;
  std::atomic<double> last_heartbeat_s_ = -1;
};

}  // namespace vkvet
