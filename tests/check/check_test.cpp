// `vkvet check` on programs and shader cases, with the real lavapipe.

#include "tests/check/check_fixture.hpp"

namespace vkvet {
namespace {
namespace fs = std::filesystem;

using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

constexpr std::size_t kEngineDispatches = 6;

using Check = CheckFixture;

TEST_F(Check, FollowsEveryWayToDispatchAndLeavesTheResultsAlone) {
  const std::string sum = sandbox.run({engine, shader("scale")}).out;
  ASSERT_THAT(sum, HasSubstr("sum"));
  // A GPU cannot write into the layer's files, so the layer copies its snapshots there.
  for (const char* script : {"{}", R"({"identity": {"type": 2}})"}) {
    use_driver(script);
    const Finished finished = check_engine();
    EXPECT_EQ(finished.exit_code, 0) << finished.err;
    EXPECT_THAT(finished.err, HasSubstr(sum));
    EXPECT_EQ(findings_of(finished), std::vector<std::string>(kEngineDispatches, "agrees")) << finished.out;
  }
  EXPECT_FALSE(fs::exists(sandbox.home() / "faults"));
}

TEST_F(Check, AddsOnlyValidCommands) {
  sandbox.environment["VK_ADD_LAYER_PATH"] = install_folder() / "validation";
  sandbox.environment["VK_INSTANCE_LAYERS"] = "VK_LAYER_KHRONOS_validation";
  sandbox.environment["VK_LAYER_VALIDATE_SYNC"] = "1";
  sandbox.environment["VK_LOADER_DEBUG"] = "layer";
  const Finished finished = check_engine();
  EXPECT_EQ(finished.exit_code, 0);
  EXPECT_THAT(finished.err, HasSubstr("Inserted device layer \"VK_LAYER_KHRONOS_validation"));
  EXPECT_THAT(finished.err, Not(HasSubstr("Validation Error")));
}

TEST_F(Check, PinsAWrongResultOnItsDispatchAndKeepsIt) {
  use_driver(formatted(R"({{"faults": [{{"at": "vkCmdDispatch", "log": "{}", "nth": 2, "do": "drop"}}]}})",
                       sandbox.path("log").string()));
  const Finished finished = check_engine();
  EXPECT_EQ(finished.exit_code, 1);
  ASSERT_THAT(findings_of(finished), ElementsAre("agrees", "driver_fault", "agrees", "agrees", "agrees", "agrees"));
  const std::string kept = finished.json().at("dispatches").at(1).at("case");
  EXPECT_EQ(fs::status(kept).permissions(), fs::perms::owner_all);
  EXPECT_THAT(sandbox.vkvet({"policy"}).out, HasSubstr("by the driver's fault"));

  use_driver(kDropsEveryDispatch);
  EXPECT_THAT(findings_of(sandbox.vkvet({"check", "--json", "--case", kept})), ElementsAre("driver_fault"));
}

TEST_F(Check, FindsAFaultThatTheBoundOfALongSumHides) {
  EXPECT_THAT(findings_of(check_engine("long_sum")), Each("agrees"));
  use_driver(kDropsEveryDispatch);
  const Finished finished = check_engine("long_sum");
  EXPECT_EQ(finished.exit_code, 1);
  EXPECT_THAT(finished.json().at("dispatches").at(0).at("detail"), HasSubstr("second run with sparser inputs"));
}

TEST_F(Check, NamesTheShaderThatLostTheDeviceOrHung) {
  for (const auto& [action, outcome] : {std::pair("lose", "device_lost"), std::pair("hang", "timeout")}) {
    use_driver(formatted(R"({{"identity": {{"type": 2}}, "faults": [
        {{"at": "vkCmdDispatch", "log": "{}", "nth": 2, "do": "stall"}}, {{"at": "vkQueueWaitIdle", "do": "{}"}}]}})",
                         sandbox.path(action).string(), action));
    const Finished finished = sandbox.vkvet({"check", "--json", "--timeout", "4", "--", engine, shader("scale")});
    EXPECT_EQ(finished.exit_code, 1);
    ASSERT_THAT(findings_of(finished), ElementsAre("agrees", "driver_fault")) << finished.out << finished.err;
    const Json blamed = finished.json().at("dispatches").at(1);
    EXPECT_EQ(blamed.at("outcome"), outcome);
    EXPECT_EQ(blamed.at("number"), 2);
    EXPECT_THAT(sandbox.vkvet({"repro", blamed.at("case"), "--output", concat("bug-", action)}).out,
                HasSubstr("not run, since it may reset the GPU"));
  }
}

