// `vkvet` with no verb, and the causes that it and the other reports give for failures.

#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "base/os/files.hpp"
#include "base/text/text.hpp"
#include "tests/support/simulated_driver.hpp"

namespace vkvet {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;
using Words = std::vector<std::string>;

class Status : public testing::Test {
 protected:
  // Lavapipe, as Mesa 30.MINOR.0.
  void install_driver(int minor, const Json& faults = Json::array()) {
    const Json identity{{"version", 30 << 22 | minor << 12}, {"info", formatted("Mesa 30.{}.0", minor)}};
    sandbox.environment["VK_DRIVER_FILES"] = simulated_driver(sandbox, {{"identity", identity}, {"faults", faults}});
  }

  Finished probe(Words verb) const {
    verb.insert(verb.end(), {"--rounds", "1", "--case", "canary", "--case", "matrices"});
    return sandbox.vkvet(verb);
  }

  std::string status() const {
    const Finished finished = sandbox.vkvet({});
    EXPECT_EQ(finished.exit_code, 0) << finished.err;
    return finished.out;
  }

  Sandbox sandbox;
};

TEST_F(Status, OnANewMachineRunsNothingAndStoresNothing) {
  const std::string log = sandbox.path("pipelines.log");
  install_driver(1, {{{"at", "vkCreateComputePipelines"}, {"do", "abort"}, {"log", log}}});
  EXPECT_THAT(status(),
              AllOf(HasSubstr("It has not been probed"), HasSubstr("Next\n  vkvet probe "), Not(HasSubstr("allow"))));
  EXPECT_FALSE(std::filesystem::exists(log));
  EXPECT_FALSE(std::filesystem::exists(sandbox.home()));
}

TEST_F(Status, WithoutADeviceSaysWhyAndWhatStillWorks) {
  sandbox.environment["VK_DRIVER_FILES"] = sandbox.path("absent.json");
  EXPECT_THAT(status(), AllOf(HasSubstr("There is no Vulkan device"), HasSubstr("absent.json"),
                              HasSubstr("vkvet explain"), Not(HasSubstr("vkvet probe"))));
}

TEST_F(Status, FollowsADriverUpdateThatBreaksAFeatureAndEveryReportNamesTheCause) {
  sandbox.write("home/rules/known-crash.toml", R"(symptom = "Matrices crash."
kind = "crash"
basis = "reproduced"
evidence = ["a test"]
match = { drivers = ["lavapipe"], from = "30.2.0" }
effect = { deny = ["coopmat"] })");
  install_driver(1);
  ASSERT_EQ(probe({"probe"}).exit_code, 0);
  EXPECT_THAT(status(), AllOf(HasSubstr("It works"), Not(HasSubstr("Failures")), Not(HasSubstr("vkvet diff"))));

  install_driver(2, {{{"at", "vkCreateComputePipelines"}, {"capability", kSpirvCoopmat}, {"do", "segfault"}}});
  EXPECT_THAT(status(), AllOf(HasSubstr("The driver has changed"), Not(HasSubstr("allow")),
                              HasSubstr("vkvet diff 30.1.0 30.2.0")));

  const Finished gate = probe({"ci", "--markdown", "ci.md", "--html", "ci.html", "--junit", "ci.xml"});
  EXPECT_EQ(gate.exit_code, 1) << gate.err;
  const auto file = [&](const char* name) { return read_file(sandbox.path(name), 1 << 20); };
  const auto names_cause = AllOf(HasSubstr("Blamed on coopmat."), HasSubstr("Fits the rule known-crash"));
  for (const std::string& report : {gate.out, file("ci.md"), file("ci.html"), status(), sandbox.vkvet({"policy"}).out,
                                    sandbox.vkvet({"diff", "30.1.0", "30.2.0"}).out}) {
    EXPECT_THAT(report, AllOf(names_cause, HasSubstr("more like it")));
  }
  EXPECT_THAT(file("ci.xml"), names_cause);
  const Json device = sandbox.vkvet({"--json"}).json().at("devices").at(0);
  EXPECT_EQ(device.at("features").at("deny"), Json::array({"coopmat"}));
  EXPECT_EQ(device.at("causes").size(), 1);

  install_driver(3);
  EXPECT_THAT(status(), HasSubstr("Inherited from driver 30.2.0"));
}

TEST_F(Status, SaysFirstThatADeviceIsBroken) {
  install_driver(1, {{{"at", "vkCmdDispatch"}, {"do", "drop"}}});
  sandbox.vkvet({"probe", "--case", "canary"});
  const std::string text = status();
  EXPECT_THAT(std::string(split(text, '\n').at(1)), HasSubstr("This device is broken"));
  EXPECT_THAT(text, Not(HasSubstr("vkvet exec")));
}

}  // namespace
}  // namespace vkvet
