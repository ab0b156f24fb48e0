// The variants that only a quantised a has.

#include <bit>

#include "base/text/text.hpp"
#include "compute/kernels/common/subgroups.hpp"
#include "compute/kernels/matmul/matvec/matvec.hpp"
#include "compute/kernels/matmul/planning/product_plan.hpp"

namespace vkvet {
namespace {

struct MatvecLayout {
  std::uint32_t lanes, rows, parts;
};

// Floats of b are dear to read, so more rows share them, and more lanes a group.
std::vector<MatvecLayout> matvec_layouts(bool bytes, std::uint32_t columns) {
  if (bytes) {
    return columns == 1 ? std::vector<MatvecLayout>{{128, 4, 1}, {64, 2, 1}, {128, 8, 1}, {64, 4, 1}, {32, 4, 1}}
                        : std::vector<MatvecLayout>{{64, 4, 1}, {32, 4, 1}, {64, 8, 1}, {128, 4, 1}};
  }
  return columns == 1 ? std::vector<MatvecLayout>{{128, 8, 2}, {128, 4, 2}, {256, 8, 2}, {64, 4, 2}, {64, 8, 2}}
                      : std::vector<MatvecLayout>{{64, 4, 2}, {128, 4, 2}, {64, 8, 4}, {128, 8, 4}, {32, 4, 2}};
}

std::vector<Tuning> matvec_tunings(const Matmul& problem, const Capabilities& capabilities, bool bytes) {
  const std::uint32_t columns = matvec_columns(problem);
  const auto groups = static_cast<std::uint32_t>(problem.k / kGroupElements);
  // Fewer rows in a workgroup where there would be too few workgroups, or too many sums for the registers.
  const auto most_rows = static_cast<std::uint32_t>(
      std::clamp<std::uint64_t>(std::bit_floor(problem.output.elements / columns / 256), 2, 32 / columns));
  std::vector<Tuning> all = one_subgroup_matvec(problem, capabilities, kGroupElements, {{"parts", 1}});
  for (const auto [lanes, rows, parts] : matvec_layouts(bytes, columns)) {
    const Tuning tuning =
        tile_tuning(std::min(rows, most_rows), columns, kGroupElements,
                    {{"lanes", std::clamp(std::bit_ceil(groups * parts), 32U, lanes)}, {"parts", parts}});
    if (std::ranges::find(all, tuning) == all.end()) {
      all.push_back(tuning);
    }
  }
  return all;
}

// `math` is what a group is multiplied in: "f32", "f16" or "int". `sum` is how lanes add up: "shared" or "subgroup".
Variant matvec(const Matmul& problem, const Capabilities& capabilities, std::string name, std::string_view math,
               std::string_view sum, std::vector<std::string> features) {
  const bool bytes = math == "int";
  const std::string shader = formatted("matmul/matvec/block_matvec.{}.{}.{}", problem.types[0], math, sum);
  const auto plan = [&problem, &capabilities, shader, bytes](const Tuning& tuning) {
    return product_plan(problem, capabilities, {.b = bytes ? OperandForm::kBytes : OperandForm::kAsGiven},
                        {shader, tuning.at("lanes"), {tuning.at("parts")}, matvec_shared_bytes(tuning)}, tuning);
  };
  return {.name = std::move(name),
          .features = std::move(features),
          .plan = plan,
          .tunings = matvec_tunings(problem, capabilities, bytes),
          .checked_on = math == "f16" ? Data::Kind::kSparse : Data::Kind::kExact,
          .reduced_precision = math != "f32"};
}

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
    return product_plan(problem, capabilities, {.b = OperandForm::kBytes},
                        {.shader = "matmul/integer/int_dot." + problem.types[0],
                         .lanes = sharers(tuning, 1),
                         .constants = {tuning.at("blocks_m"), tuning.at("blocks_n")},
                         .shared_bytes = shared_bytes(tuning, 1)},
                        tuning);
  };
  return {.name = "int_dot",
          .features = {"int_dot"},
          .plan = plan,
          .tunings = ranked_tunings(
              problem, capabilities,
              {blocked_tile(128, 128, 64, 4, 16), blocked_tile(128, 64, 64, 4, 8), blocked_tile(64, 64, 128, 4, 4),
               blocked_tile(64, 32, 128, 4, 4), blocked_tile(32, 16, 128, 2, 2)}),
          .checked_on = Data::Kind::kExact,
          .reduced_precision = true};
}

// Sizes count in matrices of the device's shape, and k in groups.
std::vector<Tuning> int8_tiles(const CoopmatShape& shape, std::uint32_t subgroup_size) {
  struct Layout {
    std::uint32_t blocks_m, blocks_n, subgroups_m, subgroups_n, groups;
  };
  std::vector<Tuning> tiles;
  for (const auto& [blocks_m, blocks_n, subgroups_m, subgroups_n, groups] : std::initializer_list<Layout>{
           {2, 4, 4, 2, 4}, {2, 2, 4, 2, 4}, {2, 2, 2, 2, 4}, {1, 2, 4, 1, 4}, {1, 1, 4, 1, 4}, {1, 1, 2, 1, 4}}) {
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
  const SubgroupChoice subgroup = subgroup_choices(capabilities)[0];
  variant.tunings = ranked_tunings(problem, capabilities, int8_tiles(*found, subgroup.size));
  variant.plan = [&problem, &capabilities, subgroup, shape = *found](const Tuning& tuning) {
    Program program{.shader = "matmul/integer/coopmat_int8." + problem.types[0],
                    .lanes = sharers(tuning, shape.m * shape.n) * subgroup.size,
                    .constants = {shape.m, shape.n, shape.k, tuning.at("blocks_m"), tuning.at("blocks_n")},
                    .shared_bytes = shared_bytes(tuning, 2)};
    subgroup.apply_to(program);
    return product_plan(problem, capabilities, {.b = OperandForm::kBytes}, program, tuning);
  };
  subgroup.apply_to(variant, capabilities);
  return variant;
}

}  // namespace

std::vector<Variant> quantised_matvec_variants(const Matmul& problem, const Capabilities& capabilities) {
  return {matvec(problem, capabilities, "matvec", "f32", "shared", {}),
          matvec(problem, capabilities, "matvec_subgroup", "f32", "subgroup", {"subgroup_arithmetic"}),
          matvec(problem, capabilities, "matvec_f16", "f16", "shared", {"fp16"}),
          matvec(problem, capabilities, "matvec_int_dot", "int", "shared", {"int_dot"})};
}

std::vector<Variant> integer_variants(const Matmul& problem, const Capabilities& capabilities) {
  return {int_dot(problem, capabilities), coopmat_int8(problem, capabilities)};
}

}  // namespace vkvet