TEST_F(Check, DoesNotBlameTheDispatchInFlightWhenASlowProgramRunsOutOfTime) {
  use_driver(R"({"identity": {"type": 2}, "faults": [{"at": "vkCmdDispatch", "do": "stall"}]})");
  const Finished finished = sandbox.vkvet(
      {"check", "--json", "--timeout", "6", "--", "sh", "-c", R"(sleep 5; exec "$0" "$1")", engine, shader("scale")});
  if (finished.exit_code == 3) {
    GTEST_SKIP() << "this machine took over a second to start the program";
  }
  EXPECT_THAT(findings_of(finished), Each("undecided"));
}

TEST_F(Check, BlamesARaceOnTheShader) {
  const Finished finished = check_engine("racy");
  EXPECT_EQ(finished.exit_code, 1);
  EXPECT_THAT(findings_of(finished), Each("shader_fault"));
  EXPECT_THAT(sandbox.vkvet({"policy"}).out, Not(HasSubstr("ended in")));
}

TEST_F(Check, DoesNotBlameTheDriverForARaceWithAWorkgroupThatWasNotJudged) {
  const std::string folder = write_case(R"({"shader": "scale.spv", "grid": [60000], "push_constants": [0.25],
                                           "buffers": [{"bytes": 3840000, "seed": 7}, {"bytes": 3840000}]})",
                                        "far_race");
  const Finished finished = sandbox.vkvet({"check", "--json", "--budget", "1", "--case", folder});
  EXPECT_THAT(findings_of(finished), ElementsAre(Not("driver_fault"))) << finished.out;
}

TEST_F(Check, TellsDoctorOfAnUndefinedShader) {
  const Finished finished = sandbox.vkvet({"doctor", "--json", "--", engine, shader("racy")});
  EXPECT_EQ(finished.json().at("has_undefined_shader"), true);
  EXPECT_THAT(finished.err, HasSubstr("One of its shaders is undefined"));
}

TEST_F(Check, IsNoProbe) {
  ASSERT_EQ(check_engine().exit_code, 0);
  EXPECT_THAT(sandbox.vkvet({"exec", "--", "true"}).err, HasSubstr("never probed"));
}

TEST_F(Check, NamesTheShaderOfAHangAndDoesNotRunItAgainUnasked) {
  const std::string folder = write_case(R"({"shader": "scale.spv", "grid": [1], "push_constants": [0],
                                           "buffers": [{"bytes": 64}, {"bytes": 64}], "may_reset_gpu": true})");
  EXPECT_THAT(sandbox.vkvet({"check", "--case", folder}).out, HasSubstr("--risky runs it"));
  EXPECT_EQ(sandbox.vkvet({"check", "--case", folder, "--risky"}).exit_code, 0);

  use_driver(R"({"faults": [{"at": "vkCreateComputePipelines", "do": "hang"}]})");
  const Json hung =
      sandbox.vkvet({"check", "--json", "--timeout", "3", "--", engine, shader("scale")}).json().at("dispatches").at(0);
  EXPECT_EQ(hung.at("outcome"), "timeout");
  EXPECT_THAT(sandbox.vkvet({"check", "--case", hung.at("case")}).out, HasSubstr("--risky runs it"));
}

TEST_F(Check, BlamesTheDriverForACrashOnlyIfItRecursAlone) {
  use_driver(R"({"faults": [{"at": "vkCreateComputePipelines", "do": "segfault"}]})");
  const Finished always = check_engine();
  EXPECT_THAT(findings_of(always), ElementsAre("driver_fault"));
  EXPECT_EQ(always.json().at("dispatches").at(0).at("outcome"), "crash");

  use_driver(
      formatted(R"({{"faults": [{{"at": "vkCreateComputePipelines", "log": "{}", "nth": 1, "do": "segfault"}}]}})",
                sandbox.path("log").string()));
  const Finished once = check_engine();
  EXPECT_THAT(findings_of(once), ElementsAre("undecided"));
  EXPECT_EQ(once.exit_code, 1);
}

