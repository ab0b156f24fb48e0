// Our own case for the fault that `check` found in ggml's product.

#include "tests/probe/probe_test.hpp"

namespace vkvet {
namespace {

using SubgroupBarrier = ProbeTest;

TEST_F(SubgroupBarrier, LavapipeFailsItUnderItsRuleAndStaysUsable) {
  const Finished finished =
      sandbox.vkvet(Words{"probe", "--rounds", "1"} + cases({"canary", "subgroup_ballot", "subgroup_barrier"}));
  if (finished.out.find("wrong") == std::string::npos) {
    GTEST_SKIP() << "this lavapipe does not have the fault";
  }
  EXPECT_THAT(finished.out, testing::HasSubstr("the reference gets the whole case right"));
  const Json device = policy();
  ASSERT_EQ(device.at("failures").size(), 1);
  EXPECT_EQ(device.at("causes").at(0).at("rule"), "lavapipe-subgroup-return");
  EXPECT_EQ(device.at("health"), "working");
  EXPECT_EQ(verdict("subgroup_ballot"), "allow");
}

}  // namespace
}  // namespace vkvet
