#include "compute/kernels/matmul/cooperative/khr_tiles.hpp"

#include <algorithm>

#include "compute/kernels/matmul/planning/product_plan.hpp"

namespace vkvet {
namespace {

// Sizes count in matrices of the device's shape, so that the same list suits every shape.
struct Layout {
  std::uint32_t blocks_m, blocks_n, subgroups_m, subgroups_n, steps, stages;
  std::uint32_t ahead = 0;
  std::uint32_t slices = 1;
};

constexpr Layout kLayouts[] = {
    // Both operands staged.
    {4, 4, 2, 2, 4, 1},
    {4, 5, 2, 2, 4, 1},
    {4, 3, 2, 2, 4, 1},
    {4, 3, 2, 2, 2, 2},
    {4, 2, 2, 2, 4, 1},
    {2, 4, 4, 2, 4, 1},
    {2, 4, 4, 1, 4, 1},
    {2, 2, 2, 2, 4, 2},
    {2, 2, 2, 2, 2, 2},
    {2, 2, 4, 1, 4, 2},
    {1, 1, 4, 1, 8, 2},
    {1, 1, 2, 1, 2, 1},
    {3, 3, 2, 2, 2, 2},
    {6, 3, 2, 2, 2, 2},
    {4, 5, 2, 2, 2, 2},
    // b streamed.
    {8, 4, 1, 8, 4, 2, 1},
    {8, 3, 1, 4, 4, 2, 2},
    {6, 4, 1, 8, 4, 2, 1},
    {4, 4, 1, 8, 4, 2, 1},
    {4, 2, 1, 4, 4, 2, 2},
    // k in slices.
    {1, 1, 1, 1, 16, 2, 0, 8},
    {2, 1, 1, 1, 16, 1, 0, 8},
    {4, 2, 1, 2, 4, 2, 0, 4},
    {6, 2, 1, 2, 4, 2, 0, 4}};

static_assert(std::ranges::all_of(kLayouts, [](const Layout& layout) {
  return layout.steps % layout.slices == 0 && (layout.slices == 1 || layout.ahead == 0);
}));

// With more than this, a lane's sums leave it too few registers on any GPU.
constexpr std::uint32_t kMostSumBytes = 512;

std::uint32_t sum_bytes(const CoopmatShape& shape) { return shape.c == "f16" ? 2 : 4; }

bool suits(const Layout& layout, const CoopmatShape& shape, std::uint32_t subgroup_size) {
  const std::uint32_t blocks = layout.blocks_m * layout.blocks_n;
  const bool loads_whole_rows =
      layout.subgroups_m * layout.subgroups_n * layout.slices * subgroup_size % (layout.steps * shape.k / 8) == 0;
  // Where matrices are emulated, 32 of them have taken minutes to compile. The shader does not unroll their steps.
  const bool compiles_soon = shape.k >= 16 || (blocks <= 16 && layout.ahead <= 1);
  return loads_whole_rows && compiles_soon &&
         blocks * shape.m * shape.n * sum_bytes(shape) <= kMostSumBytes * subgroup_size;
}

// Adds a copy of each tile that narrows the operand itself. A streamed b is narrowed as it is cut into blocks.
void add_narrowing(std::vector<Tuning>& tiles, std::size_t input) {
  for (Tuning tile : std::vector(tiles)) {
    if (input == 0 || !tile.contains("ahead")) {
      tile[input == 0 ? "narrow_a" : "narrow_b"] = 1;
      tiles.push_back(std::move(tile));
    }
  }
}

}  // namespace

std::vector<Tuning> khr_tiles(const Matmul& problem, const CoopmatShape& shape, std::uint32_t subgroup_size) {
  std::vector<Tuning> tiles;
  for (const Layout& layout : kLayouts) {
    const auto& [blocks_m, blocks_n, subgroups_m, subgroups_n, steps, stages, ahead, slices] = layout;
    if (!suits(layout, shape, subgroup_size) || (ahead != 0 && !problem.has_plain_operands())) {
      continue;
    }
    Tuning& tile = tiles.emplace_back(
        tile_tuning(blocks_m * subgroups_m * shape.n, blocks_n * subgroups_n * shape.m, steps * shape.k,
                    {{"blocks_m", blocks_m}, {"blocks_n", blocks_n}, {"stages", stages}}));
    if (slices != 1) {
      tile["slices"] = slices;
    }
    if (ahead != 0) {
      tile["ahead"] = ahead;
    }
  }
  for (const std::size_t input : {0, 1}) {
    if (problem.has_plain_operands() && problem.k % 8 == 0 && problem.types.at(input) == "f32") {
      add_narrowing(tiles, input);
    }
  }
  return tiles;
}

std::uint32_t khr_subgroups(const Tuning& tile, const CoopmatShape& shape) {
  const std::uint32_t slices = tile.contains("slices") ? tile.at("slices") : 1;
  return slices * tile.at("tile_m") * tile.at("tile_n") /
         (tile.at("blocks_m") * tile.at("blocks_n") * shape.m * shape.n);
}

// Room for the staged tiles, or afterwards for a row of each subgroup's sums.
std::uint32_t khr_shared_bytes(const Tuning& tile, const CoopmatShape& shape) {
  const std::uint32_t rows = tile.at("tile_m") + (tile.contains("ahead") ? 0 : tile.at("tile_n"));
  return std::max(rows * (tile.at("stages") * tile.at("tile_k") + 8) * 2,
                  khr_subgroups(tile, shape) * shape.m * (tile.at("blocks_m") * shape.n + 8) * sum_bytes(shape));
}

}  // namespace vkvet
