// The variants of coopmat.comp. Their tunings also have "bands", the matrices that a subgroup's rows fill. They may
// have "shared_q", the columns of q that wait in shared memory.

#include <cmath>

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

// Two bands halve the reads of shared memory, which bound a single one. A large head leaves no room for them.
std::vector<Layout> layouts_for(const Attention& problem) {
  constexpr Layout kForFewRows{.subgroups = 2};
  constexpr Layout kOneBand{.subgroups = 4, .keys = 64};
  if (problem.d <= 64) {
    return {{.subgroups = 4, .bands = 2, .keys = 64}, {.subgroups = 4, .bands = 2}, kOneBand, kForFewRows};
  }
  if (problem.d <= 80) {
    return {{.subgroups = 4, .bands = 2, .keys = 64}, {.subgroups = 8, .bands = 2, .keys = 64}, kOneBand, kForFewRows};
  }
  if (problem.d <= 96) {
    return {{.subgroups = 4, .bands = 2}, {.subgroups = 8, .keys = 64}, kOneBand, kForFewRows};
  }
  if (problem.d <= 128) {
    return {{.subgroups = 8, .keys = 64}, {.subgroups = 4, .bands = 2, .shared_q = 80}, kOneBand, kForFewRows};
  }
  if (problem.d <= 256) {
    return {{.subgroups = 4},
            {.subgroups = 8, .keys = 64, .columns = 128},
            {.subgroups = 4, .shared_q = 64, .columns = 128}};
  }
  return {{.subgroups = 4, .columns = 256}, {.subgroups = 4, .columns = 128}};
}

// Terms take twice the room, so these are smaller.
std::vector<Layout> split_layouts_for(const Attention& problem) {
  if (problem.d <= 64) {
    return {{.subgroups = 4, .bands = 2}, {.subgroups = 8, .bands = 2}, {.subgroups = 4}};
  }
  if (problem.d <= 160) {
    return {{.subgroups = 8}, {.subgroups = 4}};
  }
  return {{.subgroups = 8, .columns = 128}, {.subgroups = 4, .columns = 128}};
}

bool is_split(const CoopmatShape& shape) { return shape.a == "bf16"; }

// Two terms of q are off by 2^-17, which is under half of what the roundings of a sum of 128 products may come to.
std::uint32_t split_query_terms(const Attention& problem) { return problem.d >= 128 ? 2 : 3; }

