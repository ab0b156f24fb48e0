// Unchanged programs on the real lavapipe, under `vkvet exec` and the layer.

#include <gmock/gmock.h>
#include <vulkan/vulkan_core.h>

#include <set>
#include <sstream>

#include "base/os/files.hpp"
#include "base/text/text.hpp"
#include "tests/support/sandbox.hpp"

namespace vkvet {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

// Each name that the inquirer printed, with its different values. Consistent queries give one.
using Answers = std::map<std::string, std::set<std::int64_t>>;

Answers answers_of(const Finished& finished) {
  EXPECT_EQ(finished.exit_code, 0) << finished.err;
  Answers answers;
  std::istringstream lines(finished.out);
  std::string name;
  for (std::int64_t value = 0; lines >> name >> value;) {
    answers[name].insert(value);
  }
  return answers;
}

class Exec : public testing::Test {
 protected:
  // Whatever this CPU's own width is, lavapipe then has cooperative matrices.
  Exec() { sandbox.environment["LP_NATIVE_VECTOR_WIDTH"] = "256"; }

  void add_rule(std::string_view effect, std::string_view driver = "lavapipe") const {
    sandbox.write(
        "home/rules/test.toml",
        formatted("symptom = 'Made up.'\nkind = 'wrong'\nbasis = 'reported'\nevidence = ['https://example.org']\n"
                  "[match]\ndrivers = ['{}']\n[effect]\n{}\n",
                  driver, effect));
  }

  Finished exec(const std::string& program) const { return sandbox.vkvet({"exec", "--", program}); }

