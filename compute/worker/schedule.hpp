#pragma once

#include "compute/vulkan/gpu.hpp"
#include "compute/worker/job_monitor.hpp"

namespace vkvet {

// A plan's dispatches and transfers, bound to buffers and cut into submissions that stay far below any watchdog's
// limit.
class Schedule {
 public:
  struct Step {
    std::function<void(const Commands&, Interval groups)> record;
    std::uint64_t groups = 0;
    int stage = 0;
    bool transfers = false;
  };

  Schedule(const Gpu& gpu, std::vector<Step> steps);

  // Runs every workgroup once, in pieces that start at one workgroup and grow as their times allow. If the monitor
  // knows the case to be very short, one piece is as safe.
  void run_carefully(JobMonitor& monitor);

  // For the same plan on other buffers: takes over the times that run_carefully() found.
  void calibrate_like(const Schedule& other) { group_seconds_ = other.group_seconds_; }

  // Seconds for one run, sampled for about `duration_s` in all. Each repeat waits for the one before. Needs
  // calibration.
  std::vector<double> time(double duration_s, JobMonitor& monitor, bool host_clock = false) const;

  // Both clocks, over a submission that repeats the start of the plan for about `duration_s`. Needs calibration.
  Clocks clocks(double duration_s, JobMonitor& monitor) const;

 private:
  struct Piece {
    std::size_t step;
    Interval groups;
  };
  using Submission = std::vector<Piece>;

  void run_in_growing_pieces(JobMonitor& monitor);
  std::vector<Submission> submissions() const;
  void record(const Commands& commands, const Submission& pieces, std::uint32_t repeats) const;
  double run(const std::vector<Submission>& all, std::uint32_t repeats, JobMonitor& monitor,
             bool host_clock = false) const;

  const Gpu* gpu_;
  std::vector<Step> steps_;
  bool transfers_;
  std::vector<double> group_seconds_;  // For each step.
};

}  // namespace vkvet
