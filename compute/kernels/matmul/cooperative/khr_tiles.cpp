#include "compute/kernels/matmul/cooperative/khr_tiles.hpp"

#include <algorithm>
#include <bit>

#include "compute/kernels/common/register_file.hpp"
#include "compute/kernels/matmul/planning/product_plan.hpp"

namespace vkvet {
namespace {

// Sizes count in matrices of the device's shape, so that the same list suits every shape.
struct Layout {
  std::uint32_t blocks_m, blocks_n, subgroups_m, subgroups_n, steps, stages;
  std::uint32_t ahead = 0;
  std::uint32_t slices = 1;
};

// Each row: the matrices of a subgroup along m and n, the subgroups along m and n, the steps of k in a tile, the
// stages, and perhaps `ahead` and `slices`.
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

// Split operands take twice the room, and a step has three times the multiplications.
constexpr Layout kSplitLayouts[] = {{4, 4, 2, 2, 2, 1}, {4, 3, 2, 2, 2, 1},        {2, 4, 4, 1, 2, 1},
                                    {3, 3, 2, 2, 2, 1}, {2, 2, 2, 2, 4, 1},        {2, 2, 4, 1, 4, 1},
                                    {1, 2, 4, 1, 4, 1}, {1, 1, 1, 1, 16, 1, 0, 8}, {2, 2, 1, 1, 8, 1, 0, 4}};

// For a small register file: many subgroups, each with few sums and little to fetch.
constexpr Layout kLightLayouts[] = {{2, 2, 4, 4, 2, 2}, {1, 4, 8, 2, 2, 2}, {1, 2, 8, 4, 4, 1},
                                    {1, 2, 4, 2, 2, 2}, {1, 1, 4, 2, 4, 2}, {1, 1, 4, 4, 2, 1}};

// What is left of such a file once addresses and the matrices being multiplied have theirs.
constexpr double kShareOfRegisters = 0.35;

static_assert(std::ranges::all_of(kLayouts, [](const Layout& layout) {
  return layout.steps % layout.slices == 0 && (layout.slices == 1 || layout.ahead == 0);
}));

// With more than this, a lane's sums leave it too few registers on any GPU.
constexpr std::uint32_t kMostSumBytes = 512;

std::uint32_t sum_bytes(const CoopmatShape& shape) { return shape.c == "f16" ? 2 : 4; }

bool suits(const Layout& layout, const Capabilities& capabilities, const CoopmatShape& shape,
           std::uint32_t subgroup_size) {
  const std::uint32_t lanes = layout.subgroups_m * layout.subgroups_n * layout.slices * subgroup_size;
  const bool loads_whole_rows = lanes % (layout.steps * shape.k / 8) == 0;
  // The shader does not unroll the steps of small matrices, which a ring of several would need.
  const bool can_stream = shape.k >= 16 || layout.ahead <= 1;
  return loads_whole_rows && can_stream &&
         can_hold_sums(capabilities, layout.blocks_m * layout.blocks_n, shape, subgroup_size);
}

std::uint32_t subgroups_of(const Tuning& tile, const CoopmatShape& shape) {
  const std::uint32_t along_m = tile.at("tile_m") / (tile.at("blocks_m") * shape.n);
  const std::uint32_t along_n = tile.at("tile_n") / (tile.at("blocks_n") * shape.m);
  return along_m * along_n * size_or(tile, "slices", 1);
}

// What a subgroup keeps in registers through a step: its sums, and its share of the next tiles.
std::uint64_t held_bytes(const Matmul& problem, const Tuning& tile, const CoopmatShape& shape,
                         std::uint32_t subgroup_size) {
  constexpr std::uint64_t kVectorsInPart = 3;  // Of a group of a quantised a.
  const std::uint64_t lanes = std::uint64_t{subgroups_of(tile, shape)} * subgroup_size;
  const auto loads = [&](const char* rows, std::uint32_t elements) {
    return ceil_div(std::uint64_t{tile.at(rows)} * tile.at("tile_k") / elements, lanes);
  };
  std::uint64_t of_a = loads("tile_m", 8) * (tile.contains("narrow_a") ? 2 : 1);
  if (problem.blocks != nullptr) {
    of_a = std::max(of_a, loads("tile_m", kGroupElements) * kVectorsInPart);
  }
  const std::uint64_t of_b = loads("tile_n", 8) * (tile.contains("narrow_b") ? 2 : 1);
  const std::uint64_t sums = std::uint64_t{tile.at("blocks_m")} * tile.at("blocks_n") * shape.m * shape.n;
  return sums * sum_bytes(shape) + (of_a + of_b) * 16 * subgroup_size;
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

std::vector<Tuning> tiles_of(std::span<const Layout> usual, const Matmul& problem, const Capabilities& capabilities,
                             const CoopmatShape& shape, std::uint32_t subgroup_size) {
  std::vector<Tuning> tiles;
  std::vector<Layout> layouts(usual.begin(), usual.end());
  if (small_register_file(capabilities)) {
    std::ranges::copy(kLightLayouts, std::back_inserter(layouts));
  }
  for (const Layout& layout : layouts) {
    const auto& [blocks_m, blocks_n, subgroups_m, subgroups_n, steps, stages, ahead, slices] = layout;
    if (!suits(layout, capabilities, shape, subgroup_size) || (ahead != 0 && !problem.has_plain_operands())) {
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
  drop_spilling_tunings(tiles, capabilities, kShareOfRegisters,
                        [&](const Tuning& tile) { return held_bytes(problem, tile, shape, subgroup_size); });
  return tiles;
}

}  // namespace

std::vector<CoopmatShape> usable_shapes(const Capabilities& capabilities, std::string_view operands,
                                        std::string_view sums) {
  std::vector<CoopmatShape> shapes = subgroup_shapes(capabilities, operands, sums);
  std::erase_if(shapes, [](const CoopmatShape& shape) {
    const std::uint32_t any_side = shape.m | shape.n | shape.k;
    return !std::has_single_bit(shape.k) || any_side % 8 != 0 || any_side > 255;
  });
  return shapes;
}

std::vector<Tuning> khr_tiles(const Matmul& problem, const Capabilities& capabilities, const CoopmatShape& shape,
                              std::uint32_t subgroup_size) {
  return tiles_of(kLayouts, problem, capabilities, shape, subgroup_size);
}

std::vector<Tuning> split_tiles(const Matmul& problem, const Capabilities& capabilities, const CoopmatShape& shape,
                                std::uint32_t subgroup_size) {
  return tiles_of(kSplitLayouts, problem, capabilities, shape, subgroup_size);
}

bool decodes_in_loop(const Matmul& problem, const Tuning& tile) {
  constexpr std::uint64_t kMostRows = 192;
  return problem.blocks != nullptr && problem.rows_per_matrix() <= kMostRows && tile.at("tile_k") % kGroupElements == 0;
}

bool can_hold_sums(const Capabilities& capabilities, std::uint32_t matrices, const CoopmatShape& shape,
                   std::uint32_t subgroup_size) {
  // Small matrices may be emulated, and then 32 of them have taken minutes to compile.
  const bool compiles_soon = shape.k >= 16 || matrices <= 16;
  const std::uint32_t sums = matrices * shape.m * shape.n;
  if (has_two_wave_sizes(capabilities)) {
    return compiles_soon && sums * 4 <= kMostSumBytes * 32;
  }
  return compiles_soon && sums * sum_bytes(shape) <= kMostSumBytes * subgroup_size;
}

Variant khr_variant(Variant variant, const Matmul& problem, const Capabilities& capabilities, const CoopmatShape& shape,
                    const SubgroupChoice& subgroup, const std::vector<Tuning>& tiles, KhrPlanner plan) {
  declare_shape(variant, shape);
  variant.tunings = ranked_tunings(problem, capabilities, tiles);
  variant.plan = [=, &problem, &capabilities](const Tuning& tuning) {
    return plan(problem, capabilities, shape, subgroup, tuning);
  };
  subgroup.apply_to(variant, capabilities);
  return variant;
}

void specialise_matrices(Program& program, const CoopmatShape& shape, const Tuning& tile) {
  // Vulkan's M runs along our n, and its N along our m.
  program.specialise({{"SHAPE_N", shape.m},
                      {"SHAPE_M", shape.n},
                      {"SHAPE_K", shape.k},
                      {"BLOCKS_M", tile.at("blocks_m")},
                      {"BLOCKS_N", tile.at("blocks_n")}});
}

Program khr_program(std::string shader, const Tuning& tile, const CoopmatShape& shape, const SubgroupChoice& subgroup,
                    std::uint32_t staged_rows, std::uint32_t terms) {
  constexpr std::uint32_t kPadding = 8;  // Elements, in each row of shared memory.
  const std::uint32_t slices = size_or(tile, "slices", 1);
  const std::uint32_t width = tile.at("blocks_m") * shape.n;
  const std::uint32_t subgroups = subgroups_of(tile, shape);
  // Room for the staged tiles, or afterwards for a row of each subgroup's sums.
  const std::uint32_t operand_bytes = staged_rows * (terms * tile.at("stages") * tile.at("tile_k") + kPadding) * 2;
  const std::uint32_t result_bytes = subgroups * shape.m * (width + kPadding) * sum_bytes(shape);

  Program program{.shader = std::move(shader),
                  .lanes = subgroups * subgroup.size,
                  .shared_bytes = std::max(operand_bytes, result_bytes)};
  specialise_matrices(program, shape, tile);
  program.specialise({{"STAGES", tile.at("stages")},
                      {"B_PARTS", tile.contains("narrow_b") ? 2 : 1},
                      {"SHARED_VECTORS", program.shared_bytes / 16},
                      {"SLICES", slices}});
  subgroup.apply_to(program);
  return program;
}

}  // namespace vkvet
