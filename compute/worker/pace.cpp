#include "compute/worker/pace.hpp"

#include "base/text/text.hpp"
#include "compute/vulkan/gpu.hpp"

namespace vkvet {

void Pace::heartbeat() {
  constexpr double kInterval = 0.1;
  if (const double now = seconds(); now - last_heartbeat_s_ > kInterval) {
    last_heartbeat_s_ = now;
    announce_("run");
  }
}

void Pace::expect(double remaining_s) const {
  const double total = seconds() - compile_s_ - excused_s_ + remaining_s;
  if (budget_s_ && total > *budget_s_) {
    throw JobEnded(Outcome::kSkipped,
                   formatted("{}: it would take {} or more, and the suite allows {}; name the case to run it", kTooSlow,
                             format_microseconds(total * 1e6), format_microseconds(*budget_s_ * 1e6)));
  }
}

void Pace::expect(const Stopwatch& phase, double part) const {
  // Threads and staging buffers are still being set up before this.
  constexpr double kLongEnough = 0.1;
  if (const double spent = phase.seconds(); spent > kLongEnough && part > 0 && part < 1) {
    expect(spent * (1 - part) / part);
  }
}

void Pace::compile(const std::function<void()>& work) {
  announce_("compile");
  const Stopwatch compiling;
  work();
  compile_s_ += compiling.seconds();
  announce_("run");
}

}  // namespace vkvet
