#include "compute/worker/job_monitor.hpp"

#include "base/text/text.hpp"
#include "compute/kernels/common/host.hpp"
#include "compute/vulkan/gpu.hpp"

namespace vkvet {

void JobMonitor::heartbeat() {
  constexpr double kIntervalS = 0.1;
  if (const double now = seconds(); now - last_heartbeat_s_ > kIntervalS) {
    last_heartbeat_s_ = now;
    announce_({.kind = Event::Kind::kRunning});
  }
}

void JobMonitor::announce_tunings(std::span<const Tuning> tunings) const {
  announce_({.kind = Event::Kind::kRunning, .tunings = {tunings.begin(), tunings.end()}});
}

void JobMonitor::expect(double remaining_s) const {
  const double total_s = seconds() - compile_s_ - excused_s_ + remaining_s;
  if (budget_s_ && total_s > *budget_s_) {
    throw JobEnded(
        SkipReason::kTooSlow,
        formatted("too slow here: it would take {} or more, and the suite allows {}; name the case to run it",
                  format_microseconds(total_s * 1e6), format_microseconds(*budget_s_ * 1e6)));
  }
}

void JobMonitor::expect(const Stopwatch& phase, double part) const {
  // Threads and staging buffers are still being set up before this.
  constexpr double kLongEnoughS = 0.1;
  if (const double spent_s = phase.seconds(); spent_s > kLongEnoughS && part > 0 && part < 1) {
    expect(spent_s * (1 - part) / part);
  }
}

void JobMonitor::compile(std::size_t count, const std::function<void(std::size_t)>& compile_one) {
  announce_({.kind = Event::Kind::kCompiling});
  const Stopwatch compiling;
  parallel_for(count, [&](std::size_t index) {
    compile_one(index);
    announce_({.kind = Event::Kind::kCompiling});
  });
  compile_s_ += compiling.seconds();
  announce_({.kind = Event::Kind::kRunning});
}

}  // namespace vkvet
