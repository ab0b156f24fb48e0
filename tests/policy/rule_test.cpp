#include <gmock/gmock.h>

#include "base/core/error.hpp"
#include "quirks/evidence/records.hpp"
#include "quirks/formats/rule_files.hpp"
#include "quirks/model/setup.hpp"
#include "tests/policy/scenario.hpp"
#include "tests/support/sandbox.hpp"
#include "workflows/rules/draft.hpp"

namespace vkvet {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

const std::string kHead = "symptom = 'Bad.'\nkind = 'wrong'\nbasis = 'reported'\nevidence = ['https://example.org']\n";

Rule rule_of(const std::string& rest) { return parse_rule(kHead + rest, "test.toml").rule; }

Subject on(std::string_view driver, std::string_view version, std::string name = "") {
  Subject subject{{.name = std::move(name), .driver_id = driver_id_named(driver)}};
  subject.device.driver_version = pack_driver_version(subject.device, version);
  return subject;
}

TEST(Versions, EachDriverIsDecodedByItsOwnScheme) {
  struct Row {
    std::string_view driver;
    std::uint32_t raw;
    std::string info;
    std::string_view expected;
  };
  for (const auto& [driver, raw, info, expected] : std::vector<Row>{
           {"nvidia", 2435612928, "580.178.04", "580.178.04"},
           {"nvidia", 2496888832, "", "595.78"},
           {"nvidia", 535U << 22 | 5U << 14 | 3U << 6, "535.261.03", "535.261.03"},
           {"nvk", 104857604, "", "25.0.4"},
           {"intel-windows", 1660827, "", "101.6043"},
           {"radv", 96477185, "", "23.2.1"},
           {"radv", 25U << 22 | 99, "", "25.1.0-devel"},
           {"radv", 25U << 22 | 1, "Mesa 25.0.2-devel (git-abc)", "25.0.2-devel"},
           {"turnip", 96874595, "", "24.0.0-devel"},
           {"lavapipe", 1, "Mesa 25.0.5 (LLVM 20.1.4)", "25.0.5"},
           {"lavapipe", 1, "", "unknown"},
           {"amd", 8388787, "21.2.3", "2.0.179"},
           {"qualcomm", 2150789120, "", "512.807.0"},
           {"qualcomm", 0x12345678, "", "unknown"},
           {"mali", 213909504, "", "51.0.0"},
           {"mali", 0xf1234567, "v1.r12p1-01eac0", "12.1.0"},
           {"moltenvk", 10211, "", "1.2.11"},
           {"imagination", 6133109, "", "6133109"},
       }) {
    const auto version =
        driver_version({.driver_id = driver_id_named(driver), .driver_version = raw, .driver_info = info});
    EXPECT_EQ(version ? version->text : "unknown", expected) << driver << ' ' << raw;
  }
}

TEST(Versions, WithoutADriverIdTheVendorAndOsDecide) {
  EXPECT_EQ(describe({.name = "Arc", .vendor_id = 0x8086, .driver_version = 1660827, .os = "windows"}),
            "Arc (intel-windows 101.6043)");
  EXPECT_EQ(describe({.name = "RX", .vendor_id = 0x1002, .driver_version = 10211, .os = "macos"}),
            "RX (moltenvk 1.2.11)");
  EXPECT_EQ(driver_name({.name = "RX", .vendor_id = 0x1002, .os = "linux"}), std::nullopt);
}

TEST(Versions, WhatOtherToolsPrintIsPackedBack) {
  EXPECT_EQ(on("nvidia", "580.178.4.0").device.driver_version, 2435612928);
  EXPECT_EQ(on("intel-windows", "32.0.101.6043").device.driver_version, 1660827);
  EXPECT_EQ(on("intel-windows", "0.405.1947").device.driver_version, 1660827);
  EXPECT_EQ(on("qualcomm", "0.807.0").device.driver_version, 2150789120);
  EXPECT_EQ(on("moltenvk", "0.2.2019").device.driver_version, 10211);
  EXPECT_EQ(on("radv", "25.1024.0").device.driver_version, std::nullopt);
  EXPECT_EQ(on("radv", "99999999999").device.driver_version, std::nullopt);
}

TEST(Setup, HoldsTheDriversOwnVariablesAndOtherLayers) {
  const vkvet::Setup variables{{"RADV_DEBUG", "nocache"},
                               {"LP_NATIVE_VECTOR_WIDTH", "512"},
                               {"GGML_VK_DISABLE_F16", "1"},
                               {"VK_LOADER_LAYERS_ENABLE", "*vkvet_policy,*validation"}};
  for (const auto& [name, value] : variables) {
    setenv(name.c_str(), value.c_str(), 1);
  }
  EXPECT_EQ(current_setup(on("radv", "").device), (vkvet::Setup{{"RADV_DEBUG", "nocache"}, {"layers", "*validation"}}));
  for (const auto& [name, value] : variables) {
    unsetenv(name.c_str());
  }
}

TEST(Matching, RangesAreHalfOpenAndHoldDevelopmentBuildsAtBothEnds) {
  const Rule rule = rule_of("[match]\ndrivers = ['radv']\nfrom = '25.1.0'\nfixed_in = '25.3.0'");
  for (const char* version : {"25.1.0-devel", "25.1.0", "25.2.8", "25.3.0-devel"}) {
    EXPECT_EQ(applicability(rule, on("radv", version)).applies, Applies::kYes) << version;
  }
  for (const char* version : {"25.0.7", "25.3.0", "25.10.0"}) {
    EXPECT_EQ(applicability(rule, on("radv", version)).applies, Applies::kNo) << version;
  }
  EXPECT_EQ(applicability(rule, on("anv", "25.2.0")).applies, Applies::kNo);
}

TEST(Matching, AfterTheLastVersionSeenARuleOnlyMayApplyAndClaimsNoFix) {
  const Rule rule =
      rule_of("[match]\ndrivers = ['radv']\nfrom = '25.0.5'\nlast_seen_in = '25.2.8'\nworks_in = '25.3.5'");
  EXPECT_EQ(applicability(rule, on("radv", "25.2.8")).applies, Applies::kYes);
  EXPECT_EQ(applicability(rule, on("radv", "25.3.0")).applies, Applies::kMaybe);
  EXPECT_EQ(applicability(rule, on("radv", "25.3.5")).applies, Applies::kNo);
  EXPECT_EQ(describe_fix(rule.match.versions), "Last seen in driver 25.2.8; 25.3.5 works.");
}

TEST(Matching, ARuleMayDenyAPartOfAFeature) {
  const std::vector rules{rule_of("[match]\n[effect]\ndeny = ['coopmat_f16acc', 'subgroup_size_32']")};
  const Policy policy = derive_policy(on("radv", ""), rules);
  EXPECT_EQ(decide_feature(policy, "coopmat_f16acc").verdict, Verdict::kDeny);
  EXPECT_EQ(decide_feature(policy, "subgroup_size_32").verdict, Verdict::kDeny);
  EXPECT_EQ(verdict_on(policy, "coopmat"), "unknown/default");
}

TEST(Matching, ARuleThatMayApplyIsShownAndDeniesNothing) {
  const std::vector rules{
      rule_of("[match]\nvendors = [0x1002]\ndrivers = ['radv']\nfixed_in = '25.3.0'\n"
              "[[except]]\ntypes = ['integrated']\n[effect]\ndeny = ['fp16']")};
  EXPECT_THAT(applicability(rules[0], on("radv", "")).missing, ElementsAre("the driver version", "the device type"));
  const Policy policy = derive_policy(on("radv", ""), rules);
  EXPECT_EQ(verdict_on(policy, "fp16"), "unknown/default");
  EXPECT_THAT(policy.features.at("fp16").reason, HasSubstr("may deny"));
  EXPECT_TRUE(derive_policy({{.vendor_id = 0x10de}}, rules).rules.empty());
}

TEST(Matching, ARuleExplainsItsCaseAndWhatItAffects) {
  const Rule rule = rule_of("case = 'add/a=1@vector'\naffects = ['MUL_MAT(*n=2,*']\n[match]");
  for (const char* id : {"add/a=1", "add/a=1@vector", "MUL_MAT(m=16,n=2,k=256)"}) {
    EXPECT_TRUE(explains(rule, id)) << id;
  }
  for (const char* id : {"", "add/a=10", "add/a=1@portable", "MUL_MAT(m=16,n=1,k=256)"}) {
    EXPECT_FALSE(explains(rule, id)) << id;
  }
}

TEST(RuleFiles, ErrorsNameTheFileTheLineAndTheCause) {
  for (const auto& [rest, message] : std::vector<std::pair<std::string, std::string>>{
           {"", "test.toml:1: match is missing"},
           {"format = 2\nnew_key = 1", "test.toml:5: the file is in format 2"},
           {"[match", "test.toml:5: "},
           {"[match]\ndriver = ['radv']", "test.toml:6: unknown key driver"},
           {"[match]\ndrivers = ['mesa']", "test.toml:6: drivers cannot be \"mesa\"; the choices are amd,"},
           {"[match]\ndrivers = []", "test.toml:6: drivers takes a list"},
           {"[match]\nvendors = [-1]", "test.toml:6: vendors takes a whole number"},
           {"[match]\nfrom = '25.1'", "test.toml:5: from and fixed_in need drivers"},
           {"[match]\ndrivers = ['radv']\nfrom = 25.1", "test.toml:7: from takes a version"},
           {"[match]\ndrivers = ['radv']\nfrom = '25.1'\nfixed_in = '25.1.0'", "test.toml:8: fixed_in must be later"},
           {"[match]\ndrivers = ['radv']\nworks_in = '25.1'", "test.toml:7: works_in needs an earlier last_seen_in"},
           {"settings = ['A=1; rm x']\n[match]", "test.toml:5: settings takes items of the form NAME=VALUE"},
           {"[match]\n[effect]\ndeny = ['coopmat_f64acc']", "test.toml:7: deny cannot be \"coopmat_f64acc\""},
           {"[match]\n[effect]\nallow = ['fp16']", "test.toml:7: unknown key allow"},
           {"[match]\n[effect]\ndeny_variants = ['coopmat']", "test.toml:7: deny_variants takes globs"},
           {"[match]\n[effect]\ncap = { maxBuffer = 1 }", "test.toml:7: cap cannot have maxBuffer"},
           {"[match]\nos = ['linux']\n[[example]]\nmatches = true", "test.toml:7: this example does not tell the OS"},
           {"[match]\n[[example]]\nmatches = false", "test.toml:7: the rule matches this example"},
           {join(std::vector<std::string>(50000, "a"), ".") + " = 1", "test.toml:5: a line may hold"},
       }) {
    EXPECT_THAT([&] { rule_of(rest); }, testing::ThrowsMessage<InputError>(HasSubstr(message)));
  }
}

TEST(RuleFiles, TheUsersRulesReplaceShippedOnesAndOverridesComeLast) {
  const Sandbox box;
  std::filesystem::create_directories(box.home() / "rules");
  box.write("home/rules/intel-coopmat-before-xe2.toml", "\xef\xbb\xbf" + kHead + "[match]\r\n");
  box.write("home/overrides.toml", "[[override]]\nreason = 'Mine.'\ndeny = ['fp16']\nmatch.drivers = ['anv']\n");
  const std::vector<Rule> rules = load_rules(box.home());
  EXPECT_EQ(rules.size(), shipped_rules().size() + 1);
  EXPECT_EQ(decode_rules(encode_rules(rules)), rules);
  const Policy policy = derive_policy(simulated_gpu(), rules);
  EXPECT_EQ(verdict_on(policy, "coopmat"), "unknown/default");
  EXPECT_EQ(policy.features.at("fp16").reason, "overrides.toml:1: Mine.");
}

TEST(ShippedRules, DenyCoopmatWhereItIsKnownToBeBad) {
  const auto coopmat = [](Subject subject, std::uint32_t device_id) {
    subject.device.device_id = device_id;
    subject.device.type = "discrete";
    return verdict_on(derive_policy(subject, shipped_rules()), "coopmat");
  };
  EXPECT_EQ(coopmat(on("anv", "26.1.2"), 0x56a0), "deny/rule");
  EXPECT_EQ(coopmat(on("amd", "2.0.341"), 0x73bf), "deny/rule");
  EXPECT_EQ(coopmat(on("intel-windows", "101.8824"), 0xe20b), "unknown/default");
  EXPECT_EQ(coopmat(on("radv", "25.1.0-devel"), 0x744c), "unknown/default");
  EXPECT_EQ(coopmat(on("nvidia", "580.178.04"), 0x2330), "unknown/default");
}

TEST(ShippedRules, TheA770sRuleIsLiftedByAFastEnoughPassOfItsCase) {
  const std::vector<Rule> rules = shipped_rules();
  const auto after = [&](double coopmat_us) {
    std::vector results{kPlain.takes(100), kMatrix.takes(coopmat_us)};
    for (Result& result : results) {
      result.case_id = std::ranges::find(rules, "intel-coopmat-before-xe2", &Rule::name)->case_id;
    }
    return verdict_on(policy_after({simulated_run(results, 1, simulated_gpu(3))}, rules, simulated_gpu(3)), "coopmat");
  };
  EXPECT_EQ(after(200), "deny/rule");
  EXPECT_EQ(after(50), "allow/measured");
}

TEST(Drafts, AreValidRulesBoundedByTheStoredVersions) {
  Result lost = kMatrix.ends(Outcome::kDeviceLost);
  lost.detail = "a \"quoted\"\\ \x1b message";
  const std::vector<Evidence> builds = evidence_by_build({simulated_run({kMatrix.takes(1)}, 1, simulated_gpu(1)),
                                                          simulated_run({kPlain.takes(2), lost}, 1, simulated_gpu(3)),
                                                          simulated_run({kMatrix.takes(1)}, 1, simulated_gpu(5))});
  const auto lineage = lineage_of(simulated_gpu(), builds);
  const std::vector rules{
      parse_rule(draft_rule(*lineage[1], find_faults(*lineage[1]).at(0), lineage), "draft.toml").rule};
  EXPECT_TRUE(rules[0].resets_gpu);
  EXPECT_EQ(verdict_on(derive_policy(simulated_gpu(2), rules), "coopmat"), "unknown/default");
  EXPECT_EQ(verdict_on(derive_policy(simulated_gpu(4), rules), "coopmat"), "deny/rule");
  EXPECT_EQ(verdict_on(derive_policy(simulated_gpu(5), rules), "coopmat"), "unknown/default");
}

}  // namespace
}  // namespace vkvet
