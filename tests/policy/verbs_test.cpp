// policy, run and rules, and the C example, on the real lavapipe.

#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "base/os/files.hpp"
#include "tests/support/sandbox.hpp"

namespace vkvet {
namespace {

using testing::HasSubstr;

const std::string kCase = "matmul/a=f16/b=f32/m=16/n=8/k=256";

class PolicyVerbs : public testing::Test {
 protected:
  Json succeed(std::vector<std::string> arguments) const {
    arguments.emplace_back("--json");
    const Finished finished = box.vkvet(arguments);
    EXPECT_EQ(finished.exit_code, 0) << finished.err;
    return finished.json();
  }

  Json coopmat() const { return succeed({"policy"}).at("devices").at(0).at("features").at("coopmat"); }

  // It asks Vulkan for the device's identity by itself.
  std::string example() const { return box.run({install_folder() / "bin/lookup_example"}).out; }

  void write_rule(const std::string& name, const std::string& rest) const {
    std::filesystem::create_directories(box.home() / "rules");
    box.write("home/rules/" + name + ".toml",
              "symptom = 'Bad.'\nkind = 'wrong'\nbasis = 'reported'\nevidence = ['x']\n" + rest);
  }

  Sandbox box;
};

TEST_F(PolicyVerbs, AMachineNeverProbedIsUnknownAndNothingIsWritten) {
  EXPECT_EQ(coopmat().at("verdict"), "unknown");
  const Json run = succeed({"run", kCase});
  EXPECT_EQ(run.at("variant"), "portable");
  EXPECT_EQ(run.at("verdict"), "unknown");
  EXPECT_EQ(run.at("outcome"), "pass");
  EXPECT_THAT(example(), HasSubstr("coopmat: unknown (nothing that uses it has passed"));
  EXPECT_FALSE(std::filesystem::exists(box.home() / "policy.db"));
}

TEST_F(PolicyVerbs, AProbeReachesTheCommandLineAndACProgramAlike) {
  succeed({"probe", "--case", kCase});
  const Json shown = succeed({"policy", "--case", kCase}).at("devices").at(0).at("cases").at(0);
  const Json run = succeed({"run", kCase});
  EXPECT_EQ(run.at("verdict"), "allow");
  EXPECT_EQ(run.at("outcome"), "pass");
  EXPECT_EQ(run.at("variant"), shown.at("variant"));
  EXPECT_THAT(example(), HasSubstr("matmul: " + run.at("variant").get<std::string>() + ", allow (" +
                                   run.at("reason").get<std::string>()));

  box.write("home/policy.db", "not a database");
  EXPECT_THAT(example(), HasSubstr("not a policy file\n  coopmat: unknown"));
  EXPECT_EQ(coopmat().at("source"), "measured");

  box.environment["LP_NATIVE_VECTOR_WIDTH"] = "256";
  EXPECT_EQ(coopmat().at("verdict"), "unknown");
  EXPECT_THAT(example(), HasSubstr("coopmat: unknown"));
}

TEST_F(PolicyVerbs, AUsersRuleDeniesUntilItsCasePassesAndIsThenStale) {
  write_rule("mine", "case = '" + kCase + "'\n[match]\ndrivers = ['lavapipe']\n[effect]\ndeny = ['coopmat']\n");
  EXPECT_EQ(coopmat().at("source"), "rule");
  EXPECT_THAT(example(), HasSubstr("coopmat: deny (rule mine: Bad."));
  EXPECT_THAT(box.vkvet({"policy", "--format", "ggml-env"}).out, HasSubstr("GGML_VK_DISABLE_COOPMAT=1"));
  EXPECT_EQ(succeed({"rules", "stale"}).at("stale").size(), 0);

  succeed({"probe", "--case", kCase});
  EXPECT_EQ(coopmat().at("source"), "measured");
  EXPECT_EQ(succeed({"rules", "stale"}).at("stale").at(0).at("name"), "mine");
  EXPECT_THAT(box.vkvet({"rules", "check"}).out, HasSubstr("is contradicted by llvmpipe"));
}

TEST_F(PolicyVerbs, RunRefusesWhenEveryVariantIsDenied) {
  std::filesystem::create_directories(box.home());
  box.write("home/overrides.toml", "[[override]]\nreason = 'Not today.'\ndeny_variants = ['matmul/*@*']\n");
  const Finished refused = box.vkvet({"run", kCase, "--json"});
  EXPECT_EQ(refused.exit_code, 3);
  EXPECT_EQ(refused.json().at("variant"), nullptr);
  EXPECT_THAT(refused.json().at("reason").get<std::string>(), HasSubstr("Not today."));
  EXPECT_EQ(box.vkvet({"run", "matmul/m=x"}).exit_code, 2);
}

TEST_F(PolicyVerbs, CheckPassesTheShippedRulesAndNamesEveryBadFile) {
  EXPECT_EQ(succeed({"rules", "check"}).at("valid"), true);
  write_rule("key", "[match]\nvendor = 1\n");
  write_rule("case", "case = 'matmul/m=1'\n[match]\n");
  const Finished checked = box.vkvet({"rules", "check"});
  EXPECT_EQ(checked.exit_code, 1);
  EXPECT_THAT(checked.out, testing::AllOf(HasSubstr("key.toml:6: unknown key vendor"), HasSubstr("case.toml:5: ")));
  EXPECT_EQ(box.vkvet({"policy"}).exit_code, 2);
  EXPECT_EQ(box.vkvet({"rules", "check", "missing.toml"}).exit_code, 2);
}

TEST_F(PolicyVerbs, AStoredFailureBecomesADraftThatPassesTheCheck) {
  EXPECT_EQ(box.vkvet({"rules", "draft"}).exit_code, 2);
  Json report = succeed({"probe", "--case", kCase + "@portable"});
  report["runs"][0]["id"] = "0123456789abcdef";
  report["runs"][0]["results"] = {{{"case", kCase},
                                   {"variant", "portable"},
                                   {"family", "matmul/a=f16/b=f32"},
                                   {"features", Json::array()},
                                   {"outcome", "crash"},
                                   {"failures", 1}}};
  succeed({"import", box.write("simulated.json", report.dump())});
  const std::string draft =
      box.write("draft.toml", succeed({"rules", "draft", "matmul/*"}).at("toml").get<std::string>());
  EXPECT_EQ(succeed({"rules", "check", draft}).at("rules").at(0).at("reaches").size(), 1);
}

}  // namespace
}  // namespace vkvet
