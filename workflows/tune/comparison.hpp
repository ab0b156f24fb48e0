#pragma once

// Whether one setting is really faster than another. Runs scatter by a fifth on a GPU, so one pair shows nothing.

#include <span>
#include <vector>

#include "engines/engine.hpp"

namespace vkvet {

// The figures of one run. All runs of a program have the same ones, in the same order.
using Figures = std::vector<Figure>;

// With fewer rounds, runs that do not overlap would too often be chance. More than the most only cost time.
inline constexpr std::size_t kLeastRoundsToConfirm = 5;
inline constexpr std::size_t kMostRoundsToConfirm = 8;

enum class SpeedDifference { kSame, kFaster, kSlower };

// One figure under two settings.
struct FigureComparison {
  Figure before;  // The medians.
  Figure after;
  double speedup = 1;  // Above 1 is better, whichever way the figure points.
  // Other than kSame only if the medians differ by over a tenth, and chance would put the runs so far apart less than
  // once in 200 times.
  SpeedDifference difference = SpeedDifference::kSame;
};

using RunComparison = std::vector<FigureComparison>;

// Neither may be empty. Only equally many runs, kLeastRoundsToConfirm or more, can show a difference.
RunComparison compare_runs(std::span<const Figures> before, std::span<const Figures> after);

// From the start of `first` to the end of `second`, which starts where the first ends.
RunComparison chained(RunComparison first, const RunComparison& second);

// The geometric mean of the speedups.
double overall_speedup(const RunComparison& comparison);

// The largest of the speedups.
double best_speedup(const RunComparison& comparison);

// The largest of those that are kFaster; 1 if none is.
double confirmed_speedup(const RunComparison& comparison);

}  // namespace vkvet
