#include "compute/worker/shortlist.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

namespace vkvet {
namespace {

constexpr std::size_t kNeighbours = 32;

// How far a shape may be from the case that its pick is scaled from, as ratios.
constexpr double kReachAlongM = 2.5;
constexpr double kReachAlongN = 1.6;
constexpr double kReachAlongK = 2.5;

// A trial is kept if it saves at least this share of the time on one neighbour, or as much on several together.
constexpr double kLeastGain = 0.04;

// For each neighbour, the time of one trial with the best of its splits.
using Estimates = std::array<CostModel::Estimate, kNeighbours>;

// Multiples of these three fractions fill a cube evenly. The first neighbour is the shape itself.
Shape neighbour_of(Shape shape, std::size_t index) {
  constexpr std::array kStrides{0.8191725134, 0.6710436067, 0.5497004779};
  const auto moved = [&](std::uint64_t extent, double reach, double stride) {
    const double place = 2 * std::remainder(static_cast<double>(index) * stride, 1.0);
    return extent == 1 ? 1
                       : static_cast<std::uint64_t>(std::ceil(static_cast<double>(extent) * std::pow(reach, place)));
  };
  shape.m = moved(shape.m, kReachAlongM, kStrides[0]);
  shape.n = moved(shape.n, kReachAlongN, kStrides[1]);
  shape.k = moved(shape.k, kReachAlongK, kStrides[2]);
  return shape;
}

Estimates estimates_of(const TuningTrial& trial, const Shape& timed_on, const DeviceCosts& device) {
  CostModel::Splits splits{};
  if (const auto timed = trial.tuning.find(kSplits); timed != trial.tuning.end()) {
    splits[0] = static_cast<std::uint16_t>(timed->second);
    std::ranges::copy(trial.other_splits, splits.begin() + 1);
  }
  CostModel model;
  model.add(trial.tiling, splits, static_cast<float>(trial.median_us));
  model.fit(timed_on, device);
  Estimates estimates{};
  for (std::size_t index = 0; index < kNeighbours; ++index) {
    estimates[index] = {model.estimate(neighbour_of(timed_on, index), device).front()};
  }
  return estimates;
}

double gain_over(const Estimates& best, const Estimates& other) {
  const auto saving = [](CostModel::Estimate before, CostModel::Estimate after) {
    return std::max<double>(std::log(before.tagged_us / after.tagged_us), 0);
  };
  return std::transform_reduce(best.begin(), best.end(), other.begin(), 0.0, std::plus(), saving);
}

CostModel::Estimate faster_of(CostModel::Estimate first, CostModel::Estimate second) {
  return second.tagged_us < first.tagged_us ? second : first;
}

TuningTrial with_winning_splits(TuningTrial trial, const Estimates& own, const Estimates& best) {
  std::set<std::uint32_t> wanted{1};
  for (std::size_t index = 0; index < kNeighbours; ++index) {
    if (own[index].tagged_us <= best[index].tagged_us && own[index].option() > 0) {
      wanted.insert(trial.other_splits[own[index].option() - 1]);
    }
  }
  std::erase_if(trial.other_splits, [&](std::uint32_t splits) { return !wanted.contains(splits); });
  return trial;
}

}  // namespace

std::vector<TuningTrial> shortlist_of(std::span<const TuningTrial> trials, const Shape& timed_on,
                                      const DeviceCosts& device, std::size_t most) {
  std::vector<Estimates> estimates;
  for (const TuningTrial& trial : trials) {
    estimates.push_back(estimates_of(trial, timed_on, device));
  }
  std::set<std::size_t> others;
  Estimates best = estimates.front();
  const auto gain = [&](const Estimates& other) { return gain_over(best, other); };
  while (others.size() + 1 < most) {
    const auto next = std::ranges::max_element(estimates, {}, gain);
    if (gain(*next) < kLeastGain) {
      break;
    }
    others.insert(static_cast<std::size_t>(next - estimates.begin()));
    std::ranges::transform(best, *next, best.begin(), faster_of);
  }
  std::vector<TuningTrial> shortlist{trials.front()};
  for (const std::size_t index : others) {
    shortlist.push_back(with_winning_splits(trials[index], estimates[index], best));
  }
  return shortlist;
}

}  // namespace vkvet
