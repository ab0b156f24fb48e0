// The kernels that split f32 into bf16 terms, and those that look for NVIDIA's layout of matrices. Lavapipe has neither
// that type nor that layout, so they run on the reference.

#include <gmock/gmock.h>

#include <cfloat>
#include <cmath>

#include "base/text/text.hpp"
#include "compute/kernels/common/case.hpp"
#include "compute/kernels/common/values.hpp"
#include "compute/kernels/matmul/matmul.hpp"
#include "compute/reference/plans/plan_run.hpp"
#include "tests/reference/support/devices.hpp"

namespace vkvet::reference {
namespace {

constexpr std::uint32_t kSeed = 3;
constexpr Data kReal{.seed = kSeed};

// A product of f32 in which each column of b is scaled by a power of two, and the same column of a by its inverse. So
// a row spans nearly all exponents, and every term still counts. The first column of b is the largest f32.
class WideProduct : public Matmul {
 public:
  explicit WideProduct(Parameters& parameters) : Matmul(parameters, false) {}

  void generate(std::size_t input, Data data, std::uint64_t first, std::span<std::byte> elements) const override {
    Matmul::generate(input, data, first, elements);
    for (float& value : elements_of<float>(elements)) {
      value = widened(input, first++ % k, value);
    }
  }

  void values(std::size_t input, Data data, std::uint64_t row, std::span<float> all) const override {
    generate(input, data, row * k, std::as_writable_bytes(all));
  }

 private:
  static float widened(std::size_t input, std::uint64_t column, float value) {
    constexpr int kMostExponent = 100;
    if (column == 0) {
      return input == 0 ? 0x1p-125F : std::copysign(FLT_MAX, value);
    }
    const int exponent = static_cast<int>(column * 37 % (2 * kMostExponent + 1)) - kMostExponent;
    return std::ldexp(value, input == 0 ? -exponent : exponent);
  }
};

class OnTheH100 : public testing::Test {
 protected:
  // Runs the first tuning that has these sizes, on real values unless the variant's own are asked for. Returns what the
  // check says of the result.
  Result run(const Problem& problem, std::string_view name, const Tuning& sizes = {}, bool real = true) const {
    const std::vector<Variant> variants = problem.variants(target_.capabilities);
    Variant variant = *std::ranges::find(variants, name, &Variant::name);
    variant.checked_on = real ? Data::Kind::kReal : variant.checked_on;
    std::erase_if(variant.tunings, [&](const Tuning& each) { return !std::ranges::includes(each, sizes); });
    const Plan plan = variant.plan(variant.tunings.at(0));
    PlanRun execution(problem, variant, plan, kSeed, target_, 60);
    const VariantCheck outcome = execution.run_all();
    EXPECT_EQ(to_string(outcome.finding), "agrees") << outcome.detail;

    const auto check = problem.check({kSeed, variant.checked_on}, variant);
    execution.memory().inspect(*check);
    Result result{.reduced_precision = variant.reduced_precision};
    check->annotate(result);
    return result;
  }

