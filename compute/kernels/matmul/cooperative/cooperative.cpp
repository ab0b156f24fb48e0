#include "base/text/text.hpp"
#include "compute/kernels/common/register_file.hpp"
#include "compute/kernels/common/subgroups.hpp"
#include "compute/kernels/matmul/cooperative/khr_tiles.hpp"
#include "compute/kernels/matmul/planning/product_plan.hpp"
#include "compute/kernels/matmul/registers/registers.hpp"

namespace vkvet {
namespace {

// The type of the matrices that are multiplied.
std::string operand_type(const Matmul& problem) { return problem.types[0] == "bf16" ? "bf16" : "f16"; }

OperandForms aligned_operands(const Matmul& problem) {
  const OperandForm form = operand_type(problem) == "bf16" ? OperandForm::kBf16 : OperandForm::kF16;
  return {form, form};
}

Variant cooperative(const Matmul& problem, const std::string& name, const std::string& sums) {
  const bool f16_sums = sums == "f16";
  return {.name = f16_sums ? name + "_f16acc" : name,
          .features = {"coopmat", operand_type(problem) == "bf16" ? "bf16" : "fp16"},
          .checked_on = f16_sums ? Data::Kind::kSparse : Data::Kind::kExact,
          .reduced_precision =
              f16_sums || problem.types[0] != operand_type(problem) || problem.types[1] != operand_type(problem)};
}

Plan staged_plan(const Matmul& problem, const Capabilities& capabilities, const CoopmatShape& shape,
                 const SubgroupChoice& subgroup, const Tuning& tuning) {
  const bool decodes = decodes_in_loop(problem, tuning);
  OperandForms operands = aligned_operands(problem);
  if (decodes || tuning.contains("narrow_a")) {
    operands.a = OperandForm::kAsGiven;
  }
  if (tuning.contains("narrow_b")) {
    operands.b = OperandForm::kAsGiven;
  }
  std::uint32_t staged_rows = tuning.at("tile_m");
  if (tuning.contains("ahead")) {
    operands.block_rows = shape.m;
    operands.block_k = shape.k;
  } else {
    staged_rows += tuning.at("tile_n");
  }
  const std::string shader =
      formatted("matmul/cooperative/coopmat.{}.{}", decodes ? problem.types[0] : shape.a, shape.c);
  Program program = khr_program(shader, tuning, shape, subgroup, staged_rows);
  program.specialise({{"A_PARTS", tuning.contains("narrow_a") ? 2 : 1}, {"AHEAD", size_or(tuning, "ahead", 0)}});
  return product_plan(problem, capabilities, operands, program, tuning);
}

Variant staged_variant(const Matmul& problem, const Capabilities& capabilities, const CoopmatShape& shape,
                       const SubgroupChoice& subgroup) {
  return khr_variant(cooperative(problem, "coopmat", shape.c), problem, capabilities, shape, subgroup,
                     khr_tiles(problem, capabilities, shape, subgroup.size), staged_plan);
}

Variant register_variant(const Matmul& problem, const Capabilities& capabilities, const CoopmatShape& shape,
                         const SubgroupChoice& subgroup) {
  return khr_variant(cooperative(problem, "coopmat_registers", shape.c), problem, capabilities, shape, subgroup,
                     register_tiles(problem, capabilities, shape, subgroup.size), register_plan);
}

// The largest shape at every subgroup size, and the other shapes at the usual size.
void add_khr_variants(const Matmul& problem, const Capabilities& capabilities, const std::string& sums,
                      std::vector<Variant>& all) {
  const std::vector<CoopmatShape> shapes = usable_shapes(capabilities, operand_type(problem), sums);
  if (shapes.empty()) {
    all.push_back(cooperative(problem, "coopmat", sums));
    all.back().unsupported = formatted("no advertised shape multiplies {} into {}", operand_type(problem), sums);
    return;
  }
  const std::vector<SubgroupChoice> subgroups = subgroups_for_tiles(capabilities);
  for (const SubgroupChoice& subgroup : subgroups) {
    all.push_back(staged_variant(problem, capabilities, shapes[0], subgroup));
  }
  for (const CoopmatShape& shape : std::span(shapes).subspan(1)) {
    all.push_back(staged_variant(problem, capabilities, shape, subgroups[0]));
    all.back().name += "_" + shape_sizes(shape);
  }
  if (problem.blocks != nullptr) {
    all.push_back(register_variant(problem, capabilities, shapes[0], subgroups[0]));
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
  declare_sums(variant, sums);
  if (std::ranges::count(problem.features, "storage16") == 0) {
    variant.features.emplace_back("storage16");  // For the narrowed operands.
  }
  variant.tunings = ranked_tunings(problem, capabilities, tiles);
  const SubgroupChoice subgroup = subgroup_choices(capabilities)[0];
  variant.plan = [=, &problem, &capabilities](const Tuning& tuning) {
    Program program{.shader = formatted("matmul/cooperative/coopmat2.{}.{}", operand_type(problem), sums),
                    .lanes = tuning.at("lanes")};
    program.specialise({{"UNROLL", tuning.at("unroll")}});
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
  if (all.front().reduced_precision) {
    all.push_back(split_variant(problem, capabilities));
  }
  return all;
}

}  // namespace vkvet
