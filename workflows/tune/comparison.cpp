#include "workflows/tune/comparison.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "quirks/model/result.hpp"

namespace vkvet {
namespace {

// For 5, 6, 7 and 8 rounds: of all pairs of a run before and a run after, how many may point the other way. This is
// the Mann-Whitney U test, one-sided: at 0.4% for the first look, and stricter for the later ones, whose chances add
// up.
constexpr std::array<std::size_t, kMostRoundsToConfirm - kLeastRoundsToConfirm + 1> kMostPairsAgainst{0, 1, 2, 4};

std::vector<double> values_of(std::span<const Figures> runs, std::size_t figure) {
  std::vector<double> values(runs.size());
  std::ranges::transform(runs, values.begin(), [&](const Figures& run) { return run[figure].value; });
  return values;
}

bool is_clearly_above(const std::vector<double>& high, const std::vector<double>& low) {
  const std::size_t rounds = high.size();
  if (rounds != low.size() || rounds < kLeastRoundsToConfirm || median(high) <= kLeastRatio * median(low)) {
    return false;
  }
  std::size_t against = 0;
  for (const double value : high) {
    against += static_cast<std::size_t>(std::ranges::count_if(low, [&](double other) { return other >= value; }));
  }
  return against <= kMostPairsAgainst[std::min(rounds, kMostRoundsToConfirm) - kLeastRoundsToConfirm];
}

}  // namespace

RunComparison compare_runs(std::span<const Figures> before, std::span<const Figures> after) {
  RunComparison comparison;
  for (std::size_t figure = 0; figure < before.front().size(); ++figure) {
    const std::vector<double> old_values = values_of(before, figure);
    const std::vector<double> new_values = values_of(after, figure);
    FigureComparison compared{.before = before.front()[figure], .after = before.front()[figure]};
    compared.before.value = median(old_values);
    compared.after.value = median(new_values);
    const double ratio = compared.after.value / compared.before.value;
    compared.speedup = compared.before.lower_is_better ? 1 / ratio : ratio;
    if (is_clearly_above(new_values, old_values) || is_clearly_above(old_values, new_values)) {
      compared.difference = compared.speedup > 1 ? SpeedDifference::kFaster : SpeedDifference::kSlower;
    }
    comparison.push_back(std::move(compared));
  }
  return comparison;
}

RunComparison chained(RunComparison first, const RunComparison& second) {
  for (std::size_t index = 0; index < first.size(); ++index) {
    FigureComparison& figure = first[index];
    const FigureComparison& step = second[index];
    if (step.difference == SpeedDifference::kSame) {
      continue;
    }
    figure.after.value *= step.after.value / step.before.value;
    figure.speedup *= step.speedup;
    figure.difference = figure.speedup > 1 ? SpeedDifference::kFaster : SpeedDifference::kSlower;
    if (std::max(figure.speedup, 1 / figure.speedup) <= kLeastRatio) {
      figure.difference = SpeedDifference::kSame;
    }
  }
  return first;
}

double overall_speedup(const RunComparison& comparison) {
  double logarithms = 0;
  for (const FigureComparison& figure : comparison) {
    logarithms += std::log(figure.speedup);
  }
  return std::exp(logarithms / static_cast<double>(comparison.size()));
}

double best_speedup(const RunComparison& comparison) {
  return std::ranges::max_element(comparison, {}, &FigureComparison::speedup)->speedup;
}

double confirmed_speedup(const RunComparison& comparison) {
  double best = 1;
  for (const FigureComparison& figure : comparison) {
    best = figure.difference == SpeedDifference::kFaster ? std::max(best, figure.speedup) : best;
  }
  return best;
}

}  // namespace vkvet