TEST_F(Check, LetsDoctorCureAWrongResultWithNoExpectedOutput) {
  sandbox.environment["LP_NATIVE_VECTOR_WIDTH"] = "256";
  use_driver(formatted(R"({{"faults": [{{"at": "vkCmdDispatch", "capability": {}, "do": "drop"}}]}})", kSpirvCoopmat));
  const std::string runtime = install_folder() / "bin/trusting_runtime";
  const Finished finished = sandbox.vkvet({"doctor", "--json", "--", "sh", "-c", runtime + " || true"});
  EXPECT_EQ(finished.json().at("cure").at("hide"), Json::array({"coopmat"})) << finished.err;
  EXPECT_THAT(finished.err, HasSubstr("the command ends well, but the driver computed a dispatch"));
  EXPECT_THAT(sandbox.vkvet({"policy"}).out,
              testing::ContainsRegex("coopmat [^\n]*the driver fails a program's shader"));

  use_driver("{}");
  EXPECT_THAT(sandbox.vkvet({"doctor", "--", "sh", "-c", runtime + " || true"}).out,
              HasSubstr("The dispatches that were sampled are right"));
  EXPECT_THAT(sandbox.vkvet({"doctor", "--check-dispatches", "--", "sh", "-c", runtime + " || true"}).out,
              HasSubstr("was dropped"));
}

TEST_F(Check, LetsDoctorSayThatTheCureOfACrashLeavesAWrongResult) {
  sandbox.environment["LP_NATIVE_VECTOR_WIDTH"] = "256";
  use_driver(formatted(R"({{"faults": [{{"at": "vkCreateComputePipelines", "capability": {}, "do": "segfault"}},
                                      {{"at": "vkCmdDispatch", "do": "drop"}}]}})",
                       kSpirvCoopmat));
  const std::string runtime = install_folder() / "bin/trusting_runtime";
  const Json found = sandbox.vkvet({"doctor", "--json", "--", "sh", "-c", runtime + "; [ $? -le 1 ]"}).json();
  EXPECT_EQ(found.at("cure").at("hide"), Json::array({"coopmat"}));
  EXPECT_THAT(found.at("remaining_fault"), HasSubstr("computed a dispatch"));
}

TEST_F(Check, AProgramWithoutADispatchIsAnError) {
  const Finished finished = sandbox.vkvet({"check", "--", "true"});
  EXPECT_EQ(finished.exit_code, 3);
  EXPECT_THAT(finished.err, HasSubstr("never opened Vulkan"));
}

constexpr std::string_view kShortCase = R"({
  "shader": "scale.spv", "grid": [4], "constants": {"0": -1.5}, "push_constants": [0.25],
  "buffers": [{"bytes": 256, "seed": 7}, {"bytes": 256}]})";

TEST_F(Check, RunsAHandWrittenCaseOnTheDriverAndAsAnotherDevice) {
  const std::string folder = write_case(kShortCase);
  const Finished finished = sandbox.vkvet({"check", "--case", folder});
  EXPECT_EQ(finished.exit_code, 0) << finished.err;
  EXPECT_THAT(finished.out, HasSubstr("64 of 64 values agree"));

  ASSERT_EQ(sandbox.vkvet({"probe", "--case", "canary", "--rounds", "1", "--output", "run.json"}).exit_code, 0);
  write_case(kShortCase, "racy");
  EXPECT_THAT(findings_of(sandbox.vkvet({"check", "--json", "--case", folder, "--as", "run.json"})),
              ElementsAre("shader_fault"));
}

TEST_F(Check, NamesTheFieldOfAMalformedCaseAndReadsNothingOutsideIt) {
  const fs::path secret = sandbox.write("secret", "four");
  fs::create_symlink(secret, fs::path(write_case("")) / "link");
  const std::vector<std::pair<std::string, std::string>> buffers_and_errors{
      {R"({"file": "../secret"})", "/buffers/0/file names a file outside"},
      {R"({"file": "link"})", "/buffers/0/file names a file outside"},
      {R"({"byts": 4})", "/buffers/0/byts is no field"},
      {R"({"values": [1, "two"]})", "/buffers/0/values/1 must be a number"},
      {R"({"bytes": 99999999999})", "/buffers/0/bytes takes the case past"}};
  for (const auto& [buffer, error] : buffers_and_errors) {
    const std::string folder =
        write_case(formatted(R"({{"shader": "scale.spv", "grid": [1], "buffers": [{}]}})", buffer));
    const Finished finished = sandbox.vkvet({"check", "--case", folder});
    EXPECT_EQ(finished.exit_code, 2);
    EXPECT_THAT(finished.err, HasSubstr(error));
  }
}

}  // namespace
}  // namespace vkvet
