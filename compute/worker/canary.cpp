#include "compute/worker/canary.hpp"

#include <cmath>

namespace vkvet {

Canary::Canary(const Gpu& gpu, Pipelines& pipelines)
    : gpu_(&gpu),
      pipelines_(&pipelines),
      variant_(case_.variant(kPortable, gpu.found().capabilities, false)),
      plan_(variant_.plan({})),
      tensors_(gpu, case_.problem()) {}

Schedule Canary::prepare(std::span<const BufferView> views, JobMonitor& monitor) {
  pipelines_->compile({&plan_, 1}, monitor);
  tensors_.poison(plan_, views, monitor);
  Schedule schedule = pipelines_->schedule(plan_, views);
  schedule.run_carefully(monitor);
  return schedule;
}

bool Canary::lives(std::uint32_t seed, JobMonitor& monitor) try {
  monitor.lift_budget();
  timed_dispatch_.reset();  // Its buffers may go.
  const std::vector<BufferView> views = tensors_.provide(plan_, {seed}, monitor);
  prepare(views, monitor);
  const auto mismatch = tensors_.inspect(plan_, views, *case_.problem().check({seed}, variant_), monitor);
  return !mismatch || mismatch->kind != "unwritten";
} catch (const JobEnded& end) {
  return end.outcome != Outcome::kDeviceLost;
} catch (const std::system_error& error) {
  const auto end = gpu_->diagnose(error);
  return !end || end->outcome != Outcome::kDeviceLost;
}

void Canary::raise_clocks(const Schedule& load, JobMonitor& monitor) {
  constexpr double kTooShortToDropSeconds = 0.03;
  const bool are_raised = timed_dispatch_ && since_raised_.seconds() < kTooShortToDropSeconds;
  if (gpu_->found().device.type != "cpu" && !are_raised) {
    wait_for_clocks(load, monitor);
    since_raised_ = {};
  }
}

void Canary::wait_for_clocks(const Schedule& load, JobMonitor& monitor) {
  constexpr double kSampleSeconds = 0.0005;
  constexpr double kBurstSeconds = 0.025;
  constexpr int kFirstBursts = 2;
  constexpr double kPatienceSeconds = 0.5;
  // At full clocks the canary's time moves by a fifth with what ran before it, so only more than that starts a wait.
  constexpr double kLowered = 1.25;
  constexpr double kRaised = 1.1;
  if (!timed_dispatch_) {
    timed_dispatch_.emplace(prepare(tensors_.provide(plan_, {}, monitor), monitor));
  }
  const auto time_canary = [&] { return std::ranges::min(timed_dispatch_->time(kSampleSeconds, monitor)); };
  // A fresh process does not know how fast the canary can be, and may have begun with a long wait for the compiler.
  for (int burst = 0; std::isinf(best_seconds_) && burst < kFirstBursts; ++burst) {
    load.time(kBurstSeconds, monitor);
  }
  double seconds = time_canary();
  const Stopwatch warming;
  const bool lowered = seconds > kLowered * best_seconds_;
  while (lowered && seconds > kRaised * best_seconds_) {
    if (warming.seconds() > kPatienceSeconds) {
      best_seconds_ = seconds;
      return;
    }
    load.time(kBurstSeconds, monitor);
    seconds = time_canary();
  }
  best_seconds_ = std::min(best_seconds_, seconds);
}

}  // namespace vkvet
