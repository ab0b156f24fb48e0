// The mat-vecs of a quantised a. Their tunings also have "parts", the lanes that share a group, and "batch_rows", the
// rows that a lane fetches together. They may have "paired", which gives a lane two groups that lie in the same bytes,
// and "rounds_b", which rounds b to bytes in every workgroup instead of in a dispatch before.

#include "base/text/text.hpp"
#include "compute/kernels/common/register_file.hpp"
#include "compute/kernels/common/subgroups.hpp"
#include "compute/kernels/matmul/matvec/matvec.hpp"

namespace vkvet {
namespace {

struct Layout {
  std::uint32_t rows = 0;
  std::uint32_t batch_rows = 0;
  std::uint32_t lanes = 0;
  std::uint32_t parts = 1;
  bool paired = true;  // Where the format has siblings.
  bool rounds_b = false;
};

// Rounding b in every workgroup pays for one or two columns, and the more the fewer rows there are in all. Few rows in
// a workgroup leave room for more workgroups, which suits the largest matrices.
constexpr Layout kByteLayouts[] = {{.rows = 4, .batch_rows = 4, .lanes = 128},
                                   {.rows = 2, .batch_rows = 2, .lanes = 64},
                                   {.rows = 1, .batch_rows = 1, .lanes = 128},
                                   {.rows = 4, .batch_rows = 4, .lanes = 64, .paired = false},
                                   {.rows = 4, .batch_rows = 4, .lanes = 32, .paired = false},
                                   {.rows = 4, .batch_rows = 4, .lanes = 256, .rounds_b = true},
                                   {.rows = 8, .batch_rows = 4, .lanes = 128, .rounds_b = true},
                                   {.rows = 8, .batch_rows = 8, .lanes = 256, .paired = false, .rounds_b = true},
                                   {.rows = 32, .batch_rows = 4, .lanes = 256, .rounds_b = true}};

// Floats of b are dear to read, so more rows share them, and more lanes a group. A single row is for a matrix too
// small to fill the device otherwise.
constexpr Layout kFloatLayouts[] = {{.rows = 4, .batch_rows = 4, .lanes = 128, .parts = 2},
                                    {.rows = 8, .batch_rows = 8, .lanes = 128, .parts = 2},
                                    {.rows = 4, .batch_rows = 4, .lanes = 128, .parts = 4, .paired = false},
                                    {.rows = 8, .batch_rows = 8, .lanes = 128, .parts = 4, .paired = false},
                                    {.rows = 1, .batch_rows = 1, .lanes = 256, .parts = 4, .paired = false}};

Tuning tuning_of(const Layout& layout) {
  const std::uint32_t elements = kGroupElements * (layout.paired ? 2 : 1) / layout.parts;
  Tuning tuning =
      matvec_tuning(layout.rows, layout.lanes, elements, {{"parts", layout.parts}, {"batch_rows", layout.batch_rows}});
  if (layout.paired) {
    tuning["paired"] = 1;
  }
  if (layout.rounds_b) {
    tuning["rounds_b"] = 1;
  }
  return tuning;
}

std::vector<Tuning> tunings_of(const Matmul& problem, const Capabilities& capabilities, bool bytes) {
  std::vector<Tuning> all;
  if (const auto lanes = narrow_subgroup(capabilities)) {
    all.push_back(tuning_of({.rows = 8, .batch_rows = 8, .lanes = *lanes, .paired = false}));
  }
  const bool few_registers = small_register_file(capabilities).has_value();
  for (Layout layout : bytes ? std::span<const Layout>(kByteLayouts) : kFloatLayouts) {
    if (few_registers) {
      layout.rows = std::min(layout.rows, kMostRowsInFewRegisters);
      layout.batch_rows = std::min(layout.batch_rows, layout.rows);
      layout.parts = bytes ? 1 : 4;
    }
    layout.paired = layout.paired && problem.blocks->has_siblings() && !few_registers;
    if (const Tuning tuning = tuning_of(layout); std::ranges::count(all, tuning) == 0) {
      all.push_back(tuning);
    }
  }
  return all;
}

struct Method {
  std::string name;
  std::string_view math;  // What a group is multiplied in: "f32", "f16" or "int".
  std::string_view sum;   // How lanes add up: "shared" or "subgroup".
  std::vector<std::string> features;
};

Variant variant_of(const Matmul& problem, const Capabilities& capabilities, const Method& method) {
  const bool bytes = method.math == "int";
  const std::string shader =
      formatted("matmul/matvec/block_matvec.{}.{}.{}", problem.types[0], method.math, method.sum);
  const auto plan = [&problem, &capabilities, shader, bytes](const Tuning& tuning) {
    Program program{.shader = shader};
    program.specialise({{"PARTS", tuning.at("parts")},
                        {"PAIRED", tuning.contains("paired")},
                        {"BATCH_ROWS", tuning.at("batch_rows")}});
    OperandForms operands;
    if (tuning.contains("rounds_b")) {
      program.specialise({{"ROUNDS_B", true}});
    } else if (bytes) {
      operands.b = OperandForm::kBytes;
    }
    return matvec_plan(problem, capabilities, operands, program, tuning);
  };
  return {.name = method.name,
          .features = method.features,
          .plan = plan,
          .tunings = tunings_of(problem, capabilities, bytes),
          .checked_on = method.math == "f16" ? Data::Kind::kSparse : Data::Kind::kExact,
          .reduced_precision = method.math != "f32"};
}

}  // namespace

std::vector<Variant> block_matvec_variants(const Matmul& problem, const Capabilities& capabilities) {
  return {variant_of(problem, capabilities, {"matvec", "f32", "shared", {}}),
          variant_of(problem, capabilities, {"matvec_subgroup", "f32", "subgroup", {"subgroup_arithmetic"}}),
          variant_of(problem, capabilities, {"matvec_f16", "f16", "shared", {"fp16"}}),
          variant_of(problem, capabilities, {"matvec_int_dot", "int", "shared", {"int_dot"}})};
}

}  // namespace vkvet
