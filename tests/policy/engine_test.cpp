#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "quirks/compare/transitions.hpp"
#include "quirks/evidence/records.hpp"
#include "quirks/formats/policy_json.hpp"
#include "tests/policy/scenario.hpp"

namespace vkvet {
namespace {

using enum Outcome;
using testing::HasSubstr;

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

TEST(Verdicts, ATimeoutCountsOnlyWhenItRecurs) {
  const std::vector results{kPlain.takes(9), kMatrix.ends(kTimeout)};
  EXPECT_EQ(verdict_on(policy_after({simulated_run(results)}), "coopmat"), "unknown/measured");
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

TEST(Verdicts, SlowMeansProvenSlowerOnEveryLargeCase) {
  const Size large{1U << 24};
  const Size larger{1U << 26};
  std::vector results{kPlain.takes(5, large), kMatrix.takes(9, large), kPlain.takes(50, larger),
                      kMatrix.takes(90, larger)};
  EXPECT_EQ(verdict_on(policy_after({simulated_run(results)}), "coopmat"), "slow/measured");
  results.back().rounds_us.front() = 49;
  EXPECT_EQ(verdict_on(policy_after({simulated_run(results)}), "coopmat"), "allow/measured");
}

TEST(Verdicts, ALossAtADefaultTuningMakesNothingSlow) {
  Result matrix = kMatrix.takes(9, {1U << 24});
  matrix.tuned = false;
  const auto verdict = [&] {
    return verdict_on(policy_after({simulated_run({kPlain.takes(5, {1U << 24}), matrix})}), "coopmat");
  };
  EXPECT_EQ(verdict(), "allow/measured");
  matrix.tuned = true;
  EXPECT_EQ(verdict(), "slow/measured");
}

TEST(Verdicts, TinyCasesAndSingleRoundsMakeNothingSlow) {
  EXPECT_EQ(verdict_on(policy_after({simulated_run({kPlain.takes(5), kMatrix.takes(90)})}), "coopmat"),
            "allow/measured");
  Result timed_once = kMatrix.takes(90, {1U << 24});
  timed_once.rounds_us.resize(1);
  EXPECT_EQ(verdict_on(policy_after({simulated_run({kPlain.takes(5, {1U << 24}), timed_once})}), "coopmat"),
            "allow/measured");
}

TEST(Verdicts, AnotherEnginesFailureIsOnlyAdvice) {
  Result theirs = kMatrix.ends(kWrong);
  theirs.engine = "ggml";
  theirs.traits["cure"] = "GGML_VK_DISABLE_COOPMAT=1";
  const Policy policy = policy_after({simulated_run({kPlain.takes(9), kMatrix.takes(1), theirs})});
  EXPECT_EQ(verdict_on(policy, "coopmat"), "allow/measured");
  EXPECT_THAT(policy.advice, testing::ElementsAre(HasSubstr("ggml")));
  EXPECT_THAT(policy.cures, testing::ElementsAre(testing::FieldsAre("ggml", "GGML_VK_DISABLE_COOPMAT=1", testing::_)));
}

TEST(Verdicts, AnotherSetupChangesNothing) {
  Subject tweaked = simulated_gpu();
  tweaked.setup["ANV_DEBUG"] = "1";
  const std::vector runs{simulated_run({kPlain.takes(9), kMatrix.ends(kCrash)}, 1, tweaked)};
  EXPECT_EQ(verdict_on(policy_after(runs), "coopmat"), "unknown/default");
  EXPECT_EQ(verdict_on(policy_after(runs, {}, tweaked), "coopmat"), "deny/measured");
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

TEST(Lifting, TimesDecideOnlyOnceBothSidesAreTuned) {
  Rule rule = no_coopmat();
  rule.min_speedup = 1.1;
  const auto reason_after = [&](bool plain_is_tuned, bool matrix_is_tuned, double matrix_us) {
    std::vector results{kPlain.takes(9, {5000}), kMatrix.takes(matrix_us, {5000})};
    results[0].tuned = plain_is_tuned;
    results[1].tuned = matrix_is_tuned;
    return policy_after({simulated_run(results)}, {rule}).rules.at(0).reason;
  };
  EXPECT_THAT(reason_after(false, true, 1), HasSubstr("not tuned"));
  EXPECT_THAT(reason_after(true, false, 20), HasSubstr("not tuned"));
  EXPECT_THAT(reason_after(true, true, 20), HasSubstr("not fast enough"));
  EXPECT_THAT(reason_after(true, true, 1), testing::EndsWith("without"));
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
    std::vector<Result> results(kMostCases / 2);
    for (std::uint64_t i = 0; i < results.size(); ++i) {
      results[i] = kPlain.takes(day, {day * kMostCases / 3 + i});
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
