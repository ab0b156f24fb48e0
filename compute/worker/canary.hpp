#pragma once

#include <limits>

#include "compute/kernels/common/case.hpp"
#include "compute/worker/pipelines.hpp"
#include "compute/worker/tensors.hpp"

namespace vkvet {

// Tells what state the device is in, by the simplest dispatch there is.
class Canary {
 public:
  Canary(const Gpu& gpu, Pipelines& pipelines);

  // Whether dispatches still write. Only evidence of a dead device counts: running out of memory here is none.
  bool lives(std::uint32_t seed, JobMonitor& monitor);

  // A GPU lowers its clocks while the host compiles and checks, and would then time one variant at half the speed of
  // the next. This keeps it busy with `load` until the canary is as fast again as it has been, or gives up on that.
  // It does nothing if it did so a moment ago.
  void raise_clocks(const Schedule& load, JobMonitor& monitor);

 private:
  void wait_for_clocks(const Schedule& load, JobMonitor& monitor);
  Schedule prepare(std::span<const BufferView> views, JobMonitor& monitor);

  const Gpu* gpu_;
  Pipelines* pipelines_;
  Case case_{kCanary};
  Variant variant_;
  Plan plan_;
  Tensors tensors_;
  std::optional<Schedule> timed_dispatch_;
  Stopwatch since_raised_;
  double best_seconds_ = std::numeric_limits<double>::infinity();
};

}  // namespace vkvet
