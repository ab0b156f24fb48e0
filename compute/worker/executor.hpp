#pragma once

#include "compute/worker/canary.hpp"
#include "compute/worker/protocol.hpp"

namespace vkvet {

// Runs jobs on one device: checks a variant, searches its tunings, and times it. Consecutive jobs on one case share
// their buffers.
class Executor {
 public:
  // Called between a run and its check, with the output's slices. Tests damage them here.
  using Tamper = std::function<void(const Slice&, const BufferView&)>;

  // Plans keep within `capabilities`, which are the device's own or narrower.
  Executor(const Gpu& gpu, Capabilities capabilities, Announce announce, Tamper tamper = {});

  // A failure of the driver is in the result. Throws InputError for a job that names no case or variant.
  Result run(const Job& job);

 private:
  // What one job works with.
  struct Work {
    const Job* job;
    const Variant* variant;
    Pace* pace;
    Result* result;
  };

  class Survey;

  void open(const std::string& case_id);
  void compile_ahead(const Job& job, Pace& pace);
  void attempt(const Work& work);
  Schedule verify(const Work& work, const Plan& plan);
  void measure(const Work& work, const Plan& plan, const Schedule& calibrated);
  Tuning search(const Work& work, double seconds_to_beat);

  const Gpu* gpu_;
  Capabilities capabilities_;
  Announce announce_;
  Tamper tamper_;
  Pipelines pipelines_;
  Canary canary_;
  std::optional<Case> case_;
  std::optional<Tensors> tensors_;
};

}  // namespace vkvet
