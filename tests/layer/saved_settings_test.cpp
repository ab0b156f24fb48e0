// Cures and tunings: whom they reach, and for how long.

#include <nlohmann/json.hpp>

#include "tests/layer/exec_fixture.hpp"
#include "tests/support/simulated_driver.hpp"
#include "workflows/exec/program_identity.hpp"
#include "workflows/exec/reach.hpp"
#include "workflows/exec/settings_store.hpp"

namespace vkvet {
namespace {
namespace fs = std::filesystem;

using testing::HasSubstr;
using testing::Not;

const Settings kNoFusion{.env = {{"GGML_VK_DISABLE_FUSION", "1"}}};
const Settings kNoCoopmat{.hide = {"coopmat"}};

class Saved : public Exec {
 protected:
  Saved() { ignore_ggmls_known_fault(); }

  // As `doctor` or `tune` would in the sandbox.
  std::string save(SavedSettings saved) {
    const UsedDevice used = own_device();
    saved.device = used.device;
    saved.setup = used.setup;
    const std::array setup_variables{"LP_NATIVE_VECTOR_WIDTH", "VK_INSTANCE_LAYERS"};
    for (const char* name : setup_variables) {
      setenv(name, sandbox.environment[name].c_str(), 1);
    }
    std::string id = save_settings(sandbox.home(), std::move(saved));
    std::ranges::for_each(setup_variables, unsetenv);
    return id;
  }

  // Makes lavapipe pose as a GPU, and returns its manifest.
  std::string use_gpu(const std::string& name, int device_id, const std::string& build = "one") {
    const Json identity{
        {"name", name}, {"device", device_id}, {"type", kDiscreteGpu}, {"info", "Mesa 26.2.3 " + build}};
    const std::string manifest = simulated_driver(sandbox, {{"identity", identity}}, name);
    // As an explicit layer it lies below ours, where a driver does.
    sandbox.environment.erase("VK_ADD_IMPLICIT_LAYER_PATH");
    sandbox.environment["VK_ADD_LAYER_PATH"] = install_folder() / "tests/layers";
    sandbox.environment["VK_INSTANCE_LAYERS"] = "VK_LAYER_VKVET_fault";
    sandbox.environment["VK_DRIVER_FILES"] = manifest;
    return manifest;
  }

  std::string value_under_exec(const std::string& variable) const { return exec({"printenv", variable}).out; }

  Json listed() const { return sandbox.vkvet({"settings", "--json"}).json().at("settings"); }