std::vector<Tuning> tiles_for(const Attention& problem, const CoopmatShape& shape, std::uint32_t subgroup_size) {
  std::vector<Tuning> tiles;
  for (const Layout& layout : is_split(shape) ? split_layouts_for(problem) : layouts_for(problem)) {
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
  return tiles;
}

std::uint32_t mask_width(const Attention& problem) {
  if (!problem.is_masked()) {
    return 0;
  }
  return problem.kv % 8 == 0 ? 8 : 1;
}

// Matrix units add biases at less cost than lanes do, but the factor sqrt(d) must be an f16. Without a mask, keys are
// only hidden, for which any factor will do.
bool can_multiply_biases(const Attention& problem, const CoopmatShape& shape) {
  const auto root = static_cast<std::uint32_t>(std::lround(std::sqrt(problem.d)));
  const bool is_square = shape.m == shape.n && shape.n == shape.k;
  return is_square && !is_split(shape) && (!problem.is_masked() || root * root == problem.d);
}

Program program_for(const Attention& problem, const Capabilities& capabilities, const CoopmatShape& shape,
                    const SubgroupChoice& subgroup, const Tuning& tuning) {
  constexpr std::uint32_t kScratchRowBytes = 80;  // As in lane_pairs.glsl.
  constexpr std::uint32_t kVoteBytes = 16;
  // Each row of shared memory has one vector of padding.
  const auto row_bytes = [](std::uint32_t elements, std::uint32_t terms) {
    return static_cast<std::uint32_t>(round_up(elements, 16) * terms * 2 + 16);
  };
  const std::uint32_t terms = is_split(shape) ? 2 : 1;
  const std::uint32_t query_terms = is_split(shape) ? split_query_terms(problem) : 1;
  const std::uint32_t shared_q = size_or(tuning, "shared_q", 0);
  const std::uint32_t key_bytes = tuning.at("keys") * row_bytes(problem.d, terms);
  const std::uint32_t value_bytes = tuning.at("keys") * row_bytes(size_or(tuning, "columns", problem.dv), terms);
  const std::uint32_t query_bytes = shared_q == 0 ? 0 : tuning.at("rows") * row_bytes(shared_q, query_terms);
  const std::uint32_t other_bytes = tuning.at("rows") / tuning.at("bands") * kScratchRowBytes + kVoteBytes;

  const std::uint32_t least_bytes = key_bytes + query_bytes + other_bytes;
  const bool two_buffers = least_bytes + value_bytes <= capabilities.limit("maxComputeSharedMemorySize").value_or(0);
  // Trying out the layout costs a second copy of the loop. Only such matrices are known to have the one that pays.
  const bool may_stay_in_registers = shape.m == 16 && subgroup.size == 32;
  Program program{
      .shader = formatted("attention/subgroups/coopmat.{}.{}", shape.k == 16 ? "unrolled" : "compact", shape.a),
      .lanes = tuning.at("lanes"),
      .shared_bytes = least_bytes + (two_buffers ? value_bytes : 0)};
  program.specialise({{"SHAPE_M", shape.m},
                      {"SHAPE_N", shape.n},
                      {"SHAPE_K", shape.k},
                      {"SUBGROUP", subgroup.size},
                      {"BANDS", tuning.at("bands")},
                      {"QUERY_TERMS", query_terms},
                      {"MASK_WIDTH", mask_width(problem)},
                      {"MULTIPLIES_BIASES", can_multiply_biases(problem, shape)},
                      {"MAY_STAY_IN_REGISTERS", may_stay_in_registers},
                      {"BUFFERS", two_buffers ? 2 : 1},
                      {"SHARED_STEPS", shared_q / shape.k},
                      {"STAGED_VECTORS", (program.shared_bytes - other_bytes) / 16}});
  subgroup.apply_to(program);
  return program;
}

// f16 matrices narrow q and the weights, and bf16 matrices take every operand as a sum of terms.
Variant bare_variant(std::string_view operands) {
  const bool narrows = operands == "f16";
  Variant variant{.name = narrows ? "coopmat" : "coopmat_split",
                  .features = {"coopmat", "fp16", "subgroup_ballot", "subgroup_shuffle"},
                  .checked_on = Data::Kind::kExact,
                  .reduced_precision = narrows};
  if (!narrows) {
    variant.features.emplace_back("bf16");
  }
  return variant;
}

// Four lanes share a row of a matrix, and each holds at most eight pairs of it.
bool lanes_cover_rows(const CoopmatShape& shape, std::uint32_t subgroup_size) {
  const std::uint32_t largest = shape.m * std::max(shape.n, shape.k);
  return subgroup_size >= 4 && subgroup_size <= 4 * shape.m && largest <= 16 * subgroup_size;
}

Variant variant_of(const Attention& problem, const Capabilities& capabilities, const CoopmatShape& shape,
                   const SubgroupChoice& subgroup) {
  Variant variant = bare_variant(shape.a);
  declare_shape(variant, shape);
  subgroup.apply_to(variant, capabilities);
  const auto tiles =
      lanes_cover_rows(shape, subgroup.size) ? tiles_for(problem, shape, subgroup.size) : std::vector<Tuning>();
  variant.tunings = attention_tunings(problem, capabilities, tiles, problem.sharing(), kCooperativeLanes);
  variant.plan = [=, &problem, &capabilities](const Tuning& tuning) {
    const Program program = program_for(problem, capabilities, shape, subgroup, tuning);
    return attention_plan(problem, program, tuning, problem.sharing());
  };
  if (!is_split(shape)) {
    add_shared_score_tunings(variant, problem, capabilities, shape, subgroup);
  } else if (small_register_file(capabilities)) {
    variant.unsupported = "the terms of q would overflow the registers of this device";
  }
  return variant;
}

// The largest shape, at each of these subgroup sizes.
void add_variants(const Attention& problem, const Capabilities& capabilities, std::string_view operands,
                  std::span<const SubgroupChoice> subgroups, std::vector<Variant>& all) {
  std::vector<CoopmatShape> shapes = subgroup_shapes(capabilities, operands, "f32");
  std::erase_if(shapes, [](const CoopmatShape& shape) {
    const auto suits = [](std::uint32_t side) { return side == 8 || side == 16; };
    return !suits(shape.m) || !suits(shape.n) || !suits(shape.k);
  });
  if (shapes.empty()) {
    all.push_back(bare_variant(operands));
    all.back().unsupported = formatted("no advertised shape with sides of 8 or 16 multiplies {} into f32", operands);
    return;
  }
  for (const SubgroupChoice& subgroup : subgroups) {
    all.push_back(variant_of(problem, capabilities, shapes[0], subgroup));
  }
}

}  // namespace

std::vector<Variant> subgroup_attention_variants(const Attention& problem, const Capabilities& capabilities) {
  const std::vector<SubgroupChoice> subgroups = subgroups_for_tiles(capabilities);
  std::vector<Variant> all;
  add_variants(problem, capabilities, "f16", subgroups, all);
  add_variants(problem, capabilities, "bf16", std::span(subgroups).first(1), all);
  return all;
}

}  // namespace vkvet
