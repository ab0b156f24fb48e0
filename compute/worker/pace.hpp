#pragma once

#include <atomic>
#include <chrono>
#include <functional>
#include <optional>
#include <string_view>

namespace vkvet {

class Stopwatch {
 public:
  double seconds() const { return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count(); }

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

// Tells the supervisor "compile" or "run". Called from several threads.
using Announce = std::function<void(std::string_view phase)>;

// Keeps a job within its time budget, and its supervisor informed. Compiling does not count against the budget.
class Pace {
 public:
  Pace(Announce announce, std::optional<double> budget_s) : announce_(std::move(announce)), budget_s_(budget_s) {}

  // Call between submissions, from any thread.
  void heartbeat();

  // Throws JobEnded, as skipped, if work that will take this much longer breaks the budget.
  void expect(double remaining_s) const;
  // The same for a phase of which `part` is done, once it has run long enough to tell.
  void expect(const Stopwatch& phase, double part) const;

  // Once a job has its verdict it is finished whatever it takes.
  void lift_budget() { budget_s_.reset(); }

  void compile(const std::function<void()>& work);
  // For a first dispatch, which some drivers spend compiling.
  void excuse(double seconds) { excused_s_ += seconds; }

  double seconds() const { return clock_.seconds(); }
  double compile_seconds() const { return compile_s_; }

 private:
  Announce announce_;
  std::optional<double> budget_s_;
  Stopwatch clock_;
  double compile_s_ = 0;
  double excused_s_ = 0;
  std::atomic<double> last_heartbeat_s_ = -1;
};

}  // namespace vkvet