  static constexpr int kDiscreteGpu = 2;  // A VkPhysicalDeviceType.
};

TEST_F(Saved, ACureReachesItsProgramWithAnyArgumentsAndNoOtherProgram) {
  const std::string id = save({.command = {inquirer, "first"}, .settings = kNoCoopmat});
  const Finished cured = exec({inquirer, "second"});
  EXPECT_THAT(answers_of(cured).at("coopmat"), testing::ElementsAre(0));
  EXPECT_THAT(cured.err, HasSubstr("cure " + id + ": hide coopmat"));
  EXPECT_FALSE(has_coopmat({"nice", "-n", "1", inquirer}));
  EXPECT_EQ(exec({runtime}).out, "coopmat right\n");
}

TEST_F(Saved, ACureForGgmlReachesItsOtherProgramsAndGgmlEnv) {
  Settings settings = kNoFusion;
  settings.hide = kNoCoopmat.hide;
  save({.command = {runtime}, .engine = "ggml", .settings = settings});
  EXPECT_FALSE(has_coopmat({inquirer, "--as", "ggml-vulkan"}));
  EXPECT_TRUE(has_coopmat({inquirer, "--as", "another"}));
  EXPECT_EQ(value_under_exec("GGML_VK_DISABLE_FUSION"), "1\n");
  EXPECT_THAT(sandbox.vkvet({"policy"}).out, HasSubstr("for ggml programs: hide coopmat, GGML_VK_DISABLE_FUSION=1"));
  const Finished script = ggml_env();
  for (const std::string line : {"export GGML_VK_DISABLE_FUSION=1", "export GGML_VK_DISABLE_COOPMAT=1"}) {
    EXPECT_THAT(script.out, HasSubstr("\n" + line + "\n"));
    EXPECT_THAT(script.err, HasSubstr(line));
  }
}

TEST_F(Saved, ADriverVariableStaysWithItsProgram) {
  save({.command = {"printenv"}, .engine = "ggml", .settings = {.env = {{"LP_NATIVE_VECTOR_WIDTH", std::nullopt}}}});
  EXPECT_EQ(value_under_exec("LP_NATIVE_VECTOR_WIDTH"), "");
  EXPECT_EQ(exec({"sh", "-c", "echo $LP_NATIVE_VECTOR_WIDTH"}).out, "256\n");
}

TEST_F(Saved, ACureWinsOverATuningAndThePolicyOverBoth) {
  save({.command = {"printenv"}, .engine = "ggml", .settings = kNoFusion});
  save({.purpose = Purpose::kTuning,
        .command = {"printenv"},
        .engine = "ggml",
        .settings = {.env = {{"GGML_VK_DISABLE_FUSION", std::nullopt}, {"GGML_VK_DISABLE_COOPMAT", std::nullopt}}}});
  add_rule("deny = ['coopmat']");
  EXPECT_EQ(value_under_exec("GGML_VK_DISABLE_FUSION"), "1\n");
  EXPECT_THAT(ggml_env().out, Not(HasSubstr("\nunset")));
}

TEST_F(Saved, AfterADriverUpdateACureIsFlaggedAndATuningLapses) {
  use_gpu("A", 1);
  save({.command = {"printenv"}, .settings = {.env = {{"CURE", "1"}}}});
  save({.purpose = Purpose::kTuning, .command = {"printenv"}, .settings = {.env = {{"TUNING", "1"}}}});
  ASSERT_EQ(value_under_exec("TUNING"), "1\n");

  use_gpu("A", 1, "two");
  const Finished updated = exec({"printenv", "CURE", "TUNING"});
  EXPECT_EQ(updated.out, "1\n");
  EXPECT_THAT(updated.err, HasSubstr("retest it"));
  EXPECT_THAT(updated.err, HasSubstr("has lapsed"));
  for (const Json& item : listed()) {
    EXPECT_EQ(item.at("validity"), item.at("purpose") == "cure" ? "needs_retest" : "lapsed");
  }
}

TEST_F(Saved, ACureReachesNeitherAnotherGpuNorAnotherSetUp) {
  use_gpu("A", 1);
  save({.command = {"printenv"}, .engine = "ggml", .settings = kNoFusion});
  sandbox.environment["LP_NATIVE_VECTOR_WIDTH"] = "128";
  EXPECT_EQ(value_under_exec("GGML_VK_DISABLE_FUSION"), "");
  sandbox.environment["LP_NATIVE_VECTOR_WIDTH"] = "256";
  use_gpu("B", 2);
  EXPECT_EQ(value_under_exec("GGML_VK_DISABLE_FUSION"), "");
}

TEST_F(Saved, BesideAnotherGpuAFeatureSwitchBecomesHidingOnItsOwn) {
  const std::string second = use_gpu("B", 2);
  const std::string first = use_gpu("A", 1);
  save({.command = {runtime}, .engine = "ggml", .settings = {.env = {{"GGML_VK_DISABLE_COOPMAT", "1"}}}});
  sandbox.environment["VK_DRIVER_FILES"] = first + ":" + second;
  EXPECT_EQ(value_under_exec("GGML_VK_DISABLE_COOPMAT"), "");
  EXPECT_FALSE(has_coopmat({"env", "VK_DRIVER_FILES=" + first, inquirer, "--as", "ggml-vulkan"}));
  EXPECT_TRUE(has_coopmat({"env", "VK_DRIVER_FILES=" + second, inquirer, "--as", "ggml-vulkan"}));
}

TEST_F(Saved, ACureFromGgmlsTestsIsAppliedKeptAcrossAnUpdateAndDropped) {
  use_gpu("A", 1);
  store_results({{.case_id = "ADD(type=f32)",
                  .variant = "default",
                  .family = "ADD",
                  .engine = "ggml",
                  .outcome = Outcome::kWrong,
                  .failures = 1,
                  .traits = {{kCureTrait, "GGML_VK_DISABLE_FUSION=1 LD_PRELOAD=theirs"}}}});
  EXPECT_EQ(exec({"printenv", "GGML_VK_DISABLE_FUSION", "LD_PRELOAD"}).out, "1\n");

  use_gpu("A", 1, "two");
  EXPECT_EQ(value_under_exec("GGML_VK_DISABLE_FUSION"), "1\n");
  EXPECT_THAT(ggml_env().out, HasSubstr("\nexport GGML_VK_DISABLE_FUSION=1\n"));
  const Json cure = listed().at(0);
  EXPECT_EQ(cure.at("validity"), "needs_retest");

  ASSERT_EQ(sandbox.vkvet({"settings", "--drop", cure.at("id")}).exit_code, 0);
  EXPECT_EQ(value_under_exec("GGML_VK_DISABLE_FUSION"), "");
}

TEST_F(Saved, ANewerCureReplacesTheOlderAndAnEmptyOneRemovesIt) {
  save({.command = {inquirer}, .settings = kNoFusion});
  save({.command = {inquirer}, .settings = kNoCoopmat});
  ASSERT_EQ(load_settings(sandbox.home()).size(), 1);
  EXPECT_EQ(load_settings(sandbox.home()).front().settings, kNoCoopmat);
  save({.command = {inquirer}});
  EXPECT_TRUE(load_settings(sandbox.home()).empty());
}

TEST_F(Saved, ADamagedFileStopsExecUntilItIsDropped) {
  const std::string id = save({.command = {"true"}, .settings = kNoFusion});
  fs::resize_file(settings_folder(sandbox.home()) / (id + ".json"), 20);
  const Finished refused = exec({"true"});
  EXPECT_EQ(refused.exit_code, 2);
  EXPECT_THAT(refused.err, HasSubstr("vkvet settings --drop " + id));
  EXPECT_EQ(sandbox.vkvet({"settings", "--drop", id}).exit_code, 0);
  EXPECT_EQ(exec({"true"}).exit_code, 0);
  EXPECT_EQ(sandbox.vkvet({"settings", "--drop", id}).exit_code, 2);
}

TEST_F(Saved, TheCommandLineIsInOnePrivateFileAndNoOther) {
  const std::string prompt = "a private prompt";
  save({.command = {inquirer, prompt}, .engine = "ggml", .settings = kNoFusion});
  ASSERT_EQ(sandbox.vkvet({"probe", "--case", "canary", "--rounds", "1"}).exit_code, 0);
  EXPECT_THAT(sandbox.vkvet({"settings"}).out, HasSubstr("'" + prompt + "'"));
  EXPECT_THAT(ggml_env().out + sandbox.vkvet({"policy", "--json"}).out, Not(HasSubstr(prompt)));
  EXPECT_EQ(fs::status(settings_folder(sandbox.home())).permissions(), fs::perms::owner_all);
  for (const fs::directory_entry& entry : fs::directory_iterator(sandbox.home())) {
    if (entry.is_regular_file()) {
      EXPECT_EQ(read_file(entry.path(), 1 << 30).find(prompt), std::string::npos) << entry.path();
    }
  }
}

TEST(SavedSettingsReach, OnlySettingAnEnginesVariableReachesItsOtherPrograms) {
  const auto with_value = [](std::optional<std::string> value) {
    return SavedSettings{.engine = "ggml", .settings = {.env = {{"GGML_VK_DISABLE_COOPMAT", std::move(value)}}}};
  };
  EXPECT_TRUE(is_for_whole_engine(with_value("1")));
  EXPECT_FALSE(is_for_whole_engine(with_value(std::nullopt)));
}

TEST(ProgramIdentity, IsTheScriptOfAnInterpreterAndLooksThroughLaunchers) {
  const Sandbox sandbox;
  const std::string first = sandbox.write("first.sh", "");
  const std::string second = sandbox.write("second.sh", "");
  EXPECT_EQ(program_identity({"sh", first, second}), program_identity({"env", "A=1", "sh", "-x", first, "other"}));
  EXPECT_NE(program_identity({"sh", first}), program_identity({"sh", second}));
  EXPECT_NE(program_identity({"./wrapper", "/bin/true"}), program_identity({"./wrapper", "/bin/false"}));
  EXPECT_NE(program_identity({"sh", "-c", "one"}), program_identity({"sh", "-c", "two"}));
  EXPECT_NE(program_identity({"timeout", "5", "true"}), program_identity({"timeout", "5", "false"}));
  EXPECT_EQ(program_identity({"true"}), program_identity({find_program("true")->string(), "argument"}));
}

}  // namespace
}  // namespace vkvet
