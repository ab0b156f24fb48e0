#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "quirks/compare/transitions.hpp"
#include "quirks/formats/policy_json.hpp"
#include "tests/policy/scenario.hpp"

namespace vkvet {
namespace {

using enum Outcome;
using testing::HasSubstr;

Result small_kernel(const std::string& feature, std::vector<std::string> features, Outcome outcome) {
  Result result = SimulatedVariant{"native", std::move(features)}.ends(outcome);
  result.case_id = result.family = "feature/" + feature;
  result.decides = feature;
  return result;
}

Rule no_coopmat() {
  return {.name = "no-coopmat", .symptom = "It is bad.", .effect = {.deny = {"coopmat"}}, .case_id = "matmul/5000x1"};
}

Rule override_with(Effect effect) {
  return {.name = "mine", .is_override = true, .symptom = "I say so.", .effect = std::move(effect)};
}

TEST(Verdicts, WithoutEvidenceNothingIsAllowed) {
  const Policy policy = policy_after({});
  EXPECT_EQ(verdict_on(policy, "coopmat"), "unknown/default");
  EXPECT_EQ(verdict_on(policy, "bf16"), "unsupported/capability");
  EXPECT_EQ(picked(policy), "portable/unknown");
}

TEST(Verdicts, OneFailureOutweighsAnyLaterPassesAndIsCounted) {
  Result flaky = kMatrix.ends(kWrong);
  flaky.attempts = 10;
  const Policy policy = policy_after({simulated_run({kPlain.takes(9), flaky}), simulated_run({kMatrix.takes(1)}, 2)});
  EXPECT_EQ(verdict_on(policy, "coopmat"), "deny/measured");
  EXPECT_THAT(policy.features.at("coopmat").reason, HasSubstr("1 of 10"));
  EXPECT_EQ(picked(policy), "portable/allow");
}

TEST(Verdicts, ALaterPassOfAChangedShaderClearsAFailure) {
  Result mended = kMatrix.takes(1);
  mended.shader_hash = "second";
  const vkvet::Run failing = simulated_run({kPlain.takes(9), kMatrix.ends(kCrash)}, 2);
  EXPECT_EQ(picked(policy_after({failing, simulated_run({mended}, 3)})), "coopmat/allow");
  EXPECT_EQ(picked(policy_after({failing, simulated_run({mended}, 1)})), "portable/allow");
}

TEST(Verdicts, ATimeoutCountsOnlyWhenItRecurs) {
  const std::vector results{kPlain.takes(9), kMatrix.ends(kTimeout)};
  EXPECT_EQ(verdict_on(policy_after({simulated_run(results), simulated_run(results)}), "coopmat"), "unknown/measured");
  EXPECT_EQ(verdict_on(policy_after({simulated_run(results), simulated_run(results, 2)}), "coopmat"), "deny/measured");
}

TEST(Verdicts, OneTimeoutMakesAVariantRiskyUntilItPasses) {
  std::vector runs{simulated_run({kPlain.takes(9), kMatrix.ends(kTimeout)})};
  EXPECT_THAT(reset_risk(policy_after(runs), kMatrix.ends(kSkipped)), testing::Optional(HasSubstr("hung")));
  EXPECT_EQ(reset_risk(policy_after(runs), kPlain.ends(kSkipped)), std::nullopt);
  runs.push_back(simulated_run({kMatrix.takes(1)}, 2));
  EXPECT_EQ(reset_risk(policy_after(runs), kMatrix.ends(kSkipped)), std::nullopt);
}

TEST(Verdicts, AVariantThatHungOnceIsNeitherAllowedNorPicked) {
  const Policy policy = policy_after(
      {simulated_run({kPlain.takes(9), kMatrix.ends(kTimeout), kPlain.takes(90, {9000}), kMatrix.takes(1, {9000})})});
  EXPECT_EQ(verdict_on(policy, "coopmat"), "unknown/measured");
  EXPECT_THAT(policy.features.at("coopmat").reason, HasSubstr("--risky"));
  EXPECT_EQ(picked(policy, {9000}), "portable/allow");
}

TEST(Verdicts, AVariantThatHungOnceIsTheLastResort) {
  const vkvet::Run before = simulated_run({kPlain.takes(9), kVector.takes(9)});
  EXPECT_EQ(picked(policy_after({before, simulated_run({kPlain.ends(kTimeout)})}), {9000}), "vector/unknown");
  EXPECT_EQ(picked(policy_after({simulated_run({kPlain.ends(kTimeout)})})), "portable/unknown");
}

TEST(Verdicts, SlowMeansConfirmedSlowerAtEverySize) {
  std::vector results{kPlain.takes(5), kMatrix.takes(9), kPlain.takes(50, {9000}), kMatrix.takes(90, {9000})};
  EXPECT_EQ(verdict_on(policy_after({simulated_run(results)}), "coopmat"), "slow/measured");
  results.back().rounds_us.front() = 49;
  EXPECT_EQ(verdict_on(policy_after({simulated_run(results)}), "coopmat"), "allow/measured");
}

TEST(Verdicts, AnotherEnginesFailureIsOnlyAdvice) {
  Result theirs = kMatrix.ends(kWrong);
  theirs.engine = "ggml";
  theirs.traits["cure"] = "GGML_VK_DISABLE_COOPMAT=1";
  const Policy policy = policy_after({simulated_run({kPlain.takes(9), kMatrix.takes(1), theirs})});
  EXPECT_EQ(verdict_on(policy, "coopmat"), "allow/measured");
  EXPECT_THAT(policy.advice, testing::ElementsAre(HasSubstr("ggml")));
  EXPECT_TRUE(policy.cures.contains("GGML_VK_DISABLE_COOPMAT=1"));
}

TEST(Verdicts, AnotherSetupChangesNothing) {
  Subject tweaked = simulated_gpu();
  tweaked.setup["ANV_DEBUG"] = "1";
  const std::vector runs{simulated_run({kPlain.takes(9), kMatrix.ends(kCrash)}, 1, tweaked)};
  EXPECT_EQ(verdict_on(policy_after(runs), "coopmat"), "unknown/default");
  EXPECT_EQ(verdict_on(policy_after(runs, {}, tweaked), "coopmat"), "deny/measured");
}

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
  EXPECT_EQ(after(kPass, kPass), "unknown/measured allow/measured");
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

TEST(Inheritance, FailuresPassToNewerBuildsUntilOnePassesThatCase) {
  std::vector runs{simulated_run({kPlain.takes(9), kHalf.takes(5), kMatrix.ends(kDeviceLost)}, 1, simulated_gpu(2)),
                   simulated_run({kMatrix.takes(1, {10})}, 2, simulated_gpu(3))};
  const auto on = [&](std::uint32_t minor) { return policy_after(runs, {}, simulated_gpu(minor)); };
  EXPECT_EQ(verdict_on(on(1), "coopmat"), "unknown/default");
  EXPECT_EQ(verdict_on(on(3), "coopmat"), "deny/inherited");
  EXPECT_EQ(verdict_on(on(5), "coopmat"), "deny/inherited");
  EXPECT_EQ(verdict_on(on(5), "fp16"), "unknown/default");
  EXPECT_THAT(reset_risk(on(5), kMatrix.ends(kSkipped, {7})), testing::Optional(HasSubstr("25.2.0")));
  EXPECT_EQ(reset_risk(on(5), kPlain.ends(kSkipped)), std::nullopt);
  runs.push_back(simulated_run({kMatrix.takes(1)}, 3, simulated_gpu(4)));
  EXPECT_EQ(verdict_on(on(4), "coopmat"), "allow/measured");
  EXPECT_EQ(verdict_on(on(5), "coopmat"), "unknown/default");
}

TEST(Lifting, OnlyTheRulesOwnCaseAtItsSpeedLiftsIt) {
  Rule rule = no_coopmat();
  rule.min_speedup = 1.1;
  const auto after = [&](const std::vector<Result>& results) {
    return verdict_on(policy_after({simulated_run(results)}, {rule}), "coopmat");
  };
  EXPECT_EQ(after({kPlain.takes(9, {9000}), kMatrix.takes(1, {9000})}), "deny/rule");
  EXPECT_EQ(after({kPlain.takes(9, {5000})}), "deny/rule");
  EXPECT_EQ(after({kMatrix.takes(1, {5000})}), "deny/rule");
  EXPECT_EQ(after({kPlain.takes(9, {5000}), kMatrix.takes(8.5, {5000})}), "deny/rule");
  EXPECT_EQ(after({kPlain.takes(9, {5000}), kMatrix.takes(8, {5000})}), "allow/measured");
}

TEST(Lifting, ARuleThatResetsTheGpuSkipsWhatItDenies) {
  Rule rule = no_coopmat();
  EXPECT_EQ(reset_risk(policy_after({}, {rule}), kMatrix.ends(kSkipped)), std::nullopt);
  rule.resets_gpu = true;
  EXPECT_NE(reset_risk(policy_after({}, {rule}), kMatrix.ends(kSkipped)), std::nullopt);
  EXPECT_EQ(reset_risk(policy_after({}, {rule}), kPlain.ends(kSkipped, {5000})), std::nullopt);
  EXPECT_EQ(reset_risk(policy_after({simulated_run({kMatrix.takes(1, {5000})})}, {rule}), kMatrix.ends(kSkipped)),
            std::nullopt);
}

TEST(Overrides, OutrankMeasurementsAndRulesButNotCapabilities) {
  const std::vector passing{simulated_run({kPlain.takes(9), kMatrix.takes(1)})};
  const Policy denied = policy_after(passing, {override_with({.deny = {"coopmat"}})});
  EXPECT_EQ(verdict_on(denied, "coopmat"), "deny/override");
  EXPECT_EQ(picked(denied), "portable/allow");
  const Policy allowed = policy_after({}, {no_coopmat(), override_with({.allow = {"coopmat", "bf16"}})});
  EXPECT_EQ(verdict_on(allowed, "coopmat"), "allow/override");
  EXPECT_EQ(verdict_on(allowed, "bf16"), "unsupported/capability");
  EXPECT_EQ(picked(policy_after(passing, {no_coopmat(), override_with({.ignore_rules = {"no-coopmat"}})})),
            "coopmat/allow");
  EXPECT_EQ(picked(policy_after({}, {override_with({.deny_variants = {"mat*@*"}})})), "none/deny");
}

TEST(Picking, RanksPerSizeAndNeverBeyondWhatPassed) {
  const Policy policy =
      policy_after({simulated_run({kPlain.takes(2), kVector.takes(1), kMatrix.takes(3), kPlain.takes(90, {64000, 64}),
                                   kVector.takes(99, {64000, 64}), kMatrix.takes(20, {64000, 64}),
                                   kHalfMatrix.takes(10, {64000, 64}), kVector.takes(500, {900000, 1})})});
  EXPECT_EQ(picked(policy, {1500, 2}), "vector/allow");
  EXPECT_EQ(picked(policy, {30000, 40}), "coopmat/allow");
  EXPECT_EQ(picked(policy, {30000, 40}, true), "coopmat_half/allow");
  EXPECT_EQ(picked(policy, {64001, 64}), "portable/unknown");
  EXPECT_EQ(picked(policy, {64000, 65}), "portable/unknown");
  EXPECT_EQ(picked(policy, {64001, 1}), "vector/allow");
  const Pick pick = pick_variant(policy, "matmul", {64000, 64});
  EXPECT_STREQ(pick.reason, "the fastest verified: 20.0 us on matmul/64000x64, against 90.0 us for portable");
  EXPECT_STREQ(pick.tuning, "tile=64");
}

TEST(Picking, ATuningWasVerifiedAtThePickedSizeOrMore) {
  Result large = kPlain.takes(90, {90000});
  large.tuning = {{"tile", 128}};
  const Policy policy = policy_after({simulated_run({kPlain.takes(9), large})});
  EXPECT_STREQ(pick_variant(policy, "matmul", {1000}).tuning, "tile=64");
  EXPECT_STREQ(pick_variant(policy, "matmul", {1001}).tuning, "tile=128");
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

TEST(Picking, AnUnverifiedCaseGetsThePlainestVariantThatCanRun) {
  const std::vector<PlannedCase> cases{
      {kPlain.ends(kUnsupported, {1U << 31}), kMatrix.ends(kSkipped, {1U << 31}), kVector.ends(kSkipped, {1U << 31})}};
  const Json json = policy_json(policy_after({}), cases);
  EXPECT_EQ(json["cases"][0]["variant"], "vector");
  EXPECT_EQ(json["cases"][0]["verdict"], "unknown");
  EXPECT_EQ(json["cases"][0]["fits_one_buffer"], false);
  EXPECT_THAT(policy_text(json), HasSubstr("too large"));
}

TEST(Limits, BytesKeepTheLargestAndTheRestTheNewest) {
  Result older = kPlain.takes(1);
  Result newer = older;
  older.findings = {{"buffer_bytes", 9000}, {"subgroup_size", 32}};
  newer.findings = {{"buffer_bytes", 1000}, {"subgroup_size", 16}};
  const Rule prefers{.name = "wide", .effect = {.subgroup_size = 64}};
  const Policy policy = policy_after({simulated_run({newer}, 2), simulated_run({older}, 1)}, {prefers});
  EXPECT_EQ(policy.limits.at("buffer_bytes").value, 9000);
  EXPECT_EQ(policy.limits.at("buffer_bytes").advertised, 1U << 30);
  EXPECT_EQ(policy.limits.at("subgroup_size").value, 16);
  EXPECT_EQ(policy_after({}, {prefers}).limits.at("subgroup_size").value, 64);
}

TEST(Limits, ACapHoldsUntilItsCasePassesBeyondIt) {
  const Rule cap{.name = "small", .effect = {.cap = {{"maxBufferSize", 4096}}}, .case_id = "matmul/5000x1"};
  Result chunked = kPlain.takes(9, {5000});
  chunked.findings["buffer_bytes"] = 2500;
  const Policy capped = policy_after({simulated_run({chunked})}, {cap});
  EXPECT_EQ(capped.limits.at("maxBufferSize").value, 4096);
  EXPECT_EQ(capped.limits.at("maxBufferSize").source, Source::kRule);

  Result whole = kVector.takes(1, {5000});
  whole.findings["buffer_bytes"] = 5000;
  const std::vector runs{simulated_run({chunked, whole})};
  EXPECT_EQ(picked(policy_after(runs, {cap}), {5000}), "vector/allow");
  const Policy overridden = policy_after(runs, {override_with(cap.effect)});
  EXPECT_EQ(picked(overridden, {5000}), "portable/allow");
  EXPECT_EQ(overridden.limits.at("buffer_bytes").value, 4096);
}

TEST(Transitions, NameLastGoodFirstBadFirstFixedAndTheGaps) {
  std::vector<vkvet::Run> runs;
  for (const Outcome outcome : {kPass, kSkipped, kCrash, kWrong, kSkipped, kPass, kWrong}) {
    runs.push_back(simulated_run({kMatrix.ends(outcome)}, 20 - runs.size(), simulated_gpu(runs.size() + 7)));
  }
  const std::vector<Evidence> builds = evidence_by_build(runs);
  const std::vector<Transition> transitions = find_transitions(lineage_of(simulated_gpu(), builds));
  ASSERT_EQ(transitions.size(), 2);
  const Json first = transition_json(transitions[0]).flatten();
  EXPECT_EQ(first["/last_good/version"], "25.7.0");
  EXPECT_EQ(first["/untested_before/0/version"], "25.8.0");
  EXPECT_EQ(first["/first_bad/version"], "25.9.0");
  EXPECT_EQ(first["/last_bad/version"], "25.10.0");
  EXPECT_EQ(first["/untested_after/0/version"], "25.11.0");
  EXPECT_EQ(first["/first_fixed/version"], "25.12.0");
  EXPECT_EQ(transitions[1].last_good, transitions[0].first_fixed);
  EXPECT_EQ(transitions[1].first_fixed, nullptr);
}

TEST(Evidence, StaysBoundedAndTheSameInAnyOrderWhenItOverflows) {
  std::vector<vkvet::Run> runs;
  for (std::uint32_t day = 1; day <= 6; ++day) {
    std::vector<Result> results(150);
    for (std::uint64_t i = 0; i < results.size(); ++i) {
      results[i] = kPlain.takes(day, {day * 100 + i});
    }
    runs.push_back(simulated_run(results, day));
  }
  const Evidence forwards = evidence_by_build(runs).front();
  std::ranges::reverse(runs);
  EXPECT_EQ(encode_evidence(evidence_by_build(runs).front()), encode_evidence(forwards));
  EXPECT_EQ(forwards.families.at("matmul").at("portable").passes.size(), kMostCases);
}

}  // namespace
}  // namespace vkvet
