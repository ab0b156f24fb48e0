// One small product in each advertised shape and with each type of accumulator, so that a fault can be blamed on the
// part of cooperative matrices that has it.

#include "compute/kernels/common/known_answers.hpp"
#include "compute/kernels/common/subgroups.hpp"
#include "quirks/model/feature.hpp"

namespace vkvet {
namespace {

// As in operands.glsl.
constexpr std::uint32_t kSide = 32;
constexpr std::uint32_t kElements = kSide * kSide;

int element_at(std::uint32_t seed, std::uint64_t index) { return static_cast<int>(noise_word(seed, index) % 5) - 2; }

// The kinds of product that inference engines use.
struct Types {
  std::string_view operands;
  std::string_view sums;
  const char* feature;
};

constexpr std::array<Types, 4> kTypes{
    {{"f16", "f32", "fp16"}, {"f16", "f16", "fp16"}, {"bf16", "f32", "bf16"}, {"s8", "s32", "int8"}}};

bool suits(const CoopmatShape& shape) {
  return kSide % shape.m == 0 && kSide % shape.n == 0 && kSide % shape.k == 0 && shape.k >= 8;
}

class Matrices : public KnownAnswers {
 public:
  Matrices() : KnownAnswers("matrices", 2 * kElements, {.elements = kElements}) {}

  std::unique_ptr<Check> check(Data data, const Variant& /*variant*/) const override {
    return expect_words([seed = data.seed](std::uint64_t index) {
      const std::uint64_t row_of_a = index / kSide * kSide;
      const std::uint64_t row_of_b = kElements + index % kSide * kSide;
      int sum = 0;
      for (std::uint32_t term = 0; term < kSide; ++term) {
        sum += element_at(seed, row_of_a + term) * element_at(seed, row_of_b + term);
      }
      return static_cast<std::uint32_t>(sum);
    });
  }

  std::vector<Variant> variants(const Capabilities& capabilities) const override {
    std::vector<Variant> all{dispatching("portable", {}, {.program = {"matrices/scalar", kSmallLanes}, .groups = 1})};
    for (const Types& types : kTypes) {
      for (const CoopmatShape& shape : subgroup_shapes(capabilities, types.operands, types.sums)) {
        if (suits(shape)) {
          all.push_back(in_shape(capabilities, shape, types.feature));
        }
      }
    }
    return all;
  }

 private:
  Variant in_shape(const Capabilities& capabilities, const CoopmatShape& shape, const char* type_feature) const {
    constexpr std::uint32_t kMostSharedBytes = kElements * (2 + 2 + 4);
    const SubgroupChoice subgroup = subgroup_choices(capabilities)[0];
    const std::string types = shape.a + "_" + shape.c;
    Program program{.shader = "matrices/coopmat." + types, .lanes = subgroup.size, .shared_bytes = kMostSharedBytes};
    program.specialise({{"SHAPE_M", shape.m}, {"SHAPE_N", shape.n}, {"SHAPE_K", shape.k}});
    subgroup.apply_to(program);

    Variant variant =
        dispatching(types + "_" + shape_sizes(shape), {"coopmat", type_feature}, {.program = program, .groups = 1});
    declare_shape(variant, shape);
    subgroup.apply_to(variant, capabilities);
    variant.decides = shape.c == "f16" ? std::string(kF16AccumulatorPart) : shape_part(shape);
    return variant;
  }
};

}  // namespace

std::vector<Kernel> matrices_kernels() {
  return {{.name = "matrices", .parse = [](Parameters&) { return std::make_unique<Matrices>(); }, .quick = {""}}};
}

}  // namespace vkvet
