// What the layer hides, and what `exec` says of it.

#include <vulkan/vulkan_core.h>

#include <nlohmann/json.hpp>

#include "tests/layer/exec_fixture.hpp"
#include "tests/support/simulated_driver.hpp"

namespace vkvet {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

TEST_F(Exec, AFaultThatIsReproducedInOneEngineIsAvoidedForThatEngineAlone) {
  const std::vector<std::string> as_ggml{inquirer, "--as", "ggml-vulkan"};
  EXPECT_FALSE(has_coopmat(as_ggml));
  EXPECT_TRUE(has_coopmat({inquirer}));
  EXPECT_THAT(exec({inquirer}).err, HasSubstr("hiding coopmat from ggml programs"));
  EXPECT_THAT(ggml_env().out, HasSubstr("\nexport GGML_VK_DISABLE_COOPMAT=1\n"));
  sandbox.write("home/overrides.toml", "[[override]]\nreason = 'A test.'\nallow = ['coopmat']\n");
  EXPECT_TRUE(has_coopmat(as_ggml));
}

TEST_F(Exec, ChangesNothingWhereNothingIsDenied) {
  ignore_ggmls_known_fault();
  add_rule("deny = ['coopmat', 'fp16']\ncap = { maxBufferSize = 0x1000000 }", "radv");
  const Finished under = exec({inquirer});
  EXPECT_EQ(under.out, sandbox.run({inquirer}).out);
  EXPECT_THAT(under.err, testing::MatchesRegex("[^\n]*never probed[^\n]*\n[^\n]*: nothing is hidden or set\n"));
  EXPECT_THAT(answers_of(under).at("dispatch_is_the_drivers"), ElementsAre(1));
}

TEST_F(Exec, HidesADeniedFeatureFromEveryQueryAndOnlyWhatDependsOnIt) {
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
    const Finished finished = exec({inquirer});
    const Answers answers = answers_of(finished);
    for (const std::string& feature : features) {
      const bool is_hidden = feature == denied || (feature == "coopmat" && denied == "subgroup_ballot");
      EXPECT_THAT(answers.at(feature), ElementsAre(!is_hidden)) << feature << " with " << denied << " denied";
    }
    EXPECT_THAT(finished.err, HasSubstr("hiding " + denied));
  }
}

TEST_F(Exec, HiddenCoopmatHasNoExtensionNoShapeAndNoDevice) {
  add_rule("deny = ['coopmat']");
  const Answers answers = answers_of(exec({inquirer}));
  EXPECT_FALSE(answers.contains("VK_KHR_cooperative_matrix") || answers.contains("shape_type"));
  EXPECT_THAT(answers.at("short_list"), ElementsAre(VK_INCOMPLETE));
  EXPECT_THAT(answers.at("create_coopmat"), ElementsAre(VK_ERROR_EXTENSION_NOT_PRESENT));
  EXPECT_THAT(answers.at("create_fp16"), ElementsAre(VK_SUCCESS));
  EXPECT_THAT(answers.at("dispatch_is_the_drivers"), ElementsAre(1));
}

TEST_F(Exec, HiddenF16TakesItsShapesAlongAndLeavesInt8ItsExtension) {
  ASSERT_THAT(answers_of(sandbox.run({inquirer})).at("shape_type"), Contains(VK_COMPONENT_TYPE_FLOAT16_KHR));
  add_rule("deny = ['fp16']");
  Answers answers = answers_of(exec({inquirer}));
  EXPECT_THAT(answers["shape_type"], Not(Contains(VK_COMPONENT_TYPE_FLOAT16_KHR)));
  EXPECT_TRUE(answers.contains("VK_KHR_shader_float16_int8"));
  EXPECT_THAT(answers.at("create_fp16"), ElementsAre(VK_ERROR_FEATURE_NOT_PRESENT));
  EXPECT_THAT(answers.at("create_plain"), ElementsAre(VK_SUCCESS));
}

TEST_F(Exec, KeepsTheExtensionsThatProgramsTellArchitecturesApartBy) {
  add_rule("deny = ['int_dot', 'subgroup_size_control']");
  const Answers answers = answers_of(exec({inquirer}));
  EXPECT_TRUE(answers.contains("VK_KHR_shader_integer_dot_product"));
  EXPECT_TRUE(answers.contains("VK_EXT_subgroup_size_control"));
  EXPECT_THAT(answers.at("required_size_stages"), ElementsAre(0));
  // wgpu enables it on every Vulkan 1.3 device, without asking.
  EXPECT_THAT(answers.at("create_size_control"), ElementsAre(VK_SUCCESS));
}

