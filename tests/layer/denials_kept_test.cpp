// A measured denial reaches the program whatever state the data folder and the loader's variables are in.

#include <nlohmann/json.hpp>

#include "tests/layer/exec_fixture.hpp"

namespace vkvet {
namespace {
namespace fs = std::filesystem;

using testing::ElementsAre;
using testing::HasSubstr;

class MeasuredDenial : public Exec {
 protected:
  void SetUp() override {
    const Result passed{.case_id = "product",
                        .variant = "portable",
                        .family = "product",
                        .shader_hash = "first",
                        .outcome = Outcome::kPass};
    Result failed = passed;
    failed.variant = "coopmat";
    failed.features = {"coopmat"};
    failed.outcome = Outcome::kWrong;
    failed.attempts = 3;
    failed.failures = 3;
    store_results({passed, failed});
    ASSERT_THAT(exec({"true"}).err, HasSubstr("hiding coopmat (denied)"));
  }

  // Runs the command with the data folder mounted read-only, which also binds root.
  Finished with_read_only_home(std::vector<std::string> command) const {
    command.insert(command.begin(), {"unshare", "--map-root-user", "--mount", "sh", "-c",
                                     R"(mount --bind -o ro "$VKVET_HOME" "$VKVET_HOME" && exec "$@")", "sh"});
    return sandbox.run(command);
  }

  Finished under_layer_alone() {
    return sandbox.run({"env", concat("VK_LAYER_PATH=", (install_folder() / "share/vulkan/explicit_layer.d").string()),
                        concat("VK_INSTANCE_LAYERS=", layer::kPolicyLayer), inquirer});
  }

  std::string vkvet = install_folder() / "bin/vkvet";
};

TEST_F(MeasuredDenial, HoldsInAReadOnlyFolderWithoutAPolicyFile) {
  if (with_read_only_home({"true"}).exit_code != 0) {
    GTEST_SKIP() << "this user cannot make a read-only mount";
  }
  fs::remove(sandbox.home() / "policy.db");
  EXPECT_THAT(answers_of(with_read_only_home({vkvet, "exec", "--", inquirer})).at("coopmat"), ElementsAre(0));
  EXPECT_THAT(with_read_only_home({vkvet, "policy", "--format", "ggml-env"}).out,
              HasSubstr("\nexport GGML_VK_DISABLE_COOPMAT=1\n"));
  const Finished ran = with_read_only_home({vkvet, "run", "matmul/a=f16/b=f32/m=16/n=16/k=16"});
  EXPECT_THAT(ran.out + ran.err, HasSubstr("wrong in 3 of 3 tries"));
  EXPECT_FALSE(fs::exists(sandbox.home() / "policy.db"));
}

TEST_F(MeasuredDenial, IsNotReplacedByTheInstalledRulesInTheLibrary) {
  fs::remove(sandbox.home() / "policy.db");
  EXPECT_THAT(under_layer_alone().err, HasSubstr("no policy is applied"));
}

TEST_F(Exec, AHistoryWithoutMeasurementsLeavesTheLibraryTheInstalledRules) {
  {
    const History history(sandbox.home());
  }
  sandbox.environment["VK_LAYER_PATH"] = install_folder() / "share/vulkan/explicit_layer.d";
  sandbox.environment["VK_INSTANCE_LAYERS"] = layer::kPolicyLayer;
  EXPECT_EQ(sandbox.run({inquirer}).err, "");
}

TEST_F(MeasuredDenial, OutlivesAnEmptiedHistory) {
  fs::resize_file(sandbox.home() / "history.db", 0);
  const Finished finished = exec({inquirer});
  EXPECT_THAT(answers_of(finished).at("coopmat"), ElementsAre(0));
  EXPECT_THAT(finished.err, HasSubstr("history.db"));
  EXPECT_THAT(ggml_env().out, HasSubstr("\nexport GGML_VK_DISABLE_COOPMAT=1\n"));
  EXPECT_THAT(answers_of(under_layer_alone()).at("coopmat"), ElementsAre(0));
}

TEST_F(MeasuredDenial, HoldsWhereLayersAreDisabled) {
  for (const char* filter : {"~all~", "~explicit~", "*", "*VKVET*"}) {
    sandbox.environment["VK_LOADER_LAYERS_DISABLE"] = filter;
    EXPECT_FALSE(has_coopmat({inquirer})) << filter;
  }
}

TEST_F(MeasuredDenial, HoldsWithoutTheVariablesThatAnOldLoaderIgnores) {
  EXPECT_FALSE(has_coopmat({"env", "-u", "VK_ADD_LAYER_PATH", "-u", "VK_LOADER_LAYERS_ENABLE", inquirer}));
}

TEST_F(MeasuredDenial, HoldsWhereTheSearchForLayersIsReplaced) {
  sandbox.environment["VK_LAYER_PATH"] = sandbox.path("nowhere");
  EXPECT_FALSE(has_coopmat({inquirer}));
}

}  // namespace
}  // namespace vkvet