  Sandbox sandbox;
  std::string inquirer = install_folder() / "bin/inquirer";
  std::string runtime = install_folder() / "bin/trusting_runtime";
};

TEST_F(Exec, ChangesNothingWhereNothingIsDenied) {
  add_rule("deny = ['coopmat', 'fp16']\ncap = { maxBufferSize = 0x1000000 }", "radv");
  const Finished under = exec(inquirer);
  EXPECT_EQ(under.out, sandbox.run({inquirer}).out);
  EXPECT_THAT(under.err, testing::MatchesRegex("[^\n]*never probed[^\n]*\n"));
  EXPECT_THAT(answers_of(under).at("dispatch_is_the_drivers"), ElementsAre(1));
}

TEST_F(Exec, HidesADeniedFeatureFromEveryQueryAndNoOther) {
  const std::vector<std::string> features{"coopmat",
                                          "storage16",
                                          "fp16",
                                          "int8",
                                          "int_dot",
                                          "subgroup_size_control",
                                          "buffer_address",
                                          "subgroup_arithmetic",
                                          "subgroup_ballot",
                                          "subgroup_shuffle"};
  for (const std::string& denied : features) {
    add_rule(formatted("deny = ['{}']", denied));
    const Finished finished = exec(inquirer);
    const Answers answers = answers_of(finished);
    for (const std::string& feature : features) {
      EXPECT_THAT(answers.at(feature), ElementsAre(feature != denied)) << feature << " with " << denied << " denied";
    }
    EXPECT_THAT(finished.err, HasSubstr("hiding " + denied));
  }
}

TEST_F(Exec, HiddenCoopmatHasNoExtensionNoShapeAndNoDevice) {
  add_rule("deny = ['coopmat']");
  const Answers answers = answers_of(exec(inquirer));
  EXPECT_FALSE(answers.contains("VK_KHR_cooperative_matrix") || answers.contains("shape_type"));
  EXPECT_THAT(answers.at("short_list"), ElementsAre(VK_INCOMPLETE));
  EXPECT_THAT(answers.at("create_coopmat"), ElementsAre(VK_ERROR_EXTENSION_NOT_PRESENT));
  EXPECT_THAT(answers.at("create_fp16"), ElementsAre(VK_SUCCESS));
  EXPECT_THAT(answers.at("dispatch_is_the_drivers"), ElementsAre(1));
}

TEST_F(Exec, HiddenF16TakesItsShapesAlongAndLeavesInt8ItsExtension) {
  ASSERT_THAT(answers_of(sandbox.run({inquirer})).at("shape_type"), Contains(VK_COMPONENT_TYPE_FLOAT16_KHR));
  add_rule("deny = ['fp16']");
  Answers answers = answers_of(exec(inquirer));
  EXPECT_THAT(answers["shape_type"], Not(Contains(VK_COMPONENT_TYPE_FLOAT16_KHR)));
  EXPECT_TRUE(answers.contains("VK_KHR_shader_float16_int8"));
  EXPECT_THAT(answers.at("create_fp16"), ElementsAre(VK_ERROR_FEATURE_NOT_PRESENT));
  EXPECT_THAT(answers.at("create_plain"), ElementsAre(VK_SUCCESS));
}

TEST_F(Exec, LowersCappedLimitsAndRaisesNone) {
  add_rule(
      "cap = { maxBufferSize = 0x1000000, maxMemoryAllocationSize = 0x2000000, maxStorageBufferRange = 0x800000, "
      "maxComputeWorkGroupInvocations = 128, maxComputeSharedMemorySize = 0x1000000 }");
  const Finished finished = exec(inquirer);
  const Answers answers = answers_of(finished);
  EXPECT_THAT(answers.at("maxBufferSize"), ElementsAre(0x1000000));
  EXPECT_THAT(answers.at("maxMemoryAllocationSize"), ElementsAre(0x2000000));
  EXPECT_THAT(answers.at("maxStorageBufferRange"), ElementsAre(0x800000));
  EXPECT_THAT(answers.at("maxComputeWorkGroupInvocations"), ElementsAre(128));
  EXPECT_EQ(answers.at("maxComputeSharedMemorySize"),
            answers_of(sandbox.run({inquirer})).at("maxComputeSharedMemorySize"));
  EXPECT_THAT(finished.err, Not(HasSubstr("maxComputeSharedMemorySize")));
}

TEST_F(Exec, TheLoadersOwnVariablesSwitchOnAMovedLayer) {
  add_rule("deny = ['coopmat']");
  ASSERT_EQ(exec("true").exit_code, 0);
  for (const char* file :
       {"lib/libVkLayer_vkvet_policy.so", "share/vulkan/explicit_layer.d/VkLayer_vkvet_policy.json"}) {
    sandbox.write(concat("moved/", file), read_file(install_folder() / file, 1 << 30));
  }
  sandbox.environment["VK_LAYER_PATH"] = sandbox.path("moved/share/vulkan/explicit_layer.d");
  sandbox.environment["VK_INSTANCE_LAYERS"] = "VK_LAYER_VKVET_policy";
  EXPECT_THAT(answers_of(sandbox.run({inquirer, "1.0"})).at("coopmat"), ElementsAre(0));
}

TEST_F(Exec, ADamagedPolicyStopsExecAndIsReportedByTheLayer) {
  sandbox.environment["VKVET_POLICY"] = sandbox.write("policy.db", "not a database");
  const Finished refused = exec(inquirer);
  EXPECT_EQ(refused.exit_code, 2);
  EXPECT_EQ(refused.out, "");
  sandbox.environment["VK_LAYER_PATH"] = install_folder() / "share/vulkan/explicit_layer.d";
  sandbox.environment["VK_INSTANCE_LAYERS"] = "VK_LAYER_VKVET_policy";
  const Finished alone = sandbox.run({inquirer});
  EXPECT_THAT(alone.err, HasSubstr("no policy is applied"));
  EXPECT_THAT(answers_of(alone).at("coopmat"), ElementsAre(1));
}

TEST_F(Exec, IsTheProgramItself) {
  const Finished finished = sandbox.vkvet(
      {"exec", "--", "sh", "-c", "cat; echo \"$@\"; exit 7", "sh", "--json a", "[b,c]", "--", "-h"}, "in\n");
  EXPECT_EQ(finished.out, "in\n--json a [b,c] -- -h\n");
  EXPECT_EQ(finished.exit_code, 7);
  EXPECT_EQ(exec("no-such-program").exit_code, 2);
}

TEST_F(Exec, RescuesARuntimeFromARealDriverFault) {
  // The product also uses f16 and a fixed subgroup size, which their own small kernels clear.
  const std::vector<std::string> probe{"probe",         "--case",   "matmul/a=f16/b=f32/m=16/n=16/k=256",
                                       "--case",        "fp16",     "--case",
                                       "subgroup_size", "--rounds", "1"};
  sandbox.environment["LP_NATIVE_VECTOR_WIDTH"] = "512";
  if (sandbox.run({runtime}).exit_code == 0) {
    GTEST_SKIP() << "lavapipe's cooperative matrices work at this width on this CPU";
  }
  ASSERT_EQ(sandbox.vkvet(probe).exit_code, 0);
  const Finished rescued = exec(runtime);
  EXPECT_EQ(rescued.out, "scalar right\n") << rescued.err;
  EXPECT_THAT(sandbox.vkvet({"policy", "--format", "ggml-env"}).out, HasSubstr("\nexport GGML_VK_DISABLE_COOPMAT=1\n"));

  // As after restoring a backup of the history.
  ASSERT_TRUE(std::filesystem::remove(sandbox.home() / "policy.db"));
  EXPECT_EQ(exec(runtime).out, "scalar right\n");

  // Another set-up of the same driver build has its own policy.
  sandbox.environment["LP_NATIVE_VECTOR_WIDTH"] = "256";
  ASSERT_EQ(sandbox.vkvet(probe).exit_code, 0);
  const Finished untouched = exec(runtime);
  EXPECT_EQ(untouched.out, "coopmat right\n");
  EXPECT_EQ(untouched.err, "");
}

}  // namespace
}  // namespace vkvet
