// Which variant and tuning a runtime gets, by size and by shape.

#include <gmock/gmock.h>

#include "quirks/formats/policy_json.hpp"
#include "quirks/lookup/identity.hpp"
#include "quirks/snapshot/snapshot.hpp"
#include "tests/policy/scenario.hpp"
#include "tests/support/sandbox.hpp"

namespace vkvet {
namespace {

using enum Outcome;
using testing::HasSubstr;

TEST(Picking, RanksTheVariantsAtEachSize) {
  const Policy policy =
      policy_after({simulated_run({kPlain.takes(2), kVector.takes(1), kMatrix.takes(3), kPlain.takes(90, {64000, 64}),
                                   kVector.takes(99, {64000, 64}), kMatrix.takes(20, {64000, 64}),
                                   kHalfMatrix.takes(10, {64000, 64}), kVector.takes(500, {900000, 1})})});
  EXPECT_EQ(picked(policy, {1500, 2}), "vector/allow");
  EXPECT_EQ(picked(policy, {30000, 40}), "coopmat/allow");
  EXPECT_EQ(picked(policy, {30000, 40}, true), "coopmat_half/allow");
  EXPECT_EQ(picked(policy, {64001, 1}), "vector/allow");
  const Pick pick = pick_variant(policy, "matmul", {.size = {64000, 64}});
  EXPECT_STREQ(pick.reason, "the fastest verified: 20.0 us on matmul/64000x64, against 90.0 us for portable");
  EXPECT_STREQ(pick.tuning, "tile=64");

  const FamilyPolicy& family = policy.families.at("matmul");
  std::map<std::string, std::size_t> wins;
  for (const VariantPolicy& variant : family.variants) {
    wins[variant.name] = count_wins(family, variant);
  }
  EXPECT_EQ(wins, (decltype(wins){{"coopmat", 1}, {"coopmat_half", 1}, {"portable", 0}, {"vector", 2}}));
}

TEST(Picking, ATuningWasVerifiedAtThePickedSizeOrMore) {
  Result large = kPlain.takes(90, {90000});
  large.tuning = {{"tile", 128}};
  const Policy policy = policy_after({simulated_run({kPlain.takes(9), large})});
  EXPECT_STREQ(pick_variant(policy, "matmul", {.size = {1000}}).tuning, "tile=64");
  EXPECT_STREQ(pick_variant(policy, "matmul", {.size = {1001}}).tuning, "tile=128");
}

TEST(Picking, EveryMeasuredSizeGetsItsOwnWinner) {
  std::vector<Result> results;
  const auto size_at = [](std::uint64_t i) { return Size{1000 + i % 7 * i * i * i, 1 + i % 9}; };
  for (std::uint64_t i = 0; i < 60; ++i) {
    results.insert(results.end(), {kPlain.takes(2, size_at(i)), kVector.takes(i % 2 == 0 ? 1 : 3, size_at(i))});
  }
  const Policy policy = policy_after({simulated_run(results)});
  for (std::uint64_t i = 0; i < 60; ++i) {
    EXPECT_EQ(picked(policy, size_at(i)), i % 2 == 0 ? "vector/allow" : "portable/allow") << i;
  }
}

TEST(Picking, PastEveryPassTheFastestIsUnknownAndAFailureStillRulesOut) {
  const std::vector passes{kPlain.takes(90, {64000, 64}), kMatrix.takes(20, {64000, 64}),
                           kHalfMatrix.takes(10, {64000, 64})};
  const Policy policy = policy_after({simulated_run(passes)});
  EXPECT_EQ(picked(policy, {64001, 64}), "coopmat/unknown");
  EXPECT_EQ(picked(policy, {64000, 65}, true), "coopmat_half/unknown");
  const Policy failed = policy_after({simulated_run(passes), simulated_run({kMatrix.ends(kWrong, {500})}, 2)});
  EXPECT_EQ(picked(failed, {64001, 64}), "portable/unknown");
}

TEST(Picking, PastABoundaryItTakesAVariantThatHasCrossedIt) {
  constexpr std::uint64_t kBinding = 1U << 20;  // The simulated GPU's maxStorageBufferRange.
  const Policy policy = policy_after({simulated_run(
      {kPlain.takes(90, {kBinding, 64}), kMatrix.takes(20, {kBinding, 64}), kPlain.takes(900, {kBinding + 1, 1})})});
  EXPECT_EQ(picked(policy, {kBinding, 65}), "coopmat/unknown");
  EXPECT_EQ(picked(policy, {kBinding + 1, 64}), "portable/unknown");
  EXPECT_THAT(pick_variant(policy, "matmul", {.size = {kBinding + 1, 64}}).reason, HasSubstr("boundary"));
  // Where none has crossed, none is better verified.
  const Policy neither = policy_after({simulated_run({kPlain.takes(90), kMatrix.takes(20)})});
  EXPECT_EQ(picked(neither, {std::uint64_t{1} << 33}), "coopmat/unknown");
}

TEST(Picking, ACaseGetsOnlyAVariantThatCanRunIt) {
  const PlannedCase planned{kPlain.ends(kUnsupported, {1U << 31}), kMatrix.ends(kSkipped, {1U << 31}),
                            kVector.ends(kSkipped, {1U << 31})};
  const Json json = policy_json(policy_after({}), {&planned, 1});
  EXPECT_EQ(json["cases"][0]["variant"], "vector");
  EXPECT_EQ(json["cases"][0]["verdict"], "unknown");
  EXPECT_EQ(json["cases"][0]["fits_one_buffer"], false);
  EXPECT_THAT(policy_text(policy_after({}), {&planned, 1}), HasSubstr("too large"));

  const Policy probed = policy_after({simulated_run({kPlain.takes(1), kMatrix.takes(2), kVector.takes(3)})});
  EXPECT_EQ(choose_for_case(probed, planned, false).variant, "coopmat");
}

// On 100 processors, 4096 x 128 x 4096 is 32 square tiles or 64 narrow ones.
constexpr Shape kTimedShape{4096, 128, 4096, 1};
constexpr Size kTimedSize{1U << 19, 128};

TuningTrial trial_of(std::uint32_t tile_n, std::uint32_t splits, double microseconds,
                     std::vector<std::uint32_t> others) {
  return {.tuning = {{"tile_n", tile_n}, {kSplits, splits}},
          .tiling = {.m = 128, .n = tile_n, .k = 64, .lanes = 1024},
          .median_us = microseconds,
          .other_splits = std::move(others)};
}

Result tried(const SimulatedVariant& variant, std::vector<TuningTrial> trials) {
  Result result = variant.takes(trials.front().median_us, kTimedSize);
  result.shape = kTimedShape;
  result.tuning = trials.front().tuning;
  result.trials = std::move(trials);
  result.findings = {{kProcessorsFinding, 100}, {kCopyFinding, 3'000'000}};
  return result;
}

std::vector<Result> calibrated_results() {
  Result canary = kPlain.takes(2);
  canary.family = kCanary;
  canary.case_id = kCanary;
  return {tried(kPlain, {trial_of(128, 3, 170, {})}),
          tried(kMatrix, {trial_of(128, 3, 100, {1, 2, 6, 12}), trial_of(64, 3, 120, {1})}), canary};
}

// "coopmat/allow tile_n=128,splits=3".
std::string picked_for(const Policy& policy, const Shape& shape, Size size = kTimedSize) {
  const Pick pick = pick_variant(policy, "matmul", {.size = size, .shape = shape});
  return concat(pick.variant, "/", to_string(pick.verdict), " ", pick.tuning);
}

TEST(PickingByShape, TheTileAndTheSplitsFollowTheShape) {
  const Policy policy = policy_after({simulated_run(calibrated_results())});
  EXPECT_EQ(picked_for(policy, kTimedShape), "coopmat/allow tile_n=128,splits=3");
  // Enough tiles to fill the device need no splits, and few need many.
  EXPECT_EQ(picked_for(policy, {12800, 128, 4096, 1}), "coopmat/allow tile_n=128,splits=1");
  EXPECT_EQ(picked_for(policy, {1024, 128, 4096, 1}), "coopmat/allow tile_n=128,splits=12");
  // Half of a square tile would be padding.
  EXPECT_EQ(picked_for(policy, {4096, 64, 4096, 1}), "coopmat/allow tile_n=64,splits=3");
}

TEST(PickingByShape, TheSplitsFollowTheDevice) {
  std::vector<Result> results = calibrated_results();
  for (Result& result : results) {
    result.findings[kProcessorsFinding] = 8;
  }
  EXPECT_EQ(picked_for(policy_after({simulated_run(results)}), {1024, 128, 4096, 1}),
            "coopmat/allow tile_n=128,splits=1");
}

TEST(PickingByShape, HandsOutOnlyWhatPassed) {
  std::vector<Result> results = calibrated_results();
  const Policy policy = policy_after({simulated_run(results)});
  std::set<Tuning> passed;
  for (const TuningTrial& trial : results[1].trials) {
    passed.insert(trial.tuning);
    for (const std::uint32_t splits : trial.other_splits) {
      passed.insert({{"tile_n", trial.tiling.n}, {kSplits, splits}});
    }
  }
  for (std::uint64_t extent = 1; extent != 0; extent <<= 1) {
    for (const Shape& shape : {Shape{extent, 7, 512, 1}, {extent, extent, extent, extent}, {1, 1, ~extent, 3}}) {
      const Pick pick = pick_variant(policy, "matmul", {.size = kTimedSize, .shape = shape});
      ASSERT_TRUE(passed.contains(parse_tuning(pick.tuning))) << pick.tuning;
    }
  }
  EXPECT_EQ(picked_for(policy, kTimedShape, {kTimedSize.bytes + 1, 128}), "coopmat/unknown tile_n=128,splits=3");

  // A slower variant that is verified at the size comes before a faster one that is not.
  results.push_back(kPlain.takes(999, {kTimedSize.bytes + 1, 128}));
  EXPECT_EQ(picked_for(policy_after({simulated_run(results)}), kTimedShape, {kTimedSize.bytes + 1, 128}),
            "portable/allow tile_n=128,splits=3");
  results.push_back(kMatrix.ends(kWrong));
  EXPECT_EQ(picked_for(policy_after({simulated_run(results)}), kTimedShape), "portable/allow tile_n=128,splits=3");
}

TEST(PickingByShape, PassesOverATuningThatDoesNotSuitK) {
  std::vector<Result> results = calibrated_results();
  results[1].trials[0].tiling.k_multiple = 8;
  const Policy policy = policy_after({simulated_run(results)});
  EXPECT_THAT(picked_for(policy, {4096, 128, 4088, 1}), HasSubstr("tile_n=128"));
  EXPECT_THAT(picked_for(policy, {4096, 128, 4090, 1}), HasSubstr("tile_n=64"));
}

TEST(PickingByShape, AConvolutionGoesByTheCaseWithItsWindow) {
  Result pointwise = tried(kMatrix, {trial_of(64, 1, 100, {})});
  Result three_by_three = tried(kMatrix, {trial_of(128, 1, 100, {})});
  three_by_three.case_id += "/k=3x3";
  three_by_three.shape = {.m = 2048, .n = 128, .k = 4096, .window = 9};
  const Policy policy = policy_after({simulated_run({pointwise, three_by_three})});
  Shape shape = kTimedShape;
  EXPECT_THAT(picked_for(policy, shape), HasSubstr("tile_n=64"));
  shape.window = 9;
  EXPECT_THAT(picked_for(policy, shape), HasSubstr("tile_n=128"));
}

TEST(PickingByShape, TrialsOfASlowerVariantDoNotOutrankALaterPassWithoutAny) {
  const auto later = simulated_run({kMatrix.takes(100, kTimedSize)}, 2);
  EXPECT_EQ(picked_for(policy_after({simulated_run(calibrated_results()), later}), kTimedShape),
            "coopmat/allow tile=64");
}

TEST(PickingByShape, TheCLibraryGivesTheSameAnswerFromAFile) {
  const Sandbox sandbox;
  const std::filesystem::path file = sandbox.path("policy.db");
  SnapshotWriter writer(file);
  writer.set_rules({});
  writer.put(summarize(simulated_run(calibrated_results())));
  writer.commit();
  const vkvet_device device = to_c_device(simulated_gpu().device, simulated_gpu().capabilities);
  vkvet_policy* policy = nullptr;
  ASSERT_EQ(vkvet_open(file.c_str(), &device, &policy), VKVET_OK);

  vkvet_shape shape{.bytes = kTimedSize.bytes, .columns = 128, .m = 1024, .n = 128, .k = 4096, .batch = 1};
  for (const char* family : {"matmul", "MatMul"}) {
    const vkvet_choice choice = vkvet_pick_shape(policy, family, &shape, 0);
    EXPECT_EQ(choice.decision.verdict, VKVET_ALLOW);
    EXPECT_STREQ(choice.variant, "coopmat");
    EXPECT_EQ(vkvet_tuning(&choice, "splits", 0), 12);
  }
  // A field that was forgotten must not pass for a tiny case, which everything covers.
  shape.bytes = 0;
  EXPECT_EQ(vkvet_pick_shape(policy, "matmul", &shape, 0).decision.verdict, VKVET_UNKNOWN);
  EXPECT_EQ(vkvet_pick_shape(policy, "matmul", nullptr, 0).decision.verdict, VKVET_UNKNOWN);
  EXPECT_STREQ(vkvet_pick_shape(nullptr, "matmul", &shape, 0).variant, "portable");
  vkvet_close(policy);
}

}  // namespace
}  // namespace vkvet
