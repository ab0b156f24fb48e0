#include <bit>

#include "compute/kernels/matmul/product_plan.hpp"
#include "compute/kernels/subgroups.hpp"
#include "quirks/text.hpp"

namespace vkvet {
namespace {

Variant cooperative(const Matmul& problem, const std::string& name, const std::string& sums) {
  const bool f16_sums = sums == "f16";
  return {.name = f16_sums ? name + "_f16acc" : name,
          .features = {"coopmat", "fp16"},
          .checked_on = f16_sums ? Data::Kind::kSparse : Data::Kind::kExact,
          .reduced_precision = f16_sums || problem.types[0] == "f32" || problem.types[1] == "f32"};
}

// Sizes count in matrices of the device's shape, so that the same list suits every shape.
std::vector<Tuning> khr_tiles(const CoopmatShape& shape) {
  struct Layout {
    std::uint32_t blocks_m, blocks_n, subgroups_m, subgroups_n, steps, stages;
  };
  std::vector<Tuning> tiles;
  for (const Layout& layout : std::initializer_list<Layout>{{4, 4, 4, 2, 2, 1},
                                                            {4, 4, 4, 2, 1, 2},
                                                            {4, 4, 2, 2, 2, 2},
                                                            {4, 4, 2, 2, 4, 1},
                                                            {4, 2, 2, 4, 2, 2},
                                                            {4, 2, 2, 4, 4, 1},
                                                            {2, 4, 4, 1, 4, 1},
                                                            {2, 2, 2, 2, 4, 2},
                                                            {2, 2, 4, 1, 4, 2},
                                                            {1, 1, 4, 1, 8, 2},
                                                            {1, 1, 2, 1, 2, 1}}) {
    tiles.push_back(
        tile_tuning(layout.blocks_m * layout.subgroups_m * shape.n, layout.blocks_n * layout.subgroups_n * shape.m,
                    layout.steps * shape.k,
                    {{"blocks_m", layout.blocks_m}, {"blocks_n", layout.blocks_n}, {"stages", layout.stages}}));
  }
  return tiles;
}

Variant khr_variant(const Matmul& problem, const Capabilities& capabilities, const CoopmatShape& shape,
                    const SubgroupChoice& subgroup) {
  const auto subgroups = [shape](const Tuning& tuning) {
    return tuning.at("tile_m") * tuning.at("tile_n") /
           (tuning.at("blocks_m") * tuning.at("blocks_n") * shape.m * shape.n);
  };
  const auto shared_bytes = [](const Tuning& tuning) {
    return (tuning.at("tile_m") + tuning.at("tile_n")) * (tuning.at("stages") * tuning.at("tile_k") + 8) * 2;
  };
  std::vector<Tuning> tiles = khr_tiles(shape);
  // Lanes load whole rows of a tile, and at the end each subgroup passes one matrix through shared memory.
  std::erase_if(tiles, [&](const Tuning& tile) {
    return subgroups(tile) * subgroup.size % (tile.at("tile_k") / 8) != 0 ||
           subgroups(tile) * shape.m * shape.n * 4 > shared_bytes(tile);
  });
  Variant variant = cooperative(problem, "coopmat", shape.c);
  variant.tunings = ranked_tunings(problem, capabilities, tiles);
  variant.plan = [=, &problem, &capabilities](const Tuning& tuning) {
    Program program{
        .shader = "matmul/coopmat." + shape.c,
        .lanes = subgroups(tuning) * subgroup.size,
        .constants = {shape.m, shape.n, shape.k, tuning.at("blocks_m"), tuning.at("blocks_n"), tuning.at("stages")},
        .shared_bytes = shared_bytes(tuning)};
    subgroup.apply_to(program);
    return product_plan(problem, capabilities, Operands::kAlignedF16, program, tuning);
  };
  subgroup.apply_to(variant, capabilities);
  return variant;
}

// The largest shape at every subgroup size, and the other shapes at the usual size.
void add_khr_variants(const Matmul& problem, const Capabilities& capabilities, const std::string& sums,
                      std::vector<Variant>& all) {
  std::vector<CoopmatShape> shapes = subgroup_shapes(capabilities, "f16", sums);
  std::erase_if(shapes, [](const CoopmatShape& shape) {
    return !std::has_single_bit(shape.k) || (shape.m | shape.n | shape.k) % 8 != 0 ||
           (shape.m | shape.n | shape.k) > 255;
  });
  if (shapes.empty()) {
    all.push_back(cooperative(problem, "coopmat", sums));
    all.back().unsupported = formatted("no advertised shape multiplies f16 into {}", sums);
    return;
  }
  const std::vector<SubgroupChoice> subgroups = subgroup_choices(capabilities);
  for (const SubgroupChoice& subgroup : subgroups) {
    all.push_back(khr_variant(problem, capabilities, shapes[0], subgroup));
  }
  for (const CoopmatShape& shape : std::span(shapes).subspan(1)) {
    all.push_back(khr_variant(problem, capabilities, shape, subgroups[0]));
    all.back().name += formatted("_{}x{}x{}", shape.m, shape.n, shape.k);
  }
}

Variant nv_variant(const Matmul& problem, const Capabilities& capabilities, const std::string& sums) {
  std::vector<Tuning> tiles;
  for (const auto& [lanes, m, n, k, unroll] :
       std::initializer_list<std::array<std::uint32_t, 5>>{{256, 256, 128, 64, 4},
                                                           {256, 128, 256, 64, 4},
                                                           {256, 256, 128, 32, 8},
                                                           {256, 128, 256, 32, 8},
                                                           {256, 256, 256, 32, 4},
                                                           {256, 128, 128, 64, 4},
                                                           {128, 128, 128, 32, 8},
                                                           {128, 128, 128, 64, 4},
                                                           {128, 128, 64, 64, 4},
                                                           {128, 64, 64, 64, 4},
                                                           {128, 64, 32, 128, 2}}) {
    if (has_workgroup_shape(capabilities, {.m = n, .n = m, .k = k, .a = "f16", .c = sums, .invocations = lanes})) {
      tiles.push_back(tile_tuning(m, n, k, {{"lanes", lanes}, {"unroll", unroll}}));
    }
  }
  Variant variant = cooperative(problem, "coopmat2", sums);
  variant.features.emplace_back("coopmat2");
  variant.tunings = ranked_tunings(problem, capabilities, tiles);
  const SubgroupChoice subgroup = subgroup_choices(capabilities)[0];
  variant.plan = [=, &problem, &capabilities](const Tuning& tuning) {
    Program program{"matmul/coopmat2." + sums, tuning.at("lanes"), {tuning.at("unroll")}};
    subgroup.apply_to(program);
    return product_plan(problem, capabilities, Operands::kAlignedF16, program, tuning);
  };
  subgroup.apply_to(variant, capabilities);
  return variant;
}

}  // namespace

std::vector<Variant> cooperative_variants(const Matmul& problem, const Capabilities& capabilities) {
  std::vector<Variant> all;
  for (const std::string sums : {"f32", "f16"}) {
    add_khr_variants(problem, capabilities, sums, all);
    all.push_back(nv_variant(problem, capabilities, sums));
  }
  return all;
}

}  // namespace vkvet
