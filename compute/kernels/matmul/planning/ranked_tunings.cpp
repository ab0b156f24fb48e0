// Guesses which tiles suit a product, before anything has been timed. The first is a variant's default, and a probe
// tries the first few.

#include "compute/kernels/common/subgroups.hpp"
#include "compute/kernels/matmul/planning/product_plan.hpp"

namespace vkvet {
namespace {

// Costs count multiplications on one processor. They were fitted to the times of every tuning of some dozens of
// products on one GPU.
constexpr std::uint64_t kLoadingARow = 88;  // Of a tile, for each term.
constexpr std::uint64_t kNarrowingARowOfA = 160;
constexpr std::uint64_t kNarrowingARowOfB = 120;
constexpr std::uint64_t kBarrier = 128 << 10;
constexpr std::uint64_t kDispatch = 8 << 20;
constexpr std::uint64_t kConvertingAnElement = 245;
constexpr std::uint64_t kAddingUpAnElement = 465;
constexpr std::uint64_t kTermsToStartAndFinish = 36;

constexpr std::uint64_t kLeastSplit = 256;
constexpr std::uint64_t kMostWavesOfSplits = 4;

// What a tile costs, apart from its splits.
struct TileCost {
  std::uint64_t tiles = 0;
  std::uint64_t each_term = 0;
  std::uint64_t tile_k = 1;
  std::uint64_t converted_elements = 0;  // By a pass before the product, as far as that depends on the tuning.
};

std::uint64_t tiles_in(const Matmul& problem, const Tuning& tile) {
  const std::uint64_t across = ceil_div(problem.m, tile.at("tile_m")) * problem.matrices_used();
  const std::uint64_t rows = problem.rows_per_matrix();
  const std::uint64_t tile_n = tile.at("tile_n");
  // Experts have unequal shares, and on average half of each one's last tile is empty.
  return problem.routing ? across * std::max(rows + tile_n / 2, tile_n) / tile_n : across * ceil_div(rows, tile_n);
}

TileCost cost_of(const Matmul& problem, const Tuning& tile) {
  const std::uint64_t tile_m = tile.at("tile_m");
  const std::uint64_t tile_n = tile.at("tile_n");
  const bool narrows_a = tile.contains("narrow_a");
  const bool narrows_b = tile.contains("narrow_b");
  const std::uint64_t loads =
      tile_m * (narrows_a ? kNarrowingARowOfA : kLoadingARow) + tile_n * (narrows_b ? kNarrowingARowOfB : kLoadingARow);
  const bool converts_a = problem.types[0] == "f32" && !narrows_a;
  const bool converts_b = (problem.types[1] == "f32" && !narrows_b) || tile.contains("ahead");
  const std::uint64_t converted_rows = (converts_a ? problem.m : 0) + (converts_b ? problem.n : 0);
  return {.tiles = tiles_in(problem, tile),
          .each_term = tile_m * tile_n + loads + kBarrier / tile.at("tile_k"),
          .tile_k = tile.at("tile_k"),
          .converted_elements = converted_rows * problem.k * problem.batches};
}

// A device runs its tiles in waves. Converting operands and adding up parts each cost a dispatch and a pass over
// memory.
double estimate(const Matmul& problem, std::uint64_t processors, const TileCost& tile, std::uint64_t splits) {
  const auto pass = [&](std::uint64_t cost) { return cost == 0 ? 0 : kDispatch + cost / processors; };
  const std::uint64_t converting = pass(kConvertingAnElement * tile.converted_elements);
  const std::uint64_t adding_up = pass(splits == 1 ? 0 : kAddingUpAnElement * splits * problem.output.elements);
  const auto waves = static_cast<double>(ceil_div(tile.tiles * splits, processors));
  const std::uint64_t terms = round_up(ceil_div(problem.k, splits), tile.tile_k) + kTermsToStartAndFinish;
  return waves * static_cast<double>(tile.each_term * terms) + static_cast<double>(converting + adding_up);
}

std::uint32_t best_splits(const Matmul& problem, std::uint64_t processors, const TileCost& tile) {
  std::uint32_t best = 1;
  for (const std::uint32_t splits : {2, 3, 4, 6, 8, 16, 32}) {
    const bool may_pay =
        !problem.routing && tile.tiles * splits <= kMostWavesOfSplits * processors && splits * kLeastSplit <= problem.k;
    if (may_pay && estimate(problem, processors, tile, splits) < estimate(problem, processors, tile, best)) {
      best = splits;
    }
  }
  return best;
}

}  // namespace

std::vector<Tuning> ranked_tunings(const Matmul& problem, const Capabilities& capabilities,
                                   const std::vector<Tuning>& tiles) {
  const std::uint64_t processors = processors_of(capabilities);
  std::multimap<double, Tuning> ranked;
  for (Tuning tuning : tiles) {
    const TileCost cost = cost_of(problem, tuning);
    const std::uint32_t splits = best_splits(problem, processors, cost);
    tuning[kSplits] = splits;
    ranked.emplace(estimate(problem, processors, cost, splits), std::move(tuning));
  }
  std::vector<Tuning> tunings;
  tunings.reserve(ranked.size());
  for (auto& [time, tuning] : ranked) {
    tunings.push_back(std::move(tuning));
  }
  return tunings;
}

}  // namespace vkvet
