// Which features are denied for a failure, which are in doubt, and when the whole device is broken.

#include <gmock/gmock.h>

#include "tests/policy/scenario.hpp"

namespace vkvet {
namespace {

using enum Outcome;
using testing::HasSubstr;

TEST(Blame, FallsOnWhatSetsTheFailingVariantApart) {
  const Policy policy = policy_after({simulated_run({kPlain.takes(9), kHalf.takes(5), kHalfMatrix.ends(kCrash)})});
  EXPECT_EQ(verdict_on(policy, "coopmat"), "deny/measured");
  EXPECT_EQ(verdict_on(policy, "fp16"), "allow/measured");
}

TEST(Blame, SmallKernelsDecideBetweenSeveralFeatures) {
  const auto after = [](Outcome coopmat, Outcome fp16) {
    const Policy policy = policy_after(
        {simulated_run({kPlain.takes(9), kVector.takes(9), kHalfMatrix.ends(kCrash),
                        small_kernel("coopmat", {"coopmat", "fp16"}, coopmat), small_kernel("fp16", {"fp16"}, fp16)})});
    EXPECT_EQ(picked(policy, {1000}, true), "portable/allow");
    return verdict_on(policy, "coopmat") + " " + verdict_on(policy, "fp16");
  };
  EXPECT_EQ(after(kCrash, kPass), "deny/measured allow/measured");
  EXPECT_EQ(after(kCrash, kCrash), "unknown/default deny/measured");
  EXPECT_EQ(after(kPass, kPass), "unknown/measured unknown/measured");
}

TEST(Blame, WhenAllVariantsFailNoFeatureIsBlamedAndNoneIsPicked) {
  const Policy policy = policy_after(
      {simulated_run({kPlain.ends(kCrash), kMatrix.ends(kCrash), small_kernel("coopmat", {"coopmat"}, kCrash)})});
  EXPECT_THAT(verdict_on(policy, "coopmat"), testing::StartsWith("unknown"));
  EXPECT_EQ(picked(policy), "none/deny");
}

TEST(Blame, AFailureWithNothingToCompareLeavesTheFeatureInDoubt) {
  const Policy policy = policy_after({simulated_run(
      {kPlain.takes(9), kMatrix.takes(1), kPlain.ends(kSkipped, {9000}), kMatrix.ends(kWrong, {9000})})});
  EXPECT_EQ(verdict_on(policy, "coopmat"), "unknown/measured");
  EXPECT_EQ(picked(policy), "portable/allow");
}

TEST(Blame, HalfMatricesThatFailBesideOtherMatricesDoNotDenyFp16) {
  const Policy policy = policy_after({simulated_run(
      {kPlain.takes(9), kMatrix.takes(1), kHalfMatrix.ends(kWrong), small_kernel("fp16", {"fp16"}, kPass)})});
  EXPECT_EQ(verdict_on(policy, "fp16"), "unknown/measured");
  EXPECT_EQ(decide_variant(policy, "matmul", kHalfMatrix.name, {}).verdict, Verdict::kDeny);
}

TEST(Blame, TheSuspectsOfALostDeviceAreRiskyButTheirSmallKernelsAreNot) {
  const Policy policy = policy_after({simulated_run({kPlain.takes(9), kHalfMatrix.ends(kDeviceLost)})});
  EXPECT_NE(reset_risk(policy, kMatrix.ends(kSkipped)), std::nullopt);
  EXPECT_EQ(reset_risk(policy, small_kernel("fp16", {"fp16"}, kSkipped)), std::nullopt);
  EXPECT_EQ(reset_risk(policy, kVector.ends(kSkipped)), std::nullopt);
}

TEST(Blame, ARunBeyondTheAdvertisedLimitsDecidesNothing) {
  vkvet::Run run = simulated_run({kPlain.ends(kWrong), kMatrix.takes(1)}, 2);
  run.notes["beyond_limits"] = "on request";
  const Policy policy = policy_after({simulated_run({kPlain.takes(9)}), run});
  EXPECT_EQ(picked(policy), "portable/allow");
  EXPECT_EQ(verdict_on(policy, "coopmat"), "unknown/default");
}

TEST(Blame, FailingAloneOnANewerDriverKeepsTheFeatureDenied) {
  const std::vector runs{simulated_run({kPlain.takes(9), kMatrix.ends(kDeviceLost)}),
                         simulated_run({kMatrix.ends(kDeviceLost)}, 2, simulated_gpu(2))};
  EXPECT_EQ(verdict_on(policy_after(runs, {}, simulated_gpu(2)), "coopmat"), "deny/measured");
  EXPECT_EQ(verdict_on(policy_after(runs, {}, simulated_gpu(3)), "coopmat"), "deny/inherited");
}

TEST(Blame, ABufferThatLaterFailedIsNotVerified) {
  const auto using_bytes = [](std::uint64_t bytes) {
    Result result = kPlain.takes(9, {bytes});
    result.findings["buffer_bytes"] = bytes;
    return result;
  };
  std::vector runs{simulated_run({using_bytes(1000), using_bytes(9000)})};
  EXPECT_EQ(policy_after(runs).limits.at("buffer_bytes").value, 9000);
  runs.push_back(simulated_run({kPlain.ends(kWrong, {9000})}, 2));
  EXPECT_EQ(policy_after(runs).limits.at("buffer_bytes").value, 1000);
}

TEST(Blame, RunningOutOfMemoryBlamesNothing) {
  EXPECT_EQ(
      picked(policy_after({simulated_run({kPlain.takes(9), kMatrix.takes(1), kMatrix.ends(kOutOfMemory, {9000})})})),
      "coopmat/allow");
}

const SimulatedVariant kSingleSums{"coopmat", {"coopmat", "coopmat_16x16x16", "fp16"}};
const SimulatedVariant kHalfSums{"coopmat_f16acc", {"coopmat", "coopmat_16x16x16", "coopmat_f16acc", "fp16"}, true};
const SimulatedVariant kNarrowMatrix{"coopmat_narrow", {"coopmat", "coopmat_16x8x8", "fp16"}};

TEST(Blame, AFailingAccumulatorIsDeniedApartFromItsFeature) {
  const Policy policy = policy_after(
      {simulated_run({kPlain.takes(9), kSingleSums.takes(2), kHalfSums.ends(kWrong), kHalfSums.ends(kWrong, {9000})})});
  EXPECT_EQ(verdict_on(policy, "coopmat_f16acc"), "deny/measured");
  EXPECT_EQ(verdict_on(policy, "coopmat"), "allow/measured");
  EXPECT_THAT(policy.features.at("coopmat").reason, HasSubstr("coopmat_f16acc is denied"));
  EXPECT_EQ(picked(policy, {1000}, true), "coopmat/allow");
}

TEST(Blame, ARunOfTheFirstReleaseNamesItsAccumulatorOnlyInTheVariant) {
  const SimulatedVariant single{"coopmat", {"coopmat", "fp16"}};
  const SimulatedVariant half{"coopmat_f16acc", {"coopmat", "fp16"}, true};
  vkvet::Run run = simulated_run({kPlain.takes(9), single.takes(2), half.ends(kWrong)});
  run.tool_version = "0.1.0";
  EXPECT_EQ(verdict_on(policy_after({run}), "coopmat_f16acc"), "deny/measured");
}

TEST(Blame, OneBadShapeIsDeniedAloneAndAllBadShapesDenyTheFeature) {
  const auto after = [](Outcome square) {
    return policy_after(
        {simulated_run({kPlain.takes(9), kHalf.takes(5), kSingleSums.ends(square), kNarrowMatrix.ends(kWrong)})});
  };
  EXPECT_EQ(verdict_on(after(kPass), "coopmat_16x8x8"), "deny/measured");
  EXPECT_EQ(verdict_on(after(kPass), "coopmat"), "allow/measured");
  EXPECT_EQ(verdict_on(after(kWrong), "coopmat"), "deny/measured");
  EXPECT_EQ(decide_feature(after(kWrong), "coopmat_8x8x8").verdict, Verdict::kDeny);
  EXPECT_EQ(decide_feature(after(kPass), "coopmat_8x8x8").verdict, Verdict::kUnknown);
}

TEST(Blame, AFeatureAnswersForTheOnlyShapeThatItHas) {
  const Policy policy = policy_after({simulated_run({kPlain.takes(9), kHalf.takes(5), kSingleSums.ends(kCrash)})});
  EXPECT_EQ(verdict_on(policy, "coopmat"), "deny/measured");
  EXPECT_EQ(verdict_on(policy, "fp16"), "allow/measured");
}

TEST(Blame, WhatTheTypesNeedIsDeniedWhenNearlyAllThatUsesItFails) {
  const SimulatedVariant plain_halves{"portable", {"storage16"}};
  const SimulatedVariant tensors{"coopmat2", {"coopmat2", "storage16"}};
  std::vector results{of_kernel(kCanary, kPlain.takes(1)), kPlain.takes(9), tensors.ends(kWrong),
                      small_kernel("storage16", {"storage16"}, kPass)};
  for (const char* kernel : {"add", "attention", "conv2d", "im2col", "mul"}) {
    results.push_back(of_kernel(kernel, plain_halves.ends(kWrong)));
    results.push_back(of_kernel(kernel, tensors.ends(kWrong)));
  }
  const Policy policy = policy_after({simulated_run(results)});
  EXPECT_EQ(verdict_on(policy, "storage16"), "deny/measured");
  EXPECT_EQ(verdict_on(policy, "coopmat2"), "unknown/default");
  EXPECT_EQ(policy.health.state, Health::State::kWorking);
}

TEST(Blame, AFailureThatNothingDeniedExplainsLeavesItsFeaturesUnknownOnNewerDriversToo) {
  const SimulatedVariant plain_halves{"portable", {"fp16"}};
  const std::vector runs{simulated_run({plain_halves.takes(9), plain_halves.ends(kWrong, {9000})}),
                         simulated_run({plain_halves.takes(9)}, 2, simulated_gpu(2))};
  EXPECT_EQ(verdict_on(policy_after(runs), "fp16"), "unknown/measured");
  EXPECT_EQ(verdict_on(policy_after(runs, {}, simulated_gpu(2)), "fp16"), "unknown/inherited");
}

TEST(Health, IsUnknownUntilTheCanaryHasRun) {
  EXPECT_EQ(policy_after({}).health.state, Health::State::kUnknown);
  EXPECT_EQ(policy_after({simulated_run({of_kernel(kCanary, kPlain.takes(1))})}).health.state, Health::State::kWorking);
}

TEST(Health, AFailingCanaryLeavesNothingAllowedEvenByAnOverride) {
  const Rule consent{.name = "mine", .is_override = true, .effect = {.allow = {"fp16"}}};
  const Policy policy = policy_after(
      {simulated_run({of_kernel(kCanary, kPlain.ends(kCrash)), kPlain.takes(9), kHalfMatrix.takes(1)})}, {consent});
  EXPECT_TRUE(policy.health.is_broken());
  EXPECT_EQ(verdict_on(policy, "coopmat"), "unknown/measured");
  EXPECT_EQ(verdict_on(policy, "fp16"), "unknown/measured");
  EXPECT_THAT(policy.features.at("coopmat").reason, testing::StartsWith("the device is broken"));
  EXPECT_THAT(picked(policy), testing::Not(HasSubstr("allow")));
}

TEST(Health, MostPortableKernelsFailingBreaksADeviceButAFewNamedCasesDoNot) {
  std::vector results{of_kernel(kCanary, kPlain.takes(1)), of_kernel("add", kPlain.ends(kWrong)),
                      of_kernel("mul", kPlain.ends(kWrong))};
  EXPECT_FALSE(policy_after({simulated_run(results)}).health.is_broken());
  results.push_back(of_kernel("div", kPlain.ends(kWrong)));
  EXPECT_TRUE(policy_after({simulated_run(results)}).health.is_broken());
}

TEST(Health, ABrokenDriverIsBrokenWithMoreVariablesAndItsSuccessorIsUnknown) {
  const std::vector runs{simulated_run({of_kernel(kCanary, kPlain.ends(kCrash))})};
  Subject tweaked = simulated_gpu();
  tweaked.setup["ANV_DEBUG"] = "bindless";
  EXPECT_TRUE(policy_after(runs, {}, tweaked).health.is_broken());
  const Health newer = policy_after(runs, {}, simulated_gpu(2)).health;
  EXPECT_EQ(newer.state, Health::State::kUnknown);
  EXPECT_THAT(newer.reason, HasSubstr("broken on driver 25.1.0"));
}

TEST(Blame, TheWorkedExampleOfTheManual) {
  const SimulatedVariant portable{"portable", {"storage16"}};
  const SimulatedVariant matrices{"coopmat", {"storage16", "fp16", "coopmat", "coopmat_16x16x16"}};
  const SimulatedVariant half_sums{"coopmat_f16acc",
                                   {"storage16", "fp16", "coopmat", "coopmat_16x16x16", "coopmat_f16acc"}};
  const SimulatedVariant second{"coopmat2", {"storage16", "fp16", "coopmat", "coopmat2"}};
  const auto verdicts = [&](const std::set<std::string>& wrong) {
    std::vector<Result> results{small_kernel("fp16", {"fp16"}, Outcome::kPass)};
    for (const SimulatedVariant& variant : {portable, matrices, half_sums, second}) {
      results.push_back(variant.ends(wrong.contains(variant.name) ? Outcome::kWrong : Outcome::kPass));
    }
    const Policy policy = policy_after({simulated_run(results)});
    std::vector<std::string_view> words;
    for (const char* feature : {"storage16", "fp16", "coopmat", "coopmat_f16acc"}) {
      words.push_back(to_string(decide_feature(policy, feature).verdict));
    }
    return join(words, " ");
  };
  EXPECT_EQ(verdicts({"coopmat_f16acc"}), "allow allow allow deny");
  EXPECT_EQ(verdicts({"coopmat", "coopmat_f16acc", "coopmat2"}), "allow allow deny deny");
  EXPECT_EQ(verdicts({"portable"}), "unknown allow allow allow");
}

}  // namespace
}  // namespace vkvet
