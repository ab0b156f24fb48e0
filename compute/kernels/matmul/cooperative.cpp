#include <bit>

#include "compute/kernels/matmul/product_plan.hpp"
#include "compute/kernels/subgroups.hpp"
#include "quirks/text.hpp"

namespace vkvet {
namespace {

// The type of the matrices that are multiplied.
std::string operand_type(const Matmul& problem) { return problem.types[0] == "bf16" ? "bf16" : "f16"; }

OperandForm aligned_operands(const Matmul& problem) {
  return operand_type(problem) == "bf16" ? OperandForm::kAlignedBf16 : OperandForm::kAlignedF16;
}

// Decoding a quantised a as each tile is staged saves a pass over memory, but is repeated for every tile along n.
bool decodes_in_loop(const Matmul& problem, const Tuning& tile) {
  constexpr std::uint64_t kMostRows = 192;
  return problem.blocks != nullptr && problem.rows_per_matrix() <= kMostRows && tile.at("tile_k") % kGroupElements == 0;
}

Variant cooperative(const Matmul& problem, const std::string& name, const std::string& sums) {
  const bool f16_sums = sums == "f16";
  return {.name = f16_sums ? name + "_f16acc" : name,
          .features = {"coopmat", operand_type(problem) == "bf16" ? "bf16" : "fp16"},
          .checked_on = f16_sums ? Data::Kind::kSparse : Data::Kind::kExact,
          .reduced_precision =
              f16_sums || problem.types[0] != operand_type(problem) || problem.types[1] != operand_type(problem)};
}

// Sizes count in matrices of the device's shape, so that the same list suits every shape.
std::vector<Tuning> khr_tiles(const CoopmatShape& shape) {
  struct Layout {
    std::uint32_t blocks_m, blocks_n, subgroups_m, subgroups_n, steps, stages;
  };
  std::vector<Tuning> tiles;
  for (const Layout& layout : std::initializer_list<Layout>{{4, 4, 2, 2, 4, 1},
                                                            {4, 4, 2, 2, 2, 2},
                                                            {2, 4, 4, 1, 4, 1},
                                                            {2, 3, 4, 2, 4, 1},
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
  // f16 sums are stored fastest as f32 matrices, which need a shape of their own.
  const bool widens = std::ranges::any_of(subgroup_shapes(capabilities, shape.a, "f32"), [&](const CoopmatShape& wide) {
    return wide.m == shape.m && wide.n == shape.n;
  });
  const std::string sums = widens ? shape.c : "f16only";
  Variant variant = cooperative(problem, "coopmat", shape.c);
  variant.tunings = ranked_tunings(problem, capabilities, tiles);
  variant.plan = [=, &problem, &capabilities](const Tuning& tuning) {
    const bool in_loop = decodes_in_loop(problem, tuning);
    Program program{
        .shader = formatted("matmul/coopmat.{}.{}", in_loop ? problem.types[0] : shape.a, sums),
        .lanes = subgroups(tuning) * subgroup.size,
        .constants = {shape.m, shape.n, shape.k, tuning.at("blocks_m"), tuning.at("blocks_n"), tuning.at("stages")},
        .shared_bytes = shared_bytes(tuning)};
    subgroup.apply_to(program);
    return product_plan(problem, capabilities, in_loop ? OperandForm::kBlocksAndF16 : aligned_operands(problem),
                        program, tuning);
  };
  subgroup.apply_to(variant, capabilities);
  return variant;
}

// The largest shape at every subgroup size, and the other shapes at the usual size.
void add_khr_variants(const Matmul& problem, const Capabilities& capabilities, const std::string& sums,
                      std::vector<Variant>& all) {
  std::vector<CoopmatShape> shapes = subgroup_shapes(capabilities, operand_type(problem), sums);
  std::erase_if(shapes, [](const CoopmatShape& shape) {
    return !std::has_single_bit(shape.k) || (shape.m | shape.n | shape.k) % 8 != 0 ||
           (shape.m | shape.n | shape.k) > 255;
  });
  if (shapes.empty()) {
    all.push_back(cooperative(problem, "coopmat", sums));
    all.back().unsupported = formatted("no advertised shape multiplies {} into {}", operand_type(problem), sums);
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
  for (const auto& [lanes, m, n, k, unroll] : std::initializer_list<std::array<std::uint32_t, 5>>{
           {128, 128, 128, 64, 4}, {256, 128, 128, 64, 4}, {128, 128, 64, 64, 4}, {128, 64, 32, 128, 2}}) {
    if (has_workgroup_shape(capabilities,
                            {.m = n, .n = m, .k = k, .a = operand_type(problem), .c = sums, .invocations = lanes})) {
      tiles.push_back(tile_tuning(m, n, k, {{"lanes", lanes}, {"unroll", unroll}}));
    }
  }
  Variant variant = cooperative(problem, "coopmat2", sums);
  variant.features.emplace_back("coopmat2");
  if (std::ranges::count(problem.features, "storage16") == 0) {
    variant.features.emplace_back("storage16");  // For the narrowed operands.
  }
  variant.tunings = ranked_tunings(problem, capabilities, tiles);
  const SubgroupChoice subgroup = subgroup_choices(capabilities)[0];
  variant.plan = [=, &problem, &capabilities](const Tuning& tuning) {
    Program program{
        formatted("matmul/coopmat2.{}.{}", operand_type(problem), sums), tuning.at("lanes"), {tuning.at("unroll")}};
    subgroup.apply_to(program);
    return product_plan(problem, capabilities, aligned_operands(problem), program, tuning);
  };
  subgroup.apply_to(variant, capabilities);
  return variant;
}

}  // namespace

std::vector<Variant> cooperative_variants(const Matmul& problem, const Capabilities& capabilities) {
  std::vector<Variant> all;
  for (const std::string sums : {"f32", "f16"}) {
    if (sums == "f32" || operand_type(problem) == "f16") {
      add_khr_variants(problem, capabilities, sums, all);
      all.push_back(nv_variant(problem, capabilities, sums));
    }
  }
  return all;
}

}  // namespace vkvet