TEST_F(Exec, HidesAPartOfAFeatureFromBothMatrixQueries) {
  sandbox.environment["VK_ADD_LAYER_PATH"] = install_folder() / "tests/newer_driver";
  sandbox.environment["VK_INSTANCE_LAYERS"] = "VK_LAYER_VKVET_newer_driver";
  const auto hiding = [&](const char* name) {
    return answers_of(sandbox.vkvet({"exec", "--hide", name, "--", inquirer}));
  };
  const Answers plain = answers_of(exec({inquirer}));
  ASSERT_THAT(plain.at("accumulator"), Contains(VK_COMPONENT_TYPE_FLOAT16_KHR));
  ASSERT_THAT(plain.at("newer_shape_n"), ElementsAre(8, 16));

  const Answers without_f16acc = hiding("coopmat_f16acc");
  EXPECT_THAT(without_f16acc.at("coopmat"), ElementsAre(1));
  EXPECT_THAT(without_f16acc.at("accumulator"), Not(Contains(VK_COMPONENT_TYPE_FLOAT16_KHR)));
  EXPECT_THAT(without_f16acc.at("accumulator"), Contains(VK_COMPONENT_TYPE_FLOAT32_KHR));
  EXPECT_THAT(without_f16acc.at("newer_shape_n"), ElementsAre(16));

  EXPECT_THAT(hiding("coopmat_16x16x16").at("newer_shape_n"), ElementsAre(8));
  EXPECT_FALSE(hiding("coopmat_8x8x8").contains("accumulator"));
  EXPECT_FALSE(hiding("coopmat").contains("newer_shape_n"));
}

TEST_F(Exec, RefusesToHideWhatDoesNotExist) {
  const Finished refused = sandbox.vkvet({"exec", "--hide", "copmat", "--", "echo", "ran"});
  EXPECT_EQ(refused.exit_code, 2);
  EXPECT_EQ(refused.out, "");
  EXPECT_THAT(refused.err, HasSubstr("There are coopmat,"));
}

TEST_F(Exec, SaysBeforeTheStartThatGgmlCannotRunWithout16BitStorage) {
  add_rule("deny = ['storage16']");
  for (const Finished& finished : {exec({"true"}), ggml_env()}) {
    EXPECT_THAT(finished.err, testing::ContainsRegex("ggml programs cannot run on .* without storage16"));
  }
}

TEST_F(Exec, SaysFirstThatADeviceIsBroken) {
  sandbox.environment["VK_DRIVER_FILES"] =
      simulated_driver(sandbox, Json::parse(R"({"faults": [{"at": "vkCmdDispatch", "do": "drop"}]})"));
  ASSERT_EQ(sandbox.vkvet({"probe", "--case", "canary", "--rounds", "1"}).exit_code, 0);
  EXPECT_THAT(first_line(exec({"true"}).err), HasSubstr("is broken"));
  const Finished settings = ggml_env();
  EXPECT_THAT(first_line(settings.err), HasSubstr("is broken"));
  EXPECT_THAT(first_line(settings.out), HasSubstr("is broken"));
  EXPECT_THAT(settings.out, Not(HasSubstr("Nothing that is known")));
}

TEST_F(Exec, ReportsWhatAProgramDid) {
  EXPECT_FALSE(report_of({"true"}).opened_vulkan);

  const LayerReport report = report_of({runtime});
  EXPECT_TRUE(report.opened_vulkan);
  ASSERT_EQ(report.devices.size(), 1);
  const UsedDevice& used = report.devices.front();
  EXPECT_THAT(used.device.name, HasSubstr("llvmpipe"));
  EXPECT_EQ(used.setup.at("LP_NATIVE_VECTOR_WIDTH"), "256");
  EXPECT_THAT(used.enabled, Contains("coopmat"));
  EXPECT_THAT(used.used, Contains("coopmat"));
  EXPECT_FALSE(report.lost_device());

  add_rule("deny = ['fp16']");
  const LayerReport refused = report_of({inquirer, "--as", "ggml-vulkan"});
  EXPECT_THAT(refused.clients, ElementsAre("ggml-vulkan"));
  EXPECT_THAT(refused.devices.at(0).refused, ElementsAre("fp16"));
}

