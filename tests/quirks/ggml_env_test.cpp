#include "engines/ggml/settings_text.hpp"

#include <gmock/gmock.h>

#include "tests/support/sandbox.hpp"

namespace vkvet {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

Policy policy_with(const std::map<std::string, Verdict>& verdicts, const std::string& type = "discrete") {
  Policy policy{.subject = {.device = {.name = "A GPU", .type = type}}, .probed = 1};
  for (const auto& [feature, verdict] : verdicts) {
    policy.features[feature] = {verdict, Source::kMeasured, "it was seen"};
  }
  return policy;
}

std::vector<std::string> settings_of(const std::vector<Policy>& policies) {
  std::vector<std::string> settings;
  for (const auto& [name, setting] : ggml_env(policies).settings) {
    settings.push_back(name + "=" + setting.value);
  }
  return settings;
}

TEST(GgmlEnv, OnlyADenialSetsAFlag) {
  for (const Verdict verdict : {Verdict::kAllow, Verdict::kSlow, Verdict::kUnknown, Verdict::kUnsupported}) {
    EXPECT_THAT(settings_of({policy_with({{"coopmat", verdict}})}), IsEmpty());
  }
  EXPECT_THAT(settings_of({policy_with({{"int_dot", Verdict::kDeny}, {"bf16", Verdict::kAllow}})}),
              ElementsAre("GGML_VK_DISABLE_INTEGER_DOT_PRODUCT=1"));
}

TEST(GgmlEnv, TurnsOffThePathsThatBuildOnADeniedFeature) {
  EXPECT_THAT(settings_of({policy_with({{"coopmat", Verdict::kDeny}, {"coopmat2", Verdict::kUnknown}})}),
              ElementsAre("GGML_VK_DISABLE_COOPMAT=1", "GGML_VK_DISABLE_COOPMAT2=1"));
  EXPECT_THAT(settings_of({policy_with({{"fp16", Verdict::kDeny}, {"coopmat2", Verdict::kUnsupported}})}),
              ElementsAre("GGML_VK_DISABLE_COOPMAT=1", "GGML_VK_DISABLE_F16=1"));
}

TEST(GgmlEnv, AFaultOfGgmlIsAvoidedIfReproducedAndNamedIfOnlyReported) {
  const Rule rule{.name = "made-up",
                  .symptom = "It is wrong.",
                  .kind = "wrong",
                  .settings = {"GGML_VK_DISABLE_INTEGER_DOT_PRODUCT=1"},
                  .engines = {"ggml"},
                  .features = {"int_dot"}};
  std::vector policies{policy_with({{"int_dot", Verdict::kAllow}})};
  RuleStatus& status = policies.front().rules.emplace_back(RuleStatus{rule, RuleState::kApplies});
  EXPECT_THAT(settings_of(policies), IsEmpty());
  EXPECT_THAT(ggml_env(policies).notes,
              Contains(HasSubstr("set GGML_VK_DISABLE_INTEGER_DOT_PRODUCT=1 (rule made-up)")));
  status.rule.reproduced = true;
  EXPECT_EQ(settings_of(policies), rule.settings);
  status.state = RuleState::kMayApply;
  EXPECT_THAT(settings_of(policies), IsEmpty());
}

TEST(GgmlEnv, SaysWhatItCannotExpress) {
  const std::vector policies{policy_with({{"subgroup_shuffle", Verdict::kDeny}})};
  EXPECT_THAT(ggml_env(policies).notes, Contains(HasSubstr("vkvet exec")));
}

TEST(GgmlEnv, ASoftwareDeviceDoesNotSlowTheGpuBesideIt) {
  const Policy software = policy_with({{"bf16", Verdict::kDeny}}, "cpu");
  EXPECT_THAT(settings_of({policy_with({}), software}), IsEmpty());
  EXPECT_THAT(settings_of({software}), ElementsAre("GGML_VK_DISABLE_BFLOAT16=1"));
}

TEST(GgmlEnv, ADeniedPartGetsTheNearestWiderFlag) {
  EXPECT_THAT(settings_of({policy_with({{"coopmat", Verdict::kAllow}, {"coopmat_f16acc", Verdict::kDeny}})}),
              ElementsAre("GGML_VK_DISABLE_COOPMAT=1", "GGML_VK_DISABLE_COOPMAT2=1"));
  EXPECT_THAT(settings_of({policy_with({{"coopmat_16x8x16", Verdict::kDeny}})}),
              ElementsAre("GGML_VK_DISABLE_COOPMAT=1"));
}

TEST(GgmlEnv, AFlagIsNotGivenAtTheCostOfAnotherGpu) {
  const Policy denied = policy_with({{"bf16", Verdict::kDeny}});
  const std::vector policies{denied, policy_with({{"bf16", Verdict::kAllow}})};
  EXPECT_THAT(settings_of(policies), IsEmpty());
  EXPECT_THAT(ggml_env_messages(ggml_env(policies)).front(),
              HasSubstr("GGML_VK_DISABLE_BFLOAT16 is needed, but left out"));
  for (const Verdict other : {Verdict::kDeny, Verdict::kUnsupported}) {
    EXPECT_THAT(settings_of({denied, policy_with({{"bf16", other}})}), ElementsAre("GGML_VK_DISABLE_BFLOAT16=1"));
  }
}

TEST(GgmlEnv, ACapChangesNoOtherGpusLimit) {
  Policy capped = policy_with({});
  capped.limits["maxBufferSize"] = {3000, Source::kRule, "a rule", 4000};
  EXPECT_THAT(settings_of({capped}), Contains("GGML_VK_FORCE_MAX_BUFFER_SIZE=3000"));
  for (const std::uint64_t limit : {2000, 5000}) {
    Policy other = policy_with({});
    other.subject.capabilities.limits["maxBufferSize"] = limit;
    EXPECT_THAT(settings_of({capped, other}), IsEmpty());
  }
  capped.limits["maxBufferSize"].advertised.reset();
  EXPECT_THAT(settings_of({capped}), IsEmpty());
}

TEST(GgmlEnv, WithNothingToSetSaysWhatWasAndWasNotTested) {
  const std::vector policies{policy_with({{"fp16", Verdict::kAllow}, {"coopmat", Verdict::kUnknown}})};
  EXPECT_THAT(
      ggml_env_messages(ggml_env(policies)),
      ElementsAre(HasSubstr("Nothing that is known"), HasSubstr("passed with fp16. Not shown to work: coopmat.")));
}

TEST(GgmlEnv, TextFromDriversAndRunsStaysTextInAShell) {
  const std::string text = "x\necho ran\r`echo ran` $(echo ran) ' \" \\";
  Policy policy = policy_with({{"bf16", Verdict::kDeny}});
  policy.subject.device.name = policy.features["bf16"].reason = text;
  policy.cures = {{"ggml", "GGML_VK_DISABLE_FUSION=1", text},
                  {"ggml", "GGML_VK_DISABLE_F16=1;echo", text},
                  {"ggml", "OTHER=1", text}};
  const Finished shell =
      Sandbox().run({"sh", "-c", R"(eval "$1"; echo "$GGML_VK_DISABLE_BFLOAT16,$GGML_VK_DISABLE_FUSION,$OTHER")", "sh",
                     ggml_env_script(ggml_env({&policy, 1}))});
  EXPECT_EQ(shell.out, "1,1,\n");
  EXPECT_EQ(shell.err, "");
}

}  // namespace
}  // namespace vkvet
