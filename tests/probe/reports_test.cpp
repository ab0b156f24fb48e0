// Public reports about hardware that the tests lack, replayed by lavapipe in disguise. They show that vkvet would
// reach the right policy, and nothing about those drivers.

#include "compute/kernels/catalog.hpp"
#include "tests/probe/probe_test.hpp"
#include "tests/support/validation.hpp"

namespace vkvet {
namespace {

using testing::AnyOf;
using testing::Contains;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

// Where matmul's shaders have them among their push constants.
constexpr int kWordM = 1;
constexpr int kWordN = 2;

Json arc(const std::string& model, int device, int major, int minor, int patch) {
  return {{"name", formatted("Intel(R) Arc(tm) {} Graphics (DG2) (simulated)", model)},
          {"vendor", 0x8086},
          {"device", device},
          {"type", 2},
          {"driver", 6},
          {"version", major << 22 | minor << 12 | patch},
          {"info", formatted("Mesa {}.{}.{}", major, minor, patch)},
          {"packed_dot", 1}};
}

class Replay : public ProbeTest {
 protected:
  Json choice(const std::string& case_id) const {
    return sandbox.vkvet({"policy", "--json", "--case", case_id}).json().at("devices").at(0).at("cases").at(0);
  }
};

// https://github.com/ggml-org/llama.cpp/pull/10721
TEST_F(Replay, AnA750ThatIsLostAtTwoColumnsLosesCoopmatAndIsResetOnce) {
  inject({{"at", "vkCmdDispatch"}, {"capability", kSpirvCoopmat}, {"words", {{kWordN, 2, UINT32_MAX}}}, {"do", "lose"}},
         {{"identity", arc("A750", 0x56a1, 24, 3, 1)}});
  const auto product = [](int n) { return formatted("matmul/a=f16/b=f32/m=16/n={}/k=256", n); };
  const Words products = cases({product(1), product(2), product(3) + "@coopmat"});
  EXPECT_THAT(outcomes(probe(products)), Not(Contains("device_lost"))) << "the shipped rule spares it";

  sandbox.write("home/overrides.toml",
                "[[override]]\nreason = 'Test'\nignore_rules = ['anv-a750-coopmat-device-lost']");
  const vkvet::Run run = probe(products);
  EXPECT_EQ(run.results.front().outcome, Outcome::kPass);
  EXPECT_THAT(outcomes(run), Contains("device_lost").Times(1));
  EXPECT_THAT(std::ranges::find(run.results, product(3), &Result::case_id)->detail, HasSubstr("--risky"));
  EXPECT_EQ(policy()["features"]["coopmat"]["source"], "measured");
  EXPECT_EQ(verdict("coopmat"), "deny");
  EXPECT_NE(verdict("fp16"), "deny");
  EXPECT_THAT(choice(product(2)).at("variant").get<std::string>(), Not(HasSubstr("coopmat")));
}

// The same thread: 142 tokens a second without coopmat, 70 with it on Mesa 24.0.9, and 373 on 24.3.1.
TEST_F(Replay, AnA770GetsCoopmatOnlyOnTheMesaWhereItIsFaster) {
  // The shipped rule, with a reproducing case that lavapipe computes quickly.
  const std::string product = "matmul/a=f16/b=f16/m=64/n=48/k=64";
  std::string rule = text_of(VKVET_SOURCE "/quirks/rules/intel-coopmat-before-xe2.toml");
  const std::size_t at = rule.find("matmul/");
  sandbox.write("home/rules/intel-coopmat-before-xe2.toml", rule.replace(at, rule.find('"', at) - at, product));
  const auto measure = [&](const Json& identity, double speed) {
    const Json multiplying{
        {"at", "vkCmdDispatch"}, {"words", {{kWordM, 64, 64}, {kWordN, 48, 48}}}, {"do", "take"}, {"us", 5000}};
    Json with_coopmat = multiplying;
    with_coopmat.update({{"capability", kSpirvCoopmat}, {"us", 5000 / speed}});
    simulate({{"identity", identity}, {"faults", {with_coopmat, multiplying}}});
    EXPECT_EQ(verdict("coopmat"), "deny") << "by the rule, before any measurement";
    probe(cases({product + "@portable", product + "@coopmat"}) + Words{"--rounds", "3", "--risky"});
  };

  measure(arc("A770", 0x56a0, 24, 0, 9), 0.5);
  EXPECT_THAT(verdict("coopmat"), AnyOf("deny", "slow"));
  EXPECT_EQ(choice(product).at("variant"), "portable");

  measure(arc("A770", 0x56a0, 24, 3, 1), 2.6);
  EXPECT_EQ(verdict("coopmat"), "allow");
  EXPECT_EQ(choice(product).at("variant"), "coopmat");
  const Json faster = sandbox.vkvet({"diff", "24.0.9", "24.3.1", "--json"}).json().at("faster");
  ASSERT_EQ(faster.size(), 1);
  EXPECT_NEAR(faster[0].at("ratio").get<double>(), 0.5 / 2.6, 0.01);
}

TEST_F(Replay, ADriverThatWrapsLargeBuffersIsNotTrustedWithThem) {
  constexpr std::uint64_t kWrap = 16 << 20;
  simulate({{"wrap_bytes", kWrap}, {"identity", {{"name", "Wrapping addresses (simulated)"}}}});
  const std::string small = "add/type=f32/a=1024x1024/b=1024x1";
  const std::string large = "add/type=f32/a=1024x4200/b=1024x1";
  EXPECT_THAT(outcomes(probe(cases({small + "@portable", large + "@portable"}))), ElementsAre("pass", "wrong"));
  EXPECT_LE(policy().at("limits").at("buffer_bytes").at("value").get<std::uint64_t>(), kWrap);
  EXPECT_NE(choice(large).at("variant"), "portable");
}

TEST_F(Replay, AnIntegratedGpuNeedsNoHostCachedMemory) {
  simulate({{"no_cached_memory", true}, {"identity", {{"name", "An integrated GPU (simulated)"}, {"type", 1}}}});
  const vkvet::Run run = probe(cases({kAdd, kProduct + "@portable"}));
  EXPECT_THAT(outcomes(run), Each("pass"));
  EXPECT_THAT(run.notes.at("staging_memory"), Not(HasSubstr("cached")));
  EXPECT_EQ(choice(kProduct).at("verdict"), "allow");
}

TEST_F(Replay, ALayerThatDoesNotLoadIsNamed) {
  sandbox.environment.merge(validation_environment());
  sandbox.environment["VK_LAYER_PATH"] = sandbox.path("no-layers");
  EXPECT_THAT(sandbox.vkvet({"probe", "--case", "canary"}).err,
              HasSubstr("\"VK_LAYER_KHRONOS_validation\" was not found"));
}

// Validation sits above the fault layer, so that it holds the kernels to the lowered limits.
TEST_F(Replay, ADeviceWithTheMinimumLimitsRunsEveryKernelWithinThem) {
  simulate({{"minimum_limits", true}});
  sandbox.environment.merge(validation_environment());
  sandbox.environment.erase("VK_ADD_IMPLICIT_LAYER_PATH");
  sandbox.environment["VK_ADD_LAYER_PATH"] += ":" + (install_folder() / "tests/layers").string();
  sandbox.environment["VK_INSTANCE_LAYERS"] += ":VK_LAYER_VKVET_fault";
  Words ids{"im2col/*1024x1024x256*"};
  std::map<std::string, std::uint64_t> of_kernel;
  for (const std::string& id : suite_cases(Suite::kQuick, 1)) {
    if (++of_kernel[describe_case(id).kernel] <= trials(1)) {
      ids.push_back(id);
    }
  }
  const Finished finished = sandbox.vkvet(Words{"probe", "--json", "--rounds", "1", "--budget", "0.001"} + cases(ids));
  EXPECT_THAT(finished.err, Not(testing::ContainsRegex("Validation|Vulkan Loader")));
  const vkvet::Run run = read_runs_document(finished.json()).at(0);
  EXPECT_EQ(run.capabilities.limit("maxComputeWorkGroupInvocations"), 128);
  EXPECT_THAT(run.results, Contains(testing::Field(&Result::detail, HasSubstr("maxBufferSize"))));
  for (const Result& result : run.results) {
    const bool must_pass = result.variant == "portable" && result.size.bytes < 1 << 20 && result.features.empty();
    EXPECT_TRUE(must_pass ? result.outcome == Outcome::kPass : !is_failure(result.outcome))
        << result.id() << ": " << result.detail;
  }
}

}  // namespace
}  // namespace vkvet
