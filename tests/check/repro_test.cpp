// `vkvet repro`, and the C program that it writes, built and run as a driver's developer would.

#include "tests/check/check_fixture.hpp"

namespace vkvet {
namespace {
namespace fs = std::filesystem;

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

class Reproduction : public CheckFixture {
 protected:
  // Returns its README.
  std::string repro(const std::string& name) const {
    fs::remove_all(sandbox.path("bug"));
    const Finished finished = sandbox.vkvet({"repro", name, "--output", "bug"});
    EXPECT_EQ(finished.exit_code, 0) << finished.err;
    return finished.out;
  }

  void build() const {
    const fs::path include = VULKAN_INCLUDE;
    const std::string libraries = include.parent_path() / "lib";
    const Finished built =
        sandbox.run({C_COMPILER, SANITIZE_OPTION, "-std=c99", "-Wall", "-Werror", "-I", include, "bug/replay.c", "-L",
                     libraries, "-Wl,-rpath," + libraries, "-lvulkan", "-o", "replay"});
    ASSERT_EQ(built.exit_code, 0) << built.err;
  }

  Finished replay(const std::string& folder = "bug") const { return sandbox.run({sandbox.path("replay"), folder}); }

  std::string text_of(const std::string& file) const { return read_file(sandbox.path(file), kMostBytes); }
};

TEST_F(Reproduction, OfARecordedFaultFailsOnTheBadDriverAndPassesOnAGoodOne) {
  use_driver(kDropsEveryDispatch);
  const Json fault = check_engine().json().at("dispatches").at(0);
  EXPECT_THAT(repro(fault.at("case")), AllOf(HasSubstr("THIS HOLDS YOUR DATA"), HasSubstr("it fails: 16 of 16")));
  EXPECT_THAT(repro(fault.at("pipeline").get<std::string>() + "@recorded"), testing::ContainsRegex("CPU +[^ \n]"));
  EXPECT_THAT(text_of("bug/shader.spvasm"), HasSubstr("OpEntryPoint GLCompute"));
  EXPECT_EQ(fs::status(sandbox.path("bug")).permissions(), fs::perms::owner_all);
  build();
  EXPECT_EQ(replay().exit_code, 1);
  use_driver("{}");
  const Finished right = replay();
  EXPECT_EQ(right.exit_code, 0);
  EXPECT_THAT(right.out, HasSubstr("0 of 16 checked values are wrong"));
}

constexpr std::string_view kLargeCase = R"({
  "shader": "scale.spv", "grid": [1000], "push_constants": [0.25],
  "buffers": [{"bytes": 64000, "seed": 7}, {"bytes": 64000}]})";

TEST_F(Reproduction, KeepsOnlyTheInputsOfTheFailingWorkgroup) {
  constexpr std::size_t kBytesOfWorkgroup = 16 * sizeof(float);
  const std::string folder = write_case(kLargeCase);
  EXPECT_THAT(repro(folder), AllOf(HasSubstr("it passes: 0 of 16000"), Not(HasSubstr("cut down"))));
  const std::string whole = text_of("bug/buffer-0.bin");

  use_driver(kDropsEveryDispatch);
  EXPECT_THAT(repro(folder), AllOf(HasSubstr("1x1x1, cut down from 1000x1x1"), HasSubstr("it fails")));
  const std::string cut = text_of("bug/buffer-0.bin");
  EXPECT_LT(cut.size(), whole.size() / 10);
  EXPECT_EQ(cut.substr(0, kBytesOfWorkgroup), whole.substr(0, kBytesOfWorkgroup));
  EXPECT_EQ(cut.find_first_not_of('\0', kBytesOfWorkgroup), std::string::npos);
  EXPECT_EQ(sandbox.vkvet({"check", "--case", "bug"}).exit_code, 1);
}

TEST_F(Reproduction, IsNotCutDownIfTheFaultThenGoesAway) {
  use_driver(formatted(R"({{"faults": [{{"at": "vkCmdDispatch", "log": "{}", "every": 2}},
                                      {{"at": "vkCmdDispatch", "do": "drop"}}]}})",
                       sandbox.path("log").string()));
  EXPECT_THAT(repro(write_case(kLargeCase)), AllOf(Not(HasSubstr("cut down")), HasSubstr("it fails: 16000 of 16000")));
}

TEST_F(Reproduction, OfACrashInTheCompilerHasNoBuffer) {
  use_driver(R"({"faults": [{"at": "vkCreateComputePipelines", "do": "segfault"}]})");
  EXPECT_THAT(repro(check_engine().json().at("dispatches").at(0).at("case")),
              AllOf(HasSubstr("it fails: it ended on signal 11"), HasSubstr("and no buffer")));
}

TEST_F(Reproduction, DoesNotGiveAnUndefinedShaderToTheDriver) {
  EXPECT_THAT(repro(write_case(kLargeCase, "racy")), HasSubstr("not run, since the shader is at fault"));
}

TEST_F(Reproduction, OfAProbedShaderCaseDoesNotRepeatALostDevice) {
  const std::string folder = write_case(kLargeCase);
  use_driver(R"({"faults": [{"at": "vkCmdDispatch", "do": "lose"}]})");
  const Json run = sandbox.vkvet({"probe", "--case", folder, "--rounds", "1", "--json"}).json().at("runs").at(0);
  EXPECT_THAT(repro(folder), HasSubstr("not run, since it may reset the GPU"));
  EXPECT_THAT(repro(run.at("id")), AllOf(HasSubstr("device_lost"), HasSubstr("not run, since it may reset the GPU")));
}

TEST_F(Reproduction, OfAPassingResultIsOneOfOurKernelsToTake) {
  const std::string id = "matmul/a=f16/b=f32/m=70/n=37/k=96@portable";
  ASSERT_EQ(sandbox.vkvet({"probe", "--case", id, "--rounds", "1"}).exit_code, 0);
  EXPECT_THAT(repro(id), AllOf(HasSubstr("it passes: 0 of 2590"), HasSubstr("none of your data")));
  EXPECT_THAT(findings_of(sandbox.vkvet({"check", "--json", "--case", "bug"})), testing::ElementsAre("agrees"));
  build();
  sandbox.environment["VK_ADD_LAYER_PATH"] = install_folder() / "validation";
  sandbox.environment["VK_INSTANCE_LAYERS"] = "VK_LAYER_KHRONOS_validation";
  const Finished validated = replay();
  EXPECT_EQ(validated.exit_code, 0);
  EXPECT_THAT(validated.out + validated.err, Not(HasSubstr("Validation Error")));
  use_driver(kDropsEveryDispatch);
  EXPECT_EQ(replay().exit_code, 1);
}

}  // namespace
}  // namespace vkvet
