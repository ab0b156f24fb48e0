#pragma once

#include "compute/worker/canary.hpp"

namespace vkvet {

// What the steps of one job work with. It owns nothing.
struct JobContext {
  const Job* job = nullptr;
  const Variant* variant = nullptr;
  Result* result = nullptr;
  JobMonitor* monitor = nullptr;
  Pipelines* pipelines = nullptr;
  Tensors* tensors = nullptr;
  Canary* canary = nullptr;

  // From now on a failure, or the worker's death, is recorded with this tuning.
  void use_tuning(const Tuning& tuning) const {
    result->tuning = tuning;
    monitor->announce_tunings({&tuning, 1});
  }
};

}  // namespace vkvet
