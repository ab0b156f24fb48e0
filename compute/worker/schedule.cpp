#include "compute/worker/schedule.hpp"

#include <algorithm>

namespace vkvet {
namespace {

constexpr std::uint64_t kMostRepeats = 8192;
// What a submission may take on the host's clock beyond its work.
constexpr double kLatencySeconds = 0.01;

std::uint64_t groups_within(double seconds, double group_seconds, std::uint64_t most) {
  return static_cast<std::uint64_t>(std::clamp(seconds / group_seconds, 1.0, static_cast<double>(most)));
}

}  // namespace

Schedule::Schedule(const Gpu& gpu, std::vector<Step> steps)
    : gpu_(&gpu), steps_(std::move(steps)), transfers_(std::ranges::any_of(steps_, &Step::transfers)) {
  std::ranges::stable_sort(steps_, {}, &Step::stage);
}

void Schedule::run_carefully(JobMonitor& monitor) {
  // No tuning is so much slower than another that, on a case this short, it could come near a watchdog.
  constexpr double kShortCaseSeconds = kSubmissionSeconds / 200;
  group_seconds_.clear();
  if (const std::optional<double> seconds = monitor.fastest_run_s(); seconds && *seconds < kShortCaseSeconds) {
    for (const Step& step : steps_) {
      group_seconds_.push_back(*seconds / static_cast<double>(step.groups));
    }
    run(submissions(), 1, monitor);
  } else {
    run_in_growing_pieces(monitor);
  }
}

void Schedule::run_in_growing_pieces(JobMonitor& monitor) {
  constexpr std::uint64_t kGrowth = 16;
  // A shorter piece may have left most of the device idle, and says little about the rest.
  constexpr double kTellingSeconds = kSubmissionSeconds / 2;
  for (auto step = steps_.begin(); step != steps_.end(); ++step) {
    std::uint64_t stage_groups = 0;
    for (auto later = step; later != steps_.end() && later->stage == step->stage; ++later) {
      stage_groups += later->groups;
    }
    double group_seconds = kSubmissionSeconds;
    for (Interval piece{0, 1}; piece.first < step->groups;) {
      const Stopwatch on_host;
      const double reported = gpu_->submit([&](const Commands& commands) { step->record(commands, piece); });
      const bool first = piece.first == 0;
      // Timestamps that run slow would lead to a watchdog. The host's time for the first piece may include compiling.
      const double seconds = first ? reported : std::max(reported, on_host.seconds() / 2 - kLatencySeconds);
      monitor.heartbeat();
      const double measured = seconds / static_cast<double>(piece.count);
      group_seconds = std::min(group_seconds, measured);
      piece.first += piece.count;
      if (first) {
        monitor.excuse(on_host.seconds());
      } else if (seconds > kTellingSeconds) {
        group_seconds = measured;
        monitor.expect(measured * static_cast<double>(stage_groups - piece.first));
      }
      const std::uint64_t next = groups_within(kSubmissionSeconds, measured, piece.count * kGrowth);
      piece.count = std::min(next, step->groups - piece.first);
    }
    group_seconds_.push_back(group_seconds);
  }
}

std::vector<Schedule::Submission> Schedule::submissions() const {
  std::vector<Submission> all;
  double room = 0;
  for (std::size_t step = 0; step < steps_.size(); ++step) {
    const double each = group_seconds_.at(step);
    for (const Interval groups :
         runs_of(steps_[step].groups, groups_within(kSubmissionSeconds, each, steps_[step].groups))) {
      const double seconds = each * static_cast<double>(groups.count);
      if (all.empty() || seconds > room) {
        all.emplace_back();
        room = kSubmissionSeconds;
      }
      all.back().push_back({step, groups});
      room -= seconds;
    }
  }
  return all;
}

void Schedule::record(const Commands& commands, const Submission& pieces, std::uint32_t repeats) const {
  for (std::uint32_t repeat = 0; repeat < repeats; ++repeat) {
    for (std::size_t i = 0; i < pieces.size(); ++i) {
      const Step& step = steps_[pieces[i].step];
      if (i == 0 ? repeat > 0 : step.stage != steps_[pieces[i - 1].step].stage) {
        commands.barrier(transfers_);
      }
      step.record(commands, pieces[i].groups);
    }
  }
}

double Schedule::run(const std::vector<Submission>& all, std::uint32_t repeats, JobMonitor& monitor,
                     bool host_clock) const {
  double seconds = 0;
  for (const Submission& pieces : all) {
    const auto work = [&](const Commands& commands) { record(commands, pieces, repeats); };
    seconds += host_clock ? gpu_->clock(work).host_s : gpu_->submit(work);
    monitor.heartbeat();
  }
  return seconds / repeats;
}

std::vector<double> Schedule::time(double duration_s, JobMonitor& monitor, bool host_clock) const {
  constexpr std::size_t kSamples = 5;
  const std::vector<Submission> all = submissions();
  const double sample_s = std::min(duration_s / kSamples, kSubmissionSeconds / 2);
  // Returns the time for one run, and how many make a sample.
  const auto calibrate = [&](std::uint32_t repeats) {
    const Stopwatch on_host;
    const double each = run(all, repeats, monitor, host_clock);
    // Also by the host's clock, in case the timestamps run slow.
    const std::uint64_t most = groups_within(4 * kSubmissionSeconds, on_host.seconds() / repeats, kMostRepeats);
    return std::pair(each, static_cast<std::uint32_t>(all.size() == 1 ? groups_within(sample_s, each, most) : 1));
  };
  auto [once, repeats] = calibrate(1);
  if (once >= duration_s) {
    return {once};
  }
  // On the host's clock one short run is mostly the submission's latency, which too few repeats would share.
  if (host_clock && repeats > 1) {
    repeats = calibrate(repeats).second;
  }
  std::vector<double> samples;
  for (const Stopwatch sampling;
       samples.size() < kSamples && (samples.size() < 2 || sampling.seconds() < 2 * duration_s);) {
    samples.push_back(run(all, repeats, monitor, host_clock));
  }
  return samples;
}

Clocks Schedule::clocks(double duration_s, JobMonitor& monitor) const {
  const Submission pieces = submissions().front();
  // Calibration trusts the timestamps, which are in question here.
  const Stopwatch once;
  run({pieces}, 1, monitor);
  const auto repeats = static_cast<std::uint32_t>(groups_within(duration_s, once.seconds(), kMostRepeats));
  return gpu_->clock([&](const Commands& commands) { record(commands, pieces, repeats); });
}

}  // namespace vkvet
