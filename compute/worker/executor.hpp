#pragma once

#include "compute/worker/tuning_search.hpp"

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

  bool compiles_ahead() const { return pipelines_.compiles_in_background(); }

 private:
  class SurveyInstruments;

  void open(const Job& job);
  // How the job ended, unless it passed.
  std::optional<JobEnded> carry_out(JobContext context);
  void compile_ahead(const Job& job, JobMonitor& monitor);
  void check_and_tune(const JobContext& context);
  void check_and_time(const JobContext& context, const Tuning& tuning);
  Schedule verify(const JobContext& context, const Plan& plan);
  void measure(const JobContext& context, const Plan& plan, const Schedule& calibrated);

  const Gpu* gpu_;
  Capabilities capabilities_;
  Announce announce_;
  Tamper tamper_;
  Pipelines pipelines_;
  Canary canary_;
  PassedTunings passed_;
  std::optional<Case> case_;
  std::optional<Tensors> tensors_;
};

}  // namespace vkvet
