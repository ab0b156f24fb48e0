// When a failure stands, what clears it, and which other builds it holds on.

#include <gmock/gmock.h>

#include "tests/policy/scenario.hpp"

namespace vkvet {
namespace {

using enum Outcome;
using testing::HasSubstr;

Result tried(Result result, std::uint32_t attempts, std::uint32_t failures = 0) {
  result.attempts = attempts;
  result.failures = failures;
  return result;
}

Run crashing(const Subject& subject = simulated_gpu(), std::uint32_t day = 1) {
  return simulated_run({kPlain.takes(9), tried(kMatrix.ends(kCrash), 5, 5)}, day, subject);
}

Run passing(std::string_view tool_version, std::string_view shader, std::uint32_t day,
            const Subject& subject = simulated_gpu()) {
  Run run = simulated_run({kMatrix.takes(1)}, day, subject);
  run.tool_version = tool_version;
  run.results.front().shader_hash = shader;
  return run;
}

// More cases than a variant keeps in full.
Run many_other_cases(const Subject& subject) {
  std::vector<Result> results;
  for (std::uint64_t bytes = 2000; results.size() <= kMostCases; ++bytes) {
    results.push_back(kMatrix.takes(1, {bytes}));
  }
  Run run = simulated_run(results, 20, subject);
  run.tool_version = "0.3.0";
  return run;
}

Subject with_variables(Setup setup, std::uint32_t minor = 1) {
  Subject subject = simulated_gpu(minor);
  subject.setup = std::move(setup);
  return subject;
}

std::string coopmat_after(const std::vector<Run>& runs, const Subject& subject = simulated_gpu()) {
  return verdict_on(policy_after(runs, {}, subject), "coopmat");
}

TEST(Standing, OnlyAShaderOfANewerVkvetClearsAFailureWhateverTheClocksSay) {
  const vkvet::Run failure = crashing(simulated_gpu(), 2);
  EXPECT_EQ(coopmat_after({failure, passing("0.10.0", "mended", 1)}), "allow/measured");
  EXPECT_EQ(coopmat_after({passing("0.10.0", "mended", 1), failure}), "allow/measured");
  EXPECT_EQ(coopmat_after({failure, passing("0.1.0", "older", 3)}), "deny/measured");
  EXPECT_EQ(coopmat_after({failure, passing("0.2.0", "other", 3)}), "deny/measured");
  EXPECT_EQ(coopmat_after({failure, passing("0.3.0", "first", 3)}), "deny/measured");
}

TEST(Standing, AnOlderVkvetsPassClearsNothingOnANewerDriver) {
  const Subject newer = simulated_gpu(2);
  EXPECT_EQ(coopmat_after({crashing(), passing("0.1.0", "older", 2, newer)}, newer), "deny/inherited");
  EXPECT_EQ(coopmat_after({crashing(), passing("0.1.0", "first", 2, newer)}, newer), "allow/measured");
}

TEST(Standing, AFailureSeenOnceStandsUntilAHundredLaterTriesPass) {
  std::vector runs{simulated_run({tried(kMatrix.takes(1), 500)}, 1),
                   simulated_run({kPlain.takes(9), tried(kMatrix.ends(kWrong), 5, 1)}, 2),
                   simulated_run({tried(kMatrix.takes(1), 99)}, 3)};
  EXPECT_EQ(coopmat_after(runs), "deny/measured");
  EXPECT_THAT(policy_after(runs).features.at("coopmat").reason,
              testing::AllOf(HasSubstr("1 of 5 tries"), HasSubstr("99 of the 100")));
  runs.push_back(simulated_run({kMatrix.takes(1)}, 4));
  EXPECT_EQ(coopmat_after(runs), "allow/measured");
}

TEST(Standing, AFailureThatRecursStandsHoweverManyTriesPass) {
  const std::vector flaky{kPlain.takes(9), tried(kMatrix.ends(kWrong), 5, 1)};
  const std::vector clean{tried(kMatrix.takes(1), 1000)};
  EXPECT_EQ(coopmat_after(
                {simulated_run(flaky, 1), simulated_run(clean, 2), simulated_run(flaky, 3), simulated_run(clean, 4)}),
            "deny/measured");
}

TEST(Standing, TwoHistoriesThatShareRunsCountEachTryOnce) {
  const std::vector runs{simulated_run({kPlain.takes(9), kMatrix.ends(kWrong)}),
                         simulated_run({tried(kMatrix.takes(1), 60)}, 2)};
  Evidence joined = evidence_by_build(runs).front();
  merge(joined, evidence_by_build(runs).front());
  const std::vector<Fault> faults = find_faults(joined);
  ASSERT_EQ(faults.size(), 1);
  EXPECT_EQ(faults.front().failure.clean_tries_needed(), 40);
}

TEST(Standing, APassThatClearedAFailureOutlastsAnyNumberOfOtherCases) {
  EXPECT_EQ(coopmat_after({crashing(), passing("0.3.0", "mended", 2), many_other_cases(simulated_gpu())}),
            "allow/measured");
  const Subject newer = simulated_gpu(2);
  EXPECT_EQ(coopmat_after({crashing(), passing("0.2.0", "first", 2, newer), many_other_cases(newer)}, newer),
            "allow/measured");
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

TEST(Inheritance, AnInheritedFailureNamesItsRetest) {
  const Policy policy = policy_after({crashing()}, {}, simulated_gpu(4));
  EXPECT_THAT(policy.features.at("coopmat").reason, testing::EndsWith("vkvet probe --case matmul/1000x1@coopmat"));
  ASSERT_EQ(retests(policy).size(), 1);
  EXPECT_EQ(retests(policy).front()->id(), "matmul/1000x1@coopmat");
}

TEST(Inheritance, APassOnAnotherCommitOfOneVersionErasesNothing) {
  Subject other_commit = simulated_gpu();
  other_commit.device.pipeline_cache_uuid = std::string(32, '1');
  const std::vector runs{crashing(), passing("0.2.0", "first", 2, other_commit)};
  EXPECT_EQ(coopmat_after(runs, other_commit), "allow/measured");
  EXPECT_EQ(coopmat_after(runs), "deny/measured");
  EXPECT_EQ(coopmat_after(runs, simulated_gpu(2)), "deny/inherited");
}

TEST(Setups, AFailureHoldsWhereVariablesAreAddedUntilThatSetupPasses) {
  const Subject tweaked = with_variables({{"ANV_DEBUG", "bindless"}});
  EXPECT_EQ(coopmat_after({crashing()}, tweaked), "deny/inherited");
  EXPECT_EQ(coopmat_after({crashing()}, with_variables(tweaked.setup, 3)), "deny/inherited");
  EXPECT_EQ(coopmat_after({crashing(), passing("0.2.0", "first", 2, tweaked)}, tweaked), "allow/measured");
  EXPECT_EQ(coopmat_after({crashing(tweaked)}, with_variables({{"ANV_DEBUG", "no-gpl,bindless"}})), "deny/inherited");
  EXPECT_EQ(coopmat_after({crashing(tweaked)}, with_variables({{"ANV_DEBUG", "no-gpl"}})), "unknown/default");
}

TEST(Setups, NeitherPassesNorFixedFailuresCarryOver) {
  const std::vector runs{crashing(), passing("0.2.0", "first", 2, simulated_gpu(2))};
  EXPECT_EQ(coopmat_after(runs, with_variables({{"ANV_DEBUG", "bindless"}}, 2)), "unknown/default");
}

TEST(Setups, AHangIsNotRepeatedUnaskedWhereVariablesAreAdded) {
  const Policy policy = policy_after({simulated_run({kPlain.takes(9), kMatrix.ends(kTimeout)})}, {},
                                     with_variables({{"ANV_DEBUG", "bindless"}}));
  EXPECT_NE(reset_risk(policy, kMatrix.ends(kSkipped)), std::nullopt);
  EXPECT_EQ(verdict_on(policy, "coopmat"), "unknown/inherited");
}

TEST(Inheritance, AHangIsNotRepeatedUnaskedOnANewerDriver) {
  const Subject newer = simulated_gpu(2);
  std::vector runs{simulated_run({kPlain.takes(9), kMatrix.ends(kTimeout)}),
                   simulated_run({kPlain.takes(9), kHalfMatrix.takes(1, {9000})}, 2, newer)};
  const Policy spared = policy_after(runs, {}, newer);
  EXPECT_NE(reset_risk(spared, kMatrix.ends(kSkipped)), std::nullopt);
  EXPECT_EQ(verdict_on(spared, "coopmat"), "unknown/inherited");
  EXPECT_THAT(spared.features.at("coopmat").reason, testing::HasSubstr("on driver 25.1.0"));

  runs.push_back(simulated_run({kMatrix.takes(1)}, 3, newer));
  EXPECT_EQ(verdict_on(policy_after(runs, {}, newer), "coopmat"), "allow/measured");
  EXPECT_EQ(reset_risk(policy_after(runs, {}, simulated_gpu(3)), kMatrix.ends(kSkipped)), std::nullopt);
}

TEST(Identity, ASoftwareDriverOnAnotherCpuIsAnotherLineage) {
  const Device unnamed = simulated_gpu().device;
  Device named = unnamed;
  named.cpu_architecture = "x86_64";
  EXPECT_EQ(build_key(named, {}), build_key(unnamed, {}));
  named.cpu_architecture = "aarch64";
  EXPECT_NE(build_key(named, {}), build_key(unnamed, {}));
  EXPECT_NE(lineage_key(named, {}), lineage_key(unnamed, {}));
}

}  // namespace
}  // namespace vkvet
