// The cooperative product at full precision: coopmat.comp, with each operand split into a sum of bf16 terms.

#include "base/text/text.hpp"
#include "compute/kernels/common/register_file.hpp"
#include "compute/kernels/matmul/cooperative/khr_tiles.hpp"
#include "compute/kernels/matmul/planning/product_plan.hpp"

namespace vkvet {
namespace {

// With two terms, a product of two elements is off by up to 2^-15, or 256 ULP. From this length on, that is at most
// half of what the roundings of an f32 sum may come to. Shorter sums take three terms, which are exact.
constexpr std::uint64_t kShortestSumOfTwoTerms = 512;

// Whether the shader splits a as it stages it, which saves a pass over memory.
bool splits_a_in_loop(const Matmul& problem, const Tuning& tile) {
  const bool is_aligned_f16 = problem.types[0] == "f16" && problem.k % 8 == 0;
  return is_aligned_f16 || tile.contains("narrow_a") || decodes_in_loop(problem, tile);
}

OperandForms operands_for(const Matmul& problem, const Tuning& tile, std::uint32_t terms) {
  OperandForms operands{.a = OperandForm::kSplit, .b = OperandForm::kSplit, .terms = terms};
  if (problem.types[0] == "bf16") {
    operands.a = OperandForm::kBf16;
  } else if (splits_a_in_loop(problem, tile)) {
    operands.a = OperandForm::kAsGiven;
  }
  if (tile.contains("narrow_b")) {
    operands.b = OperandForm::kAsGiven;
  }
  return operands;
}

// The loads of 16 bytes that eight elements take.
std::uint32_t parts_of(OperandForm form, std::string_view type, std::uint32_t terms) {
  if (form == OperandForm::kSplit) {
    return terms;
  }
  return type == "f32" ? 2 : 1;
}

Plan split_plan(const Matmul& problem, const Capabilities& capabilities, const CoopmatShape& shape,
                const SubgroupChoice& subgroup, const Tuning& tuning) {
  const std::uint32_t terms = problem.k >= kShortestSumOfTwoTerms ? 2 : 3;
  Tuning tile = tuning;
  if (terms == 3) {
    tile["tile_k"] /= 2;  // So that a tuning fits shared memory at any k.
  }
  const OperandForms operands = operands_for(problem, tile, terms);
  const bool keeps_type = operands.a != OperandForm::kSplit && problem.types[0] != "f32";
  const std::string shader = formatted("matmul/cooperative/coopmat.{}.split", keeps_type ? problem.types[0] : "f16");
  Program program = khr_program(shader, tile, shape, subgroup, tile.at("tile_m") + tile.at("tile_n"), terms);
  program.specialise({{"TERMS", terms},
                      {"A_PARTS", parts_of(operands.a, problem.types[0], terms)},
                      {"B_PARTS", parts_of(operands.b, problem.types[1], terms)},
                      {"A_IS_SPLIT", operands.a != OperandForm::kAsGiven},
                      {"B_IS_SPLIT", operands.b != OperandForm::kAsGiven}});
  return product_plan(problem, capabilities, operands, program, tile);
}

}  // namespace

Variant split_variant(const Matmul& problem, const Capabilities& capabilities) {
  Variant variant{.name = "coopmat_split", .features = {"coopmat", "bf16"}, .checked_on = Data::Kind::kExact};
  const std::vector<CoopmatShape> shapes = usable_shapes(capabilities, "bf16", "f32");
  if (shapes.empty()) {
    variant.unsupported = "no advertised shape multiplies bf16 into f32";
    return variant;
  }
  const CoopmatShape& shape = shapes[0];
  const SubgroupChoice subgroup = roomiest_subgroup(capabilities);
  return khr_variant(variant, problem, capabilities, shape, subgroup,
                     split_tiles(problem, capabilities, shape, subgroup.size), split_plan);
}

}  // namespace vkvet
