#pragma once

#include "compute/worker/background_compiler.hpp"
#include "compute/worker/schedule.hpp"

namespace vkvet {

// The pipelines that a worker has compiled, which it keeps for later jobs.
class Pipelines {
 public:
  Pipelines(const Gpu& gpu, std::uint64_t most_bound_bytes)
      : gpu_(&gpu), most_bound_bytes_(most_bound_bytes), background_(gpu) {}

  // Compiles what the plans need and is missing, on all cores.
  void compile(std::span<const Plan> plans, JobMonitor& monitor);

  // Begins that on the spare cores, and returns. compile() must still be called for each plan.
  void compile_in_background(std::span<const Plan> plans) { background_.add(missing_from(plans)); }
  bool compiles_in_background() const { return background_.is_busy(); }

  // One for each of a compiled plan's pipelines.
  std::vector<ShaderStatistics> statistics(const Plan& plan) const;

  // False once a pipeline has shown that the driver does not tell them.
  bool may_report_spills() const;

  // Binds a compiled plan to its slices' buffers.
  Schedule schedule(const Plan& plan, std::span<const BufferView> views) const;

 private:
  // In the order in which the plans need them.
  std::vector<Program> missing_from(std::span<const Plan> plans) const;

  const Gpu* gpu_;
  std::uint64_t most_bound_bytes_;
  std::map<Program, std::shared_ptr<Pipeline>> compiled_;
  BackgroundCompiler background_;
};

}  // namespace vkvet