  Target target_{.capabilities = recorded_device("h100"), .matrix_layout = MatrixLayout::kInPairs};
};

// Narrowing to f16 errs by about 2^-16 on the longest of these, and by more on the others.
constexpr double kMostErrorOfTwoTerms = 0x1p-19;
constexpr double kMostErrorOfThreeTerms = 0x1p-22;

TEST_F(OnTheH100, SplitProductsKeepThePrecisionOfEveryType) {
  for (const auto& [id, most] : {std::pair{"matmul/a=f16/b=f32/m=20/n=9/k=520", kMostErrorOfTwoTerms},
                                 {"matmul/a=bf16/b=f32/m=20/n=9/k=515", kMostErrorOfTwoTerms},
                                 {"matmul/a=q4_K/b=f32/m=20/n=9/k=512", kMostErrorOfTwoTerms},
                                 {"matmul/a=f32/b=f16/m=19/n=9/k=75", kMostErrorOfThreeTerms},
                                 {"matmul/a=q6_K/b=f32/m=19/n=9/k=256", kMostErrorOfThreeTerms},
                                 {"matmul_id/a=q8_0/b=f32/m=19/n=5/k=160/experts=3/used=2", kMostErrorOfThreeTerms},
                                 {"conv2d/w=f16/filters=9/in=5x4x9x1/k=3x3/s=1/p=1/d=1", kMostErrorOfThreeTerms},
                                 {"conv2d/w=f32/filters=9/in=5x4x3x1/k=3x3/s=1/p=1/d=1", kMostErrorOfThreeTerms}}) {
    SCOPED_TRACE(id);
    const Result result = run(Case(id).problem(), "coopmat_split");
    EXPECT_THAT(result.error, testing::Optional(testing::Lt(most)));
    EXPECT_FALSE(result.reduced_precision);
  }
}

TEST_F(OnTheH100, SplitProductsKeepItOverTheRangeOfF32) {
  for (const auto& [k, most] : {std::pair{512, kMostErrorOfTwoTerms}, {208, kMostErrorOfThreeTerms}}) {
    Parameters parameters(formatted("matmul/a=f32/b=f32/m=17/n=5/k={}", k));
    const WideProduct problem(parameters);
    for (const Tuning& sizes : {Tuning{}, Tuning{{"narrow_a", 1}, {"narrow_b", 1}}}) {
      EXPECT_THAT(run(problem, "coopmat_split", sizes).error, testing::Optional(testing::Lt(most))) << k;
    }
  }
}

TEST_F(OnTheH100, ASplitProductThatIsLessAccurateThanF32LosesItsClaimToFullPrecision) {
  const Case parsed("matmul/a=f32/b=f32/m=1/n=1/k=1");
  float a = 0;
  float b = 0;
  parsed.problem().generate(0, kReal, 0, std::as_writable_bytes(std::span(&a, 1)));
  parsed.problem().generate(1, kReal, 0, std::as_writable_bytes(std::span(&b, 1)));
  const Variant split = Case("matmul/a=f32/b=f32/m=1/n=2/k=1").variant("coopmat_split", target_.capabilities, false);
  for (const float factor : {1.0F, 1 + 0x1p-20F}) {
    const float product = a * b * factor;
    const auto check = parsed.problem().check(kReal, split);
    EXPECT_FALSE(check->inspect(0, std::as_bytes(std::span(&product, 1))));
    Result result;
    check->annotate(result);
    EXPECT_EQ(result.reduced_precision, factor != 1);
  }
}

TEST_F(OnTheH100, SplitAttentionKeepsPrecision) {
  constexpr double kMostError = 0x1p-16;  // With f16 it is about 2^-12.
  for (const char* id : {"attention/d=40/heads=1/kv_heads=1/n=9/kv=70/mask=bias",
                         "attention/d=136/dv=120/heads=1/kv_heads=1/n=9/kv=72/mask=causal/sinks=1"}) {
    EXPECT_THAT(run(Case(id).problem(), "coopmat_split").error, testing::Optional(testing::Lt(kMostError))) << id;
  }
}

TEST_F(OnTheH100, ElementsStayInTheirRegisters) {
  // Biases that are multiplied, that are added, and that only hide the keys past the end.
  for (const char* id : {"attention/d=64/heads=2/kv_heads=1/n=33/kv=136/mask=ragged",
                         "attention/d=72/heads=2/kv_heads=1/n=9/kv=131/mask=causal/sinks=1",
                         "attention/d=72/heads=1/kv_heads=1/n=20/kv=150/mask=none"}) {
    SCOPED_TRACE(id);
    run(Case(id).problem(), "coopmat", {{"bands", 2}}, false);
  }
  run(Case("matmul/a=q5_K/b=f32/m=35/n=9/k=512").problem(), "coopmat_registers", {}, false);
}

}  // namespace
}  // namespace vkvet::reference
