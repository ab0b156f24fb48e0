// The variants of coopmat.comp. Their tunings also have "bands", the matrices that a subgroup's rows fill. They may
// have "shared_q", the columns of q that wait in shared memory, and "via_scratch", which keeps no weight in registers.

#include "compute/kernels/attention/shared_scores/tunings.hpp"
#include "compute/kernels/attention/tiles.hpp"
#include "compute/kernels/common/register_file.hpp"

namespace vkvet {
namespace {

struct Layout {
  std::uint32_t subgroups = 0;
  std::uint32_t bands = 1;
  std::uint32_t keys = Attention::kLeastKeyBlock;
  std::uint32_t shared_q = 0;
  std::uint32_t columns = 0;  // All of them if it is 0.
};

// A large head leaves less room in registers and in shared memory.
std::vector<Layout> layouts_for(const Attention& problem) {
  if (problem.d <= 96) {
    return {
        {.subgroups = 4, .keys = 64}, {.subgroups = 4, .bands = 2}, {.subgroups = 4, .keys = 128}, {.subgroups = 2}};
  }
  if (problem.d <= 128) {
    return {
        {.subgroups = 8, .keys = 64}, {.subgroups = 4, .keys = 64, .shared_q = 32}, {.subgroups = 4}, {.subgroups = 2}};
  }
  if (problem.d <= 256) {
    return {{.subgroups = 4, .shared_q = 64}, {.subgroups = 8, .shared_q = 64}, {.subgroups = 4, .columns = 128}};
  }
  return {{.subgroups = 4, .columns = 256}, {.subgroups = 4, .columns = 128}};
}

std::vector<Tuning> tiles_for(const Attention& problem, const CoopmatShape& shape, std::uint32_t subgroup_size) {
  std::vector<Tuning> tiles;
  for (const Layout& layout : layouts_for(problem)) {
    Tuning& tile = tiles.emplace_back(Tuning{{"lanes", layout.subgroups * subgroup_size},
                                             {"rows", layout.subgroups * layout.bands * shape.m},
                                             {"keys", layout.keys},
                                             {"bands", layout.bands}});
    if (layout.shared_q != 0) {
      tile["shared_q"] = layout.shared_q;
    }
    if (layout.columns != 0 && layout.columns < problem.dv) {
      tile["columns"] = layout.columns;
    }
  }
  // Emulated matrices need not be in registers to begin with.
  if (shape.k < 16) {
    tiles.push_back(tiles.front());
    tiles.back()["via_scratch"] = 1;
  }
  return tiles;
}

Program program_for(const Attention& problem, const Capabilities& capabilities, const CoopmatShape& shape,
                    const SubgroupChoice& subgroup, const Tuning& tuning) {
  // Each row of shared memory has one vector of padding.
  const auto row_bytes = [](std::uint32_t halves) { return static_cast<std::uint32_t>(round_up(halves, 16) * 2 + 16); };
  const std::uint32_t shared_q = size_or(tuning, "shared_q", 0);
  const std::uint32_t key_bytes = tuning.at("keys") * row_bytes(problem.d);
  const std::uint32_t value_bytes = tuning.at("keys") * row_bytes(size_or(tuning, "columns", problem.dv));
  const std::uint32_t query_bytes = shared_q == 0 ? 0 : tuning.at("rows") * row_bytes(shared_q);
  const std::uint32_t scratch_bytes = tuning.at("rows") / tuning.at("bands") * row_bytes(32);
  const std::uint32_t place_bytes = shape.m * (shape.k * 2 + shape.n * 4) + 16;  // With the workgroup's vote.

  const std::uint32_t least_bytes = key_bytes + query_bytes + scratch_bytes + place_bytes;
  const bool two_buffers = least_bytes + value_bytes <= capabilities.limit("maxComputeSharedMemorySize").value_or(0);
  Program program{.shader = formatted("attention/subgroups/coopmat.{}", shape.k == 16 ? "unrolled" : "compact"),
                  .lanes = tuning.at("lanes"),
                  .shared_bytes = least_bytes + (two_buffers ? value_bytes : 0)};
  program.specialise({{"SHAPE_M", shape.m},
                      {"SHAPE_N", shape.n},
                      {"SHAPE_K", shape.k},
                      {"SUBGROUP", subgroup.size},
                      {"BANDS", tuning.at("bands")},
                      {"MAY_STAY_IN_REGISTERS", !tuning.contains("via_scratch")},
                      {"BUFFERS", two_buffers ? 2 : 1},
                      {"SHARED_STEPS", shared_q / shape.k},
                      {"STAGED_VECTORS", (program.shared_bytes - scratch_bytes - place_bytes) / 16}});
  subgroup.apply_to(program);
  return program;
}

Variant bare_variant() {
  return {.name = "coopmat",
          .features = {"coopmat", "fp16", "subgroup_ballot"},
          .checked_on = Data::Kind::kExact,
          .reduced_precision = true};
}

Variant variant_of(const Attention& problem, const Capabilities& capabilities, const CoopmatShape& shape,
                   const SubgroupChoice& subgroup) {
  Variant variant = bare_variant();
  declare_shape(variant, shape);
  subgroup.apply_to(variant, capabilities);
  variant.tunings = attention_tunings(problem, capabilities, tiles_for(problem, shape, subgroup.size),
                                      problem.sharing(), kCooperativeLanes);
  variant.plan = [=, &problem, &capabilities](const Tuning& tuning) {
    const Program program = program_for(problem, capabilities, shape, subgroup, tuning);
    return attention_plan(problem, program, tuning, problem.sharing());
  };
  add_shared_score_tunings(variant, problem, capabilities, shape, subgroup);
  return variant;
}

}  // namespace

// The largest shape, at every subgroup size.
std::vector<Variant> subgroup_attention_variants(const Attention& problem, const Capabilities& capabilities) {
  std::vector<CoopmatShape> shapes = subgroup_shapes(capabilities, "f16", "f32");
  std::erase_if(shapes, [](const CoopmatShape& shape) {
    const auto suits = [](std::uint32_t side) { return side == 8 || side == 16; };
    return !suits(shape.m) || !suits(shape.n) || !suits(shape.k) || shape.k < shape.n;
  });
  if (shapes.empty()) {
    Variant none = bare_variant();
    none.unsupported = "no advertised shape with sides of 8 or 16 multiplies f16 into f32";
    return {none};
  }
  std::vector<Variant> all;
  const std::vector<SubgroupChoice> subgroups = subgroups_for_tiles(capabilities);
  std::ranges::transform(subgroups, std::back_inserter(all), [&](const SubgroupChoice& subgroup) {
    return variant_of(problem, capabilities, shapes[0], subgroup);
  });
  return all;
}

}  // namespace vkvet