TEST_F(Exec, ReportsALostDeviceAndTheShaderThatADriverCrashedOn) {
  sandbox.environment["VK_DRIVER_FILES"] =
      simulated_driver(sandbox, Json::parse(R"({"faults": [{"at": "vkQueueSubmit", "do": "lose"}]})"));
  // An implicit layer is nearer to the program than ours, and a driver must be further.
  sandbox.environment.erase("VK_ADD_IMPLICIT_LAYER_PATH");
  sandbox.environment["VK_ADD_LAYER_PATH"] = install_folder() / "tests/layers";
  sandbox.environment["VK_INSTANCE_LAYERS"] = "VK_LAYER_VKVET_fault";
  EXPECT_TRUE(report_of({runtime}).lost_device());

  simulated_driver(sandbox, Json::parse(R"({"faults": [{"at": "vkCreateComputePipelines", "do": "segfault"}]})"));
  sandbox.environment.erase("VK_ADD_IMPLICIT_LAYER_PATH");
  EXPECT_THAT(report_of({runtime}).devices.at(0).used, Contains("coopmat"));
}

TEST_F(Exec, LowersCappedLimitsAndRaisesNone) {
  add_rule(
      "cap = { maxBufferSize = 0x1000000, maxMemoryAllocationSize = 0x2000000, maxStorageBufferRange = 0x800000, "
      "maxComputeWorkGroupInvocations = 128, maxComputeSharedMemorySize = 0x1000000 }");
  const Finished finished = exec({inquirer});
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
  ASSERT_EQ(exec({"true"}).exit_code, 0);
  for (const char* file :
       {"lib/libVkLayer_vkvet_policy.so", "share/vulkan/explicit_layer.d/VkLayer_vkvet_policy.json"}) {
    sandbox.write(concat("moved/", file), read_file(install_folder() / file, 1 << 30));
  }
  sandbox.environment["VK_LAYER_PATH"] = sandbox.path("moved/share/vulkan/explicit_layer.d");
  sandbox.environment["VK_INSTANCE_LAYERS"] = "VK_LAYER_VKVET_policy";
  EXPECT_THAT(answers_of(sandbox.run({inquirer, "--vulkan-1.0"})).at("coopmat"), ElementsAre(0));
}

TEST_F(Exec, ADamagedPolicyStopsExecAndIsReportedByTheLayer) {
  sandbox.environment["VKVET_POLICY"] = sandbox.write("policy.db", "not a database");
  const Finished refused = exec({inquirer});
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
  EXPECT_EQ(exec({"no-such-program"}).exit_code, 2);
}

TEST_F(Exec, RescuesARuntimeFromARealDriverFault) {
  ignore_ggmls_known_fault();
  // The product also uses f16 and a fixed subgroup size, which their own small kernels clear.
  const std::vector<std::string> probe{"probe",         "--case",   "matmul/a=f16/b=f32/m=16/n=16/k=256",
                                       "--case",        "fp16",     "--case",
                                       "subgroup_size", "--rounds", "1"};
  sandbox.environment["LP_NATIVE_VECTOR_WIDTH"] = "512";
  if (sandbox.run({runtime}).exit_code == 0) {
    GTEST_SKIP() << "lavapipe's cooperative matrices work at this width on this CPU";
  }
  ASSERT_EQ(sandbox.vkvet(probe).exit_code, 0);
  const Finished rescued = exec({runtime});
  EXPECT_EQ(rescued.out, "scalar right\n") << rescued.err;
  EXPECT_THAT(sandbox.vkvet({"policy", "--format", "ggml-env"}).out, HasSubstr("\nexport GGML_VK_DISABLE_COOPMAT=1\n"));

  // As after restoring a backup of the history.
  ASSERT_TRUE(std::filesystem::remove(sandbox.home() / "policy.db"));
  EXPECT_EQ(exec({runtime}).out, "scalar right\n");

  // Another set-up of the same driver build has its own policy.
  sandbox.environment["LP_NATIVE_VECTOR_WIDTH"] = "256";
  ASSERT_EQ(sandbox.vkvet(probe).exit_code, 0);
  const Finished untouched = exec({runtime});
  EXPECT_EQ(untouched.out, "coopmat right\n");
  EXPECT_THAT(untouched.err, testing::MatchesRegex("[^\n]*: nothing is hidden or set\n"));
}

}  // namespace
}  // namespace vkvet
