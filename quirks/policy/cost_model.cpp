#include "quirks/policy/cost_model.hpp"

#include <algorithm>
#include <limits>

namespace vkvet {
namespace {

// These were fitted to the times of every tuning of 582 products, convolutions and attentions on one GPU.
constexpr float kLanesOfABusyProcessor = 128;  // With fewer, it takes no less time.
constexpr float kIdleWaves = 0.25F;            // Of that many lanes: the first wave fills slowly, and the last drains.
constexpr float kHiddenWaste = 0.3F;           // Of a partly filled wave, by workgroups that share a processor.
constexpr float kTermsToFinish = 64;           // Storing an element costs as much as this many of its terms.
constexpr float kPassesOverASplit = 2;         // Its partial result is written, and read again.
constexpr float kLeastWorkShare = 0.3F;        // Of a trial's time.

float as_float(std::uint64_t count) {
  constexpr std::uint64_t kLargest = std::numeric_limits<std::int64_t>::max();
  return static_cast<float>(static_cast<std::int64_t>(std::clamp<std::uint64_t>(count, 1, kLargest)));
}

// These two vectorise on every x86-64 processor, which std::min and std::floor need not.
float least_of(float first, float second) { return first < second ? first : second; }
float whole_part(float value) { return static_cast<float>(static_cast<std::int32_t>(value)); }

// How many units hold a whole number of things.
float whole_units(float count, float units_per_thing) {
  constexpr auto kLargest = static_cast<float>(1 << 30);
  return whole_part(least_of((count - 0.5F) * units_per_thing, kLargest)) + 1;
}

}  // namespace

// What each tuning has to do on one shape, as far as that does not depend on its splits.
struct CostModel::Unsplit {
  PerTuning<float> waves;  // Workgroups for each processor.
  PerTuning<float> steps;  // Along k, less half a step.
  PerTuning<float> preparing_us;
  float dispatch_us;
  float adding_a_split_us;
};

inline CostModel::Unsplit CostModel::unsplit(const Shape& shape, const DeviceCosts& device) const {
  constexpr float kMostWaves = 1 << 14;  // Times any splits, they fit an integer.
  const float m = as_float(shape.m);
  const float n = as_float(shape.n);
  const float k = as_float(shape.k);
  const float batch = as_float(shape.batch);
  const float batch_per_processor = batch / device.processors;
  const float copying_us = n * k * batch * device.element_us;
  Unsplit work;
  work.dispatch_us = device.dispatch_us;
  work.adding_a_split_us = kPassesOverASplit * m * n * batch * device.element_us;
  for (std::size_t tuning = 0; tuning < kMostTunings; ++tuning) {
    const float along_m = whole_units(m, tiles_per_m_[tuning]);
    const float along_n = whole_units(n + spare_n_[tuning], tiles_per_n_[tuning]);
    work.waves[tuning] = least_of(along_m * along_n * batch_per_processor, kMostWaves);
    work.steps[tuning] = whole_units(k, steps_per_k_[tuning]) - 0.5F;
    work.preparing_us[tuning] = dispatches_[tuning] * device.dispatch_us + copies_[tuning] * copying_us;
  }
  return work;
}

inline float CostModel::overhead_us(const Unsplit& work, std::size_t tuning, float splits) const {
  const float adding_up_us = work.dispatch_us + splits * work.adding_a_split_us;
  return overhead_share_[tuning] * (work.preparing_us[tuning] + (splits > 1 ? adding_up_us : 0));
}

inline float CostModel::busiest_steps(const Unsplit& work, std::size_t tuning, float splits) const {
  constexpr float kJustUnderOne = 0.9999F;
  const float even_waves = work.waves[tuning] * splits;
  const float whole_waves = whole_part(even_waves + kJustUnderOne);
  const float waves = kHiddenWaste * even_waves + (1 - kHiddenWaste) * whole_waves;
  const float least_waves = least_waves_[tuning];
  const float paid_waves = (waves > least_waves ? waves : least_waves) + kIdleWaves * least_waves;
  const float steps = whole_part(work.steps[tuning] / splits) + extra_steps_[tuning];
  return paid_waves * steps;
}

void CostModel::add(const Tiling& tiling, const Splits& splits, float microseconds) {
  const std::size_t tuning = size_++;
  tiles_per_m_[tuning] = 1 / as_float(tiling.m);
  tiles_per_n_[tuning] = 1 / as_float(tiling.n);
  steps_per_k_[tuning] = 1 / as_float(tiling.k);
  spare_n_[tuning] = static_cast<float>(tiling.spare_n);
  least_waves_[tuning] = kLanesOfABusyProcessor / as_float(tiling.lanes);
  extra_steps_[tuning] = 1 + kTermsToFinish * steps_per_k_[tuning];
  overhead_share_[tuning] = 1;
  step_us_[tuning] = microseconds;
  dispatches_[tuning] = as_float(tiling.dispatches);
  copies_[tuning] = static_cast<float>(tiling.copies);
  for (std::uint32_t option = 0; option < splits.size(); ++option) {
    const bool exists = splits[option] != 0;
    splits_[option][tuning] = as_float(exists ? splits[option] : splits[0]);
    options_ = exists ? std::max(options_, option + 1) : options_;
  }
}

void CostModel::fit(const Shape& timed_on, const DeviceCosts& device) {
  // The unused elements are evaluated too, and must not divide by zero.
  for (PerTuning<float>& row : splits_) {
    std::fill(row.begin() + static_cast<std::ptrdiff_t>(size_), row.end(), 1.0F);
  }

  const Unsplit work = unsplit(timed_on, device);
  for (std::size_t tuning = 0; tuning < size_; ++tuning) {
    const float trial_us = step_us_[tuning];
    const float timed_splits = splits_[0][tuning];
    const float expected_overhead_us = overhead_us(work, tuning, timed_splits);
    const float work_us = std::max(trial_us - expected_overhead_us, kLeastWorkShare * trial_us);
    step_us_[tuning] = work_us / busiest_steps(work, tuning, timed_splits);
    overhead_share_[tuning] = (trial_us - work_us) / expected_overhead_us;
  }
}

CostModel::PerTuning<float> CostModel::estimate(const Shape& shape, const DeviceCosts& device) const {
  constexpr float kNever = std::numeric_limits<float>::infinity();
  const Unsplit work = unsplit(shape, device);
  PerTuning<float> least;
  least.fill(kNever);
  for (std::uint32_t option = 0; option < options_; ++option) {
    for (std::uint32_t tuning = 0; tuning < kMostTunings; ++tuning) {
      const float splits = splits_[option][tuning];
      const float time_us = overhead_us(work, tuning, splits) + step_us_[tuning] * busiest_steps(work, tuning, splits);
      const std::uint32_t tag = option * std::uint32_t{kMostTunings} + tuning;
      const auto tagged_us = std::bit_cast<float>((std::bit_cast<std::uint32_t>(time_us) & ~(kTags - 1)) | tag);
      least[tuning] = least_of(tagged_us, least[tuning]);
    }
  }
  for (std::uint32_t tuning = 0; tuning < kMostTunings; ++tuning) {
    least[tuning] = tuning < size_ ? least[tuning] : kNever;
  }
  return least;
}

}  // namespace vkvet
