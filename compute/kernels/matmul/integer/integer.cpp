// The tiled products that multiply a quantised a as bytes.

#include "compute/kernels/common/register_file.hpp"
#include "compute/kernels/common/subgroups.hpp"
#include "compute/kernels/matmul/cooperative/khr_tiles.hpp"
#include "compute/kernels/matmul/planning/product_plan.hpp"

namespace vkvet {
namespace {

// Of the bytes in byte_tiles.glsl, whose padding counts in pairs of words.
std::uint32_t staged_bytes(const Tuning& tile, std::uint32_t padding) {
  return (tile.at("tile_m") + tile.at("tile_n")) * (tile.at("tile_k") + 8 * padding);
}

// Their factors take a quarter as much again.
std::uint32_t shared_bytes(const Tuning& tile, std::uint32_t padding) {
  return staged_bytes(tile, padding) + staged_bytes(tile, 0) / 4;
}

Tuning blocked_tile(std::uint32_t m, std::uint32_t n, std::uint32_t k, std::uint32_t blocks_m, std::uint32_t blocks_n) {
  return tile_tuning(m, n, k, {{"blocks_m", blocks_m}, {"blocks_n", blocks_n}});
}

// How many lanes or subgroups share the tile, if one of their blocks has this many elements.
std::uint32_t sharers(const Tuning& tile, std::uint32_t block_elements) {
  return tile.at("tile_m") * tile.at("tile_n") / (tile.at("blocks_m") * tile.at("blocks_n") * block_elements);
}

Variant int_dot(const Matmul& problem, const Capabilities& capabilities) {
  const auto plan = [&](const Tuning& tuning) {
    Program program{.shader = "matmul/integer/int_dot." + problem.types[0],
                    .lanes = sharers(tuning, 1),
                    .shared_bytes = shared_bytes(tuning, 1)};
    program.specialise({{"BLOCK_M", tuning.at("blocks_m")}, {"BLOCK_N", tuning.at("blocks_n")}});
    return product_plan(problem, capabilities, {.b = OperandForm::kBytes}, program, tuning);
  };
  std::vector tiles{blocked_tile(128, 64, 64, 4, 8), blocked_tile(64, 64, 128, 4, 4), blocked_tile(64, 32, 128, 4, 4),
                    blocked_tile(32, 16, 128, 2, 2)};
  if (!small_register_file(capabilities)) {
    tiles.insert(tiles.begin(), blocked_tile(128, 128, 64, 4, 16));
  }
  return {.name = "int_dot",
          .features = {"int_dot"},
          .plan = plan,
          .tunings = ranked_tunings(problem, capabilities, tiles),
          .checked_on = Data::Kind::kExact,
          .reduced_precision = true};
}

// Sizes count in matrices of the device's shape, and k in groups.
std::vector<Tuning> int8_tiles(const Capabilities& capabilities, const CoopmatShape& shape,
                               std::uint32_t subgroup_size) {
  struct Layout {
    std::uint32_t blocks_m, blocks_n, subgroups_m, subgroups_n, groups;
  };
  std::vector<Layout> layouts{{2, 4, 4, 2, 4}, {2, 2, 4, 2, 4}, {2, 2, 2, 2, 4},
                              {1, 2, 4, 1, 4}, {1, 1, 4, 1, 4}, {1, 1, 2, 1, 4}};
  if (small_register_file(capabilities)) {
    layouts = {{1, 2, 4, 4, 4}, {1, 1, 4, 4, 4}};
  }
  std::vector<Tuning> tiles;
  for (const auto& [blocks_m, blocks_n, subgroups_m, subgroups_n, groups] : layouts) {
    const Tuning tile = blocked_tile(blocks_m * subgroups_m * shape.n, blocks_n * subgroups_n * shape.m,
                                     groups * kGroupElements, blocks_m, blocks_n);
    // Lanes load whole rows of a tile, and at the end each subgroup passes one matrix through the tile's bytes.
    const std::uint32_t subgroups = subgroups_m * subgroups_n;
    if (subgroups * subgroup_size % groups == 0 && subgroups * shape.m * shape.n * 4 <= staged_bytes(tile, 2)) {
      tiles.push_back(tile);
    }
  }
  return tiles;
}

Variant coopmat_int8(const Matmul& problem, const Capabilities& capabilities) {
  Variant variant{.name = "coopmat_int8",
                  .features = {"coopmat", "int8"},
                  .checked_on = Data::Kind::kExact,
                  .reduced_precision = true};
  const std::vector<CoopmatShape> shapes = subgroup_shapes(capabilities, "s8", "s32");
  const auto found = std::ranges::find_if(shapes, [](const CoopmatShape& shape) {
    return kGroupElements % shape.k == 0 && (shape.m | shape.n | shape.k) % 8 == 0 && (shape.m | shape.n) < 256;
  });
  if (found == shapes.end()) {
    variant.unsupported = "no advertised shape multiplies s8 into s32 with a k of 8, 16 or 32";
    return variant;
  }
  declare_shape(variant, *found);
  const SubgroupChoice subgroup = roomiest_subgroup(capabilities);
  variant.tunings = ranked_tunings(problem, capabilities, int8_tiles(capabilities, *found, subgroup.size));
  variant.plan = [&problem, &capabilities, subgroup, shape = *found](const Tuning& tuning) {
    Program program{.shader = "matmul/integer/coopmat_int8." + problem.types[0],
                    .lanes = sharers(tuning, shape.m * shape.n) * subgroup.size,
                    .shared_bytes = shared_bytes(tuning, 2)};
    specialise_matrices(program, shape, tuning);
    subgroup.apply_to(program);
    return product_plan(problem, capabilities, {.b = OperandForm::kBytes}, program, tuning);
  };
  subgroup.apply_to(variant, capabilities);
  return variant;
}

}  // namespace

std::vector<Variant> integer_variants(const Matmul& problem, const Capabilities& capabilities) {
  std::vector<Variant> all{int_dot(problem, capabilities)};
  // A matrix of bytes spans a whole group, and so can have only one scale.
  if (!problem.blocks->has_half_scales) {
    all.push_back(coopmat_int8(problem, capabilities));
  }
  return all;
}

}  // namespace vkvet
