#include "tests/probe/probe_test.hpp"

namespace vkvet {
namespace {

TEST(RunVerb, ALostDeviceIsNotRepeatedUnasked) {
  Sandbox sandbox;
  const std::filesystem::path submissions = sandbox.path("submissions");
  const Json fault{{"at", "vkQueueSubmit"}, {"log", submissions.string()}, {"do", "lose"}};
  const Words run{"run", kProduct, "--json", "--driver", simulated_driver(sandbox, {{"faults", {fault}}})};
  EXPECT_EQ(sandbox.vkvet(run).json()["outcome"], "device_lost");
  const std::size_t submitted = read_fault_log(submissions).size();
  const Json again = sandbox.vkvet(run).json();
  EXPECT_NE(again["variant"], "portable");
  EXPECT_THAT(again["denied"]["portable"].get<std::string>(), testing::HasSubstr("device_lost"));
  EXPECT_EQ(read_fault_log(submissions).size(), submitted);
}

}  // namespace
}  // namespace vkvet
