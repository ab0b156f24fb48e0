#include "quirks/compare/failure_groups.hpp"

#include <gmock/gmock.h>

#include "tests/policy/scenario.hpp"

namespace vkvet {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

Result crash(const SimulatedVariant& variant, Size size, std::string detail) {
  Result result = variant.ends(Outcome::kCrash, size);
  result.detail = std::move(detail);
  return result;
}

std::string rule_named_for(const Result& failure, const Rule& rule) {
  const std::vector<FailureGroup> groups = FailureCauses(policy_after({}, {rule})).group(std::span(&failure, 1));
  return groups.at(0).rule.value_or(Rule{.name = "none"}).name;
}

TEST(FailureGroups, WhatOneFeatureIsBlamedForIsOneGroupHoweverItLooks) {
  const vkvet::Run run =
      simulated_run({kPlain.takes(1, {2000}), crash(kMatrix, {2000}, "signal 11"), kPlain.takes(1, {1000}),
                     crash(kMatrix, {1000}, "signal 6"), of_kernel("add", kPlain.ends(Outcome::kWrong))});
  const std::vector<FailureGroup> groups = FailureCauses(policy_after({run})).group(run.results);
  ASSERT_EQ(groups.size(), 2);
  EXPECT_THAT(groups[0].ids, ElementsAre("matmul/1000x1@coopmat", "matmul/2000x1@coopmat"));
  EXPECT_THAT(groups[0].blamed, ElementsAre("coopmat"));
  EXPECT_THAT(groups[1].ids, ElementsAre("add@portable"));
  EXPECT_THAT(groups[1].blamed, IsEmpty());
}

TEST(FailureGroups, WithoutBlameTheyGoByHowTheyLook) {
  const std::vector<Result> results{crash(kPlain, {1}, "signal 6: at 0x10"), crash(kPlain, {2}, "signal 11"),
                                    crash(kPlain, {3}, "signal 6: at 0x20")};
  const std::vector<FailureGroup> groups = FailureCauses().group(results);
  ASSERT_EQ(groups.size(), 2);
  EXPECT_EQ(describe_members(groups[0]), "matmul/1x1@portable, and 1 more like it");
}

TEST(FailureGroups, ARuleFitsOnlyItsKindOfFailureItsFeatureItsEngineAndItsDevice) {
  const Rule rule{.name = "matrices", .kind = "crash", .effect = {.deny = {"coopmat"}}, .affects = {"matmul/*"}};
  EXPECT_EQ(rule_named_for(kMatrix.ends(Outcome::kCrash), rule), "matrices");
  EXPECT_EQ(rule_named_for(kMatrix.ends(Outcome::kWrong), rule), "none");
  EXPECT_EQ(rule_named_for(kPlain.ends(Outcome::kCrash), rule), "none");

  Rule of_ggml = rule;
  of_ggml.engines = {"ggml"};
  Result in_ggml = kPlain.ends(Outcome::kCrash);
  in_ggml.engine = "ggml";
  EXPECT_EQ(rule_named_for(kMatrix.ends(Outcome::kCrash), of_ggml), "none");
  EXPECT_EQ(rule_named_for(in_ggml, of_ggml), "matrices");

  Rule of_radv = rule;
  of_radv.match.drivers = {"radv"};
  EXPECT_EQ(rule_named_for(kMatrix.ends(Outcome::kCrash), of_radv), "none");
}

}  // namespace
}  // namespace vkvet
