#include "compute/kernels/matmul/registers/registers.hpp"

#include "base/text/text.hpp"
#include "compute/kernels/common/register_file.hpp"
#include "compute/kernels/matmul/cooperative/khr_tiles.hpp"
#include "compute/kernels/matmul/planning/product_plan.hpp"

namespace vkvet {
namespace {

// This many lanes share a row of a matrix.
constexpr std::uint32_t kLanesInRow = 4;

// Blocks count in matrices of the device's shape. Every subgroup spans all of the tile's columns.
struct Layout {
  std::uint32_t blocks_m = 1;
  std::uint32_t blocks_n = 1;
  std::uint32_t subgroups = 8;
  std::uint32_t groups = 4;  // Of 32 elements, in a step along k. Formats without siblings take four at most.
  std::uint32_t stages = 2;
};

// NVIDIA's compiler declines to unroll eight groups of two blocks, and then decodes at half the speed.
constexpr Layout kLayouts[] = {{.blocks_n = 1, .subgroups = 4, .groups = 8},
                               {.blocks_n = 1, .groups = 8},
                               {.blocks_n = 2, .groups = 8},
                               {.blocks_n = 2, .subgroups = 16, .groups = 8},
                               {.blocks_m = 2, .blocks_n = 3, .subgroups = 4},
                               {.blocks_m = 2, .blocks_n = 4},
                               {.blocks_m = 2, .blocks_n = 6, .stages = 1},
                               {.blocks_m = 2, .blocks_n = 8, .stages = 1}};

bool suits(const Layout& layout, const Capabilities& capabilities, const CoopmatShape& shape,
           std::uint32_t subgroup_size) {
  const bool lanes_cover_rows = subgroup_size >= kLanesInRow && shape.n % (subgroup_size / kLanesInRow) == 0;
  // The blocks that its lanes hold would overflow a small register file by themselves.
  return lanes_cover_rows && shape.k <= 16 && !small_register_file(capabilities) &&
         can_hold_sums(capabilities, layout.blocks_m * layout.blocks_n, shape, subgroup_size);
}

}  // namespace

std::vector<Tuning> register_tiles(const Matmul& problem, const Capabilities& capabilities, const CoopmatShape& shape,
                                   std::uint32_t subgroup_size) {
  const bool paired = problem.blocks->has_siblings();
  std::vector<Tuning> tiles;
  for (const Layout& layout : kLayouts) {
    if (!suits(layout, capabilities, shape, subgroup_size)) {
      continue;
    }
    const std::uint32_t groups = paired ? layout.groups : std::min(layout.groups, kLanesInRow);
    Tuning tile =
        tile_tuning(layout.blocks_m * layout.subgroups * shape.n, layout.blocks_n * shape.m, groups * kGroupElements,
                    {{"blocks_m", layout.blocks_m}, {"blocks_n", layout.blocks_n}, {"stages", layout.stages}});
    // A dispatch that narrows b pays only for wide tiles, or where it also gathers b.
    if (!problem.has_plain_operands() || layout.blocks_n >= 4) {
      tiles.push_back(tile);
    }
    if (problem.has_plain_operands()) {
      tile["narrow_b"] = 1;
      tiles.push_back(tile);
    }
  }
  return tiles;
}

Plan register_plan(const Matmul& problem, const Capabilities& capabilities, const CoopmatShape& shape,
                   const SubgroupChoice& subgroup, const Tuning& tuning) {
  const OperandForms operands{.b = tuning.contains("narrow_b") ? OperandForm::kAsGiven : OperandForm::kF16};
  Program program = khr_program(formatted("matmul/registers/registers.{}.{}", problem.types[0], shape.c), tuning, shape,
                                subgroup, tuning.at("tile_n"));
  program.specialise({{"SUBGROUP", subgroup.size}, {"PAIRED", problem.blocks->has_siblings()}});
  // A matrix for each subgroup, and a flag: see lane_layout.glsl.
  program.shared_bytes += program.lanes / subgroup.size * shape.n * shape.k * 2 + 16;
  return product_plan(problem, capabilities, operands, program, tuning);
}

}  // namespace vkvet
