// The small kernels and the memory ladder, against drivers that are simulated here.

#include <gmock/gmock.h>

#include <cmath>
#include <numeric>
#include <set>

#include "compute/kernels/catalog.hpp"
#include "compute/kernels/common/case.hpp"
#include "compute/kernels/common/known_answers.hpp"
#include "quirks/model/feature.hpp"

namespace vkvet {
namespace {

using testing::Contains;
using testing::HasSubstr;
using testing::Pair;
using Words = std::vector<std::uint32_t>;

constexpr Data kData{.seed = 9};

Words input_of(const Case& parsed) {
  Words input(parsed.problem().inputs[0].elements);
  parsed.problem().generate(0, kData, 0, std::as_writable_bytes(std::span(input)));
  return input;
}

// The mismatch and the traits of an output.
Result judged(const Case& parsed, const Variant& variant, const Words& output) {
  const auto check = parsed.problem().check(kData, variant);
  Result result{.mismatch = check->inspect(0, std::as_bytes(std::span(output)))};
  check->annotate(result);
  return result;
}

void add_sealed(Words& output, const Words& element) {
  output.insert(output.end(), element.begin(), element.end());
  output.push_back(~std::accumulate(element.begin(), element.end(), 0U));
}

TEST(SmallKernels, EachFeatureButTheMatricesIsDecidedAgainstAVariantWithoutIt) {
  std::set<std::string> decided{"coopmat", "coopmat2"};
  for (const std::string& id : suite_cases(Suite::kQuick, 1)) {
    const std::vector<Result> variants = planned_results(id, {});
    for (const Result& result : variants) {
      if (variants.front().features.empty() && result.features == std::vector{result.decides}) {
        decided.insert(result.decides);
      }
    }
  }
  for (const Feature& feature : kFeatures) {
    EXPECT_THAT(decided, Contains(feature.name));
  }
}

// Runs a table of f32 operations on the host.
Result with_answers(const char* kernel, const std::function<float(std::uint32_t, double, double, double)>& answer) {
  const Case parsed(kernel);
  const Words input = input_of(parsed);
  Words output;
  for (std::size_t i = 0; i < input.size(); i += 4) {
    const auto operand = [&](std::size_t which) { return std::bit_cast<float>(input[i + which]); };
    add_sealed(output, {std::bit_cast<std::uint32_t>(answer(input[i + 3], operand(0), operand(1), operand(2)))});
  }
  return judged(parsed, {}, output);
}

float nearest_and_fused(std::uint32_t operation, double a, double b, double c) {
  return static_cast<float>(std::array{a + b, a * b, a / b, a * b + c, a * b + c}.at(operation));
}

float truncated_and_flushed(double exact) {
  const auto nearest = static_cast<float>(exact);
  const float truncated = std::abs(nearest) > std::abs(exact) ? std::nextafter(nearest, 0.0F) : nearest;
  return std::fpclassify(truncated) == FP_SUBNORMAL ? 0 : truncated;
}

TEST(SmallKernels, RoundingFlushingAndFusingAreTraitsAndNotFailures) {
  const Result ieee = with_answers("fp32", nearest_and_fused);
  EXPECT_EQ(ieee.mismatch, std::nullopt);
  EXPECT_THAT(ieee.traits, testing::IsSupersetOf({Pair("f32 rounding", "to nearest"), Pair("f32 fma()", "fused"),
                                                  Pair("f32 denormal results", "kept")}));
  const Result spare = with_answers("fp32", [](std::uint32_t operation, double a, double b, double c) {
    const double unfused = truncated_and_flushed(a * b) + c;
    return truncated_and_flushed(std::array{a + b, a * b, a / b, unfused, unfused}.at(operation));
  });
  EXPECT_EQ(spare.mismatch, std::nullopt);
  EXPECT_THAT(spare.traits, testing::IsSupersetOf({Pair("f32 rounding", "toward zero"), Pair("f32 fma()", "not fused"),
                                                   Pair("f32 denormal results", "flushed")}));
}

TEST(SmallKernels, AnAnswerJustBeyondWhatIsAllowedFailsAndNamesItsOperation) {
  struct Damage {
    std::uint32_t operation;
    int ulps;
    const char* name;
  };
  for (const Damage& damage : {Damage{0, 1, "(add "}, {1, 1, "(multiply "}, {2, 3, "(divide "}, {3, 1, "(fma "}}) {
    const Result result = with_answers("fp32", [&](std::uint32_t operation, double a, double b, double c) {
      const auto right = std::bit_cast<std::int32_t>(nearest_and_fused(operation, a, b, c));
      return std::bit_cast<float>(right + (operation == damage.operation ? damage.ulps : 0));
    });
    ASSERT_TRUE(result.mismatch) << damage.name;
    EXPECT_THAT(result.mismatch->expected, HasSubstr(damage.name));
  }
}

Result with_tanh(float (*tanh)(float)) {
  return with_answers("activation", [tanh](std::uint32_t operation, double x, double, double) {
    const auto inner = static_cast<float>(0.7978845608 * (x + 0.044715 * x * x * x));
    return static_cast<float>(
        std::array<double, 3>{std::exp(x), tanh(static_cast<float>(x)), x / 2 * (1 + tanh(inner))}.at(operation));
  });
}

TEST(SmallKernels, TanhMayBeNanOnlyWhereItsFormulaOverflows) {
  const Result by_formula =
      with_tanh([](float x) { return (std::exp(x) - std::exp(-x)) / (std::exp(x) + std::exp(-x)); });
  EXPECT_EQ(by_formula.mismatch, std::nullopt);
  EXPECT_THAT(by_formula.traits, Contains(Pair("tanh(89)", "NaN")));
  EXPECT_TRUE(with_tanh([](float x) { return x > 20 ? NAN : std::tanh(x); }).mismatch);
  EXPECT_TRUE(with_tanh([](float x) { return std::tanh(x) + 1e-4F; }).mismatch);
}

// Deals the invocations out to subgroups of `width` in turn, and claims that they have 32 lanes.
Result with_subgroup_width(const char* variant, std::uint32_t width) {
  const Capabilities capabilities{.features = {{"subgroupSizeControl", true}, {"computeFullSubgroups", true}},
                                  .limits = {{"subgroupSize", 32}, {"requiredSubgroupSizeStages", 32}}};
  const Case parsed("subgroup_size");
  const std::uint32_t subgroups = kSmallLanes / width;
  Words output;
  for (std::uint32_t index = 0; const std::uint32_t value : input_of(parsed)) {
    const std::uint32_t place = index % kSmallLanes / subgroups;
    add_sealed(output, {index++ % subgroups, place | 32 << 16, place == 0 ? 1U : 0U, subgroups, value, 0, 0});
  }
  return judged(parsed, parsed.variant(variant, capabilities, false), output);
}

TEST(SmallKernels, NarrowSubgroupsAreATraitUnlessFullOnesWereRequired) {
  const Result unasked = with_subgroup_width("portable", 8);
  EXPECT_EQ(unasked.mismatch, std::nullopt);
  EXPECT_THAT(unasked.traits, Contains(Pair("subgroup width", "8, with gl_SubgroupSize 32")));
  EXPECT_EQ(with_subgroup_width("sized", 32).mismatch, std::nullopt);
  const Result asked = with_subgroup_width("sized", 8);
  ASSERT_TRUE(asked.mismatch);
  EXPECT_EQ(asked.mismatch->expected, "in a full subgroup of 32");
}

// Whether the ladder's copies pass on a driver whose addresses in the large buffer wrap at `period`.
bool passes_with_wrapping(std::uint64_t bytes, std::uint64_t period) {
  const Case parsed("memory_steps/bytes=" + std::to_string(bytes));
  const Variant variant = parsed.variant("portable", {}, false);
  const Plan plan = variant.plan({});
  std::array<Words, 2> tensors{input_of(parsed), input_of(parsed)};
  std::map<std::uint64_t, std::uint32_t> large;
  const auto word_at = [&](Transfer::Place place, std::uint64_t done) -> std::uint32_t& {
    EXPECT_LE(place.offset + done + 4, plan.slices[place.slice].bytes());
    const std::uint64_t offset = place.offset + done;
    return place.slice < tensors.size() ? tensors.at(place.slice).at(offset / 4) : large[offset % period];
  };
  std::ranges::fill(tensors[1], kPoison);
  for (const Transfer& transfer : plan.transfers) {
    for (std::uint64_t done = 0; done < transfer.bytes; done += 4) {
      word_at(transfer.target, done) = transfer.source ? word_at(*transfer.source, done) : transfer.word;
    }
  }
  return !judged(parsed, variant, tensors[1]).mismatch;
}

TEST(MemoryLadder, CatchesAddressesThatWrapHoweverLittleTheBufferExceedsThePeriod) {
  for (const std::uint64_t period : {1ULL << 17, 1ULL << 31, 1ULL << 32}) {
    EXPECT_TRUE(passes_with_wrapping(period, period)) << period;
    for (const std::uint64_t excess : {4ULL, 2048ULL, 3071ULL, 3072ULL, 65536ULL, 5ULL << 30}) {
      EXPECT_FALSE(passes_with_wrapping(period + excess, period)) << period << " + " << excess;
      EXPECT_TRUE(passes_with_wrapping(period + excess, UINT64_MAX)) << period << " + " << excess;
    }
  }
}

std::vector<std::string> runnable(const char* id, bool beyond_limits = false) {
  const Capabilities capabilities{.limits = {{"maxStorageBufferRange", 1 << 27},
                                             {"maxBufferSize", 1U << 31},
                                             {"maxMemoryAllocationSize", 1ULL << 33},
                                             {"maxComputeWorkGroupCount[1]", 65535}}};
  std::vector<std::string> names;
  for (const Result& result : planned_results(id, capabilities, beyond_limits)) {
    if (result.outcome != Outcome::kUnsupported) {
      names.push_back(result.variant);
    }
  }
  return names;
}

TEST(MemoryLadder, KeepsEachStepWithinItsOwnLimitUnlessToldOtherwise) {
  EXPECT_THAT(runnable("memory/at=maxStorageBufferRange"), testing::ElementsAre("portable", "whole", "address"));
  EXPECT_THAT(runnable("memory/at=maxBufferSize"), testing::ElementsAre("portable", "address"));
  EXPECT_THAT(runnable("memory_steps/at=maxBufferSize"), testing::ElementsAre("portable", "create", "allocate"));
  EXPECT_THAT(runnable("memory_steps/at=maxMemoryAllocationSize"), testing::ElementsAre("allocate"));
  EXPECT_THAT(runnable("memory/bytes=4294967296"), testing::IsEmpty());
  EXPECT_THAT(runnable("memory/bytes=4294967296", true), testing::SizeIs(3));
}

TEST(SmallKernels, AGridBeyondTheAdvertisedCountNeverRuns) {
  EXPECT_THAT(runnable("grid/groups=1x65535x1"), testing::SizeIs(1));
  EXPECT_THAT(runnable("grid/groups=1x65536x1", true), testing::IsEmpty());
}

}  // namespace
}  // namespace vkvet
