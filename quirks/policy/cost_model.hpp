#pragma once

// Scales the times that tunings took on one shape to another shape.
//
// A tuning's time is its overheads plus a rate times its work. The overheads are dispatches and passes over memory, at
// the device's measured costs. The work is that of the busiest processor: waves of workgroups times steps along k, with
// the padding of partly filled tiles. The rate is whatever makes this true of the trial.

#include <array>
#include <bit>

#include "quirks/model/shape.hpp"

namespace vkvet {

// The defaults are for a device whose probe did not measure them.
struct DeviceCosts {
  float processors = 32;
  float dispatch_us = 3;     // With the barrier after it.
  float element_us = 1e-5F;  // For each f32 element of a pass over memory.
};

// A few tunings that were timed on one shape. Each array has an element for each, so that all are evaluated at once.
class CostModel {
 public:
  static constexpr std::size_t kMostTunings = 8;

  // A tuning that took this many times as long as the best would need a poor estimate to win on a shape nearby.
  static constexpr double kHopelessRatio = 1.8;

  // The first is the one that was timed. Zeros fill the end.
  using Splits = std::array<std::uint16_t, TuningTrial::kMostSplits>;

  template <class T>
  using PerTuning = std::array<T, kMostTunings>;

  // A time, whose lowest bits say which tuning and which of its splits it is for. The least is then found by a plain
  // minimum.
  struct Estimate {
    float tagged_us;

    std::size_t tuning() const { return std::bit_cast<std::uint32_t>(tagged_us) % kMostTunings; }
    std::size_t option() const { return std::bit_cast<std::uint32_t>(tagged_us) % kTags / kMostTunings; }
  };

  std::size_t size() const { return size_; }

  // There must be room.
  void add(const Tiling& tiling, const Splits& splits, float microseconds);

  // Finds each tuning's rate. Call it once, after the last add() and before any estimate().
  void fit(const Shape& timed_on, const DeviceCosts& device);

  // For each tuning, the tagged time of the best of its splits; infinity past size(). Does not allocate.
  PerTuning<float> estimate(const Shape& shape, const DeviceCosts& device) const;

 private:
  static constexpr std::uint32_t kTags = 64;
  static_assert(kMostTunings * TuningTrial::kMostSplits <= kTags);

  struct Unsplit;

  Unsplit unsplit(const Shape& shape, const DeviceCosts& device) const;
  float overhead_us(const Unsplit& work, std::size_t tuning, float splits) const;
  float busiest_steps(const Unsplit& work, std::size_t tuning, float splits) const;

  std::uint32_t size_ = 0;
  std::uint32_t options_ = 1;  // The rows of `splits_` that are in use.
  PerTuning<float> tiles_per_m_{};
  PerTuning<float> tiles_per_n_{};
  PerTuning<float> steps_per_k_{};
  PerTuning<float> spare_n_{};
  PerTuning<float> least_waves_{};
  PerTuning<float> extra_steps_{};  // Beyond the whole part of a split's steps.
  PerTuning<float> dispatches_{};
  PerTuning<float> copies_{};
  PerTuning<float> overhead_share_{};  // 1, unless the overheads alone would have outlasted most of the trial.
  PerTuning<float> step_us_{};         // Until fit(), the time of the whole trial.
  std::array<PerTuning<float>, TuningTrial::kMostSplits> splits_{};
};

}  // namespace vkvet
