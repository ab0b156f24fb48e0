// `vkvet tune`. The programs print their speed, so nothing here depends on a clock.

#include "tests/doctor/program_fixture.hpp"

namespace vkvet {
namespace {

using testing::HasSubstr;

// Prints as llama-bench does. Without fusion its prompts are twice as fast.
constexpr std::string_view kBenchmark = R"sh(prompts=100
    [ "$GGML_VK_DISABLE_FUSION" ] && prompts=200
    printf '| test | t/s |\n| pp512 | %s ± 1 |\n| tg128 | 30 ± 1 |\n' $prompts)sh";

class Tune : public ProgramFixture {
 protected:
  Json tune(const Words& command, Words options = {}) const {
    options.insert(options.begin(), {"tune", "--json"});
    const Finished finished = verb(options, command);
    EXPECT_EQ(finished.exit_code, 0) << finished.err;
    return finished.json();
  }
};

TEST_F(Tune, ShowsPromptsAndGenerationApartAndExecAppliesTheGain) {
  const Words benchmark = ggml_script(kBenchmark);
  const Finished finished = verb({"tune"}, benchmark);
  EXPECT_EQ(finished.exit_code, 0) << finished.err;
  EXPECT_THAT(finished.out, testing::ContainsRegex("prompts, t/s +generation, t/s"));
  EXPECT_THAT(finished.out, testing::ContainsRegex(R"(FUSION=1 +200 \(2.00x\) +30.0 \(same\) +confirmed)"));
  EXPECT_THAT(finished.out, HasSubstr("\n  GGML_VK_DISABLE_FUSION=1 sh "));
  EXPECT_THAT(verb({"exec"}, benchmark).out, HasSubstr("| 200 "));
}

TEST_F(Tune, HidesAFeatureThatIsRightAndSlow) {
  const Words program = script("trusting_runtime | sed 's/coopmat.*/took 30 ms/; s/scalar.*/took 10 ms/'");
  const Json found = tune(program, {"--metric", "took ([0-9]+)"});
  EXPECT_EQ(found.at("settings"), hiding("coopmat"));
  EXPECT_DOUBLE_EQ(found.at("speedup"), 3);
  EXPECT_EQ(found.at("changes_precision"), true);
  EXPECT_EQ(found.at("results_checked"), true);
  // The saved tuning is no part of the next search, which disproves it.
  EXPECT_EQ(tune(program, {"--metric", "took ([0-9]+)", "--better", "higher"}).at("speedup"), 1);
  EXPECT_EQ(verb({"exec"}, program).out, "took 30 ms\n");
}

TEST_F(Tune, KeepsNoSettingThatFailsTheTest) {
  const Json found = tune(ggml_script(kBenchmark), {"--test", "! grep -q 200"});
  EXPECT_EQ(found.at("settings").at("env"), Json::object());
  EXPECT_EQ(found.at("speedup"), 1);
}

TEST_F(Tune, KeepsNoSettingWhoseDispatchesAreWrongThoughNothingWasGivenToCheckThem) {
  const Words program = script("trusting_runtime | sed 's/coopmat.*/took 30 ms/; s/scalar.*/took 10 ms/'");
  // Without matrices the program takes its other shader, which this driver drops.
  sandbox.environment["VK_DRIVER_FILES"] =
      simulated_driver(sandbox, {{"faults", Json::array({{{"at", "vkCmdDispatch"}, {"capability", kSpirvCoopmat}},
                                                         {{"at", "vkCmdDispatch"}, {"do", "drop"}}})}});
  put_fault_layer_below_ours(sandbox);
  const Json found = tune(program, {"--metric", "took ([0-9]+)"});
  EXPECT_EQ(found.at("speedup"), 1);
  EXPECT_EQ(found.at("candidates").at(0).at("settings"), hiding("coopmat"));
  EXPECT_THAT(found.at("candidates").at(0).at("failure"), HasSubstr("computed a dispatch"));
}

TEST_F(Tune, ByWallTimeASettingMustNotChangeTheOutput) {
  const Json found = tune(script("trusting_runtime"));
  EXPECT_EQ(found.at("results_checked"), true);
  EXPECT_EQ(found.at("candidates").at(0).at("settings"), hiding("coopmat"));
  EXPECT_THAT(found.at("candidates").at(0).at("failure"), HasSubstr("its output differs"));
}

TEST_F(Tune, RunsUnderTheCureAndDoesNotUndoIt) {
  const Words program = ggml_script(R"([ "$GGML_VK_DISABLE_STREAM_K" ] && echo "speed 1${GGML_VK_FORCE_STREAM_K}0")");
  ASSERT_EQ(verb({"doctor"}, program).exit_code, 0);
  EXPECT_EQ(tune(program, {"--metric", "speed (.*)"}).at("speedup"), 1);
}

TEST_F(Tune, NeverTurnsOnWhatThePolicyDenies) {
  sandbox.write("home/overrides.toml", "[[override]]\nreason = \"A test.\"\ndeny = [\"coopmat\"]\n");
  const Json found = tune(script("trusting_runtime | tee -a kernels; echo speed 5"), {"--metric", "speed (.*)"});
  EXPECT_EQ(found.at("speedup"), 1);
  EXPECT_THAT(read_file(sandbox.path("kernels"), 1 << 20), testing::Not(HasSubstr("coopmat")));
}

TEST_F(Tune, ASettingThatLostTheDeviceIsNeverTriedAgain) {
  const Words program = ggml_script(R"([ -z "$GGML_VK_DISABLE_ASYNC" ] && echo speed 5 && exit
      echo >>losses; echo DeviceLost >&2; exit 1)");
  for (int search = 0; search < 2; ++search) {
    EXPECT_THAT(verb({"tune", "--metric", "speed (.*)"}, program).out, HasSubstr("ASYNC=1, it lost the device"));
  }
  EXPECT_EQ(std::filesystem::file_size(sandbox.path("losses")), 1);
}

TEST_F(Tune, ACommandThatLostTheDeviceIsNotRunAgainByTuneOrDoctor) {
  const Words program = ggml_script("echo >>losses; echo DeviceLost >&2; exit 1");
  EXPECT_THAT(verb({"tune"}, program).err, HasSubstr("fails as it is"));
  EXPECT_THAT(verb({"tune"}, program).err, HasSubstr("would reset the GPU again"));
  EXPECT_THAT(verb({"doctor"}, program).out, HasSubstr("would reset the GPU again"));
  EXPECT_EQ(std::filesystem::file_size(sandbox.path("losses")), 1);
}

TEST_F(Tune, SaysWhyItCannotStart) {
  EXPECT_THAT(verb({"tune"}, {"true"}).err, HasSubstr("never opened Vulkan"));
  const Finished failing = verb({"tune"}, ggml_script("exit 1"));
  EXPECT_EQ(failing.exit_code, 3);
  EXPECT_THAT(failing.err, HasSubstr("vkvet doctor"));
  for (const char* pattern : {"(", "speed (.*)"}) {
    const Finished finished = verb({"tune", "--metric", pattern}, ggml_script("echo speed 1,234.5"));
    EXPECT_EQ(finished.exit_code, 2);
    EXPECT_THAT(finished.err, HasSubstr("--metric"));
  }
  EXPECT_THAT(verb({"tune", "--budget", "1"}, ggml_script("sleep 600")).err, HasSubstr("too small"));
}

}  // namespace
}  // namespace vkvet
