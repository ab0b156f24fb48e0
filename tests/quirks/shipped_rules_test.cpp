// The devices here are written for the tests, after public reports; the runs are simulated.

#include <gmock/gmock.h>

#include "quirks/formats/rule_files.hpp"
#include "quirks/policy/policy.hpp"

namespace vkvet {
namespace {

using testing::Contains;
using testing::Field;

Subject gpu(const std::string& name, std::uint32_t device_id, std::string_view driver, std::string_view version) {
  Device device{.name = name, .device_id = device_id, .type = "discrete", .driver_id = driver_id_named(driver)};
  device.vendor_id = vendor_of(device);
  device.driver_version = pack_driver_version(device, version);
  return {.device = device,
          .capabilities = {.extensions = {"VK_KHR_cooperative_matrix"}, .features = {{"cooperativeMatrix", true}}}};
}

const Subject kA770 = gpu("Intel(R) Arc(tm) A770 Graphics (DG2)", 0x56a0, "anv", "24.3.4");

Decision coopmat_on(const Subject& subject, const Evidence& evidence = {}) {
  return derive_policy(subject, shipped_rules(), evidence).features.at("coopmat");
}

// A run in which coopmat is so many times as fast as the portable kernel on a case.
Evidence a770_run(const std::string& case_id, double speedup) {
  Run run{.id = "a770", .started = "2027-01-01T00:00:00Z", .device = kA770.device, .capabilities = kA770.capabilities};
  for (const bool coopmat : {false, true}) {
    const std::vector<double> times(3, coopmat ? 1000 / speedup : 1000);
    run.results.push_back({.case_id = case_id,
                           .variant = coopmat ? "coopmat" : "portable",
                           .family = "matmul/a=f16/b=f32",
                           .size = {32 << 20, 512},
                           .features = std::vector<std::string>(coopmat ? 1 : 0, "coopmat"),
                           .outcome = Outcome::kPass,
                           .samples_us = times,
                           .rounds_us = times});
  }
  return summarize(run);
}

TEST(ShippedRules, EachHasEvidenceAndExamplesOnBothSides) {
  EXPECT_GE(shipped_rule_files().size(), 25);
  for (const RuleFile& file : shipped_rule_files()) {
    SCOPED_TRACE(file.rule.name);
    EXPECT_THAT(file.examples, Contains(Field(&RuleExample::matches, true)));
    EXPECT_THAT(file.examples, Contains(Field(&RuleExample::matches, false)));
    EXPECT_FALSE(file.rule.evidence.empty());
    EXPECT_FALSE(file.rule.is_advice() && file.rule.advice.empty() && !file.rule.is_for_users());
  }
}

TEST(ShippedRules, DenyCoopmatWhereItIsKnownToBeBad) {
  for (const Subject& subject : {kA770, gpu("AMD Radeon RX 6800", 0x73bf, "amd", "2.0.341")}) {
    EXPECT_EQ(coopmat_on(subject).verdict, Verdict::kDeny) << subject.device.name;
    EXPECT_EQ(coopmat_on(subject).source, Source::kRule);
  }
}

TEST(ShippedRules, ProtectAnUnprobedLavapipeAtWidth512) {
  Subject lavapipe = gpu("llvmpipe", 0, "lavapipe", "26.2.3");
  EXPECT_EQ(coopmat_on(lavapipe).verdict, Verdict::kUnknown);
  lavapipe.setup = {{"LP_NATIVE_VECTOR_WIDTH", "512"}};
  EXPECT_EQ(coopmat_on(lavapipe).verdict, Verdict::kDeny);
}

TEST(ShippedRules, AResetLastSeenLongAgoNoLongerKeepsAProbeFromACase) {
  const Result planned{.variant = "coopmat", .features = {"coopmat"}};
  const auto risk_on = [&](std::string_view version) {
    return reset_risk(derive_policy(gpu(kA770.device.name, 0x56a0, "anv", version), shipped_rules()), planned);
  };
  EXPECT_TRUE(risk_on("25.0.0-devel"));
  EXPECT_FALSE(risk_on("26.1.2"));
}

TEST(ShippedRules, DenyNothingOnHealthyGpus) {
  for (const Subject& subject : {gpu("Intel(R) Arc(TM) B580 Graphics", 0xe20b, "intel-windows", "101.8824"),
                                 gpu("Intel(R) Arc(tm) B580 Graphics (BMG G21)", 0xe20b, "anv", "25.0.7"),
                                 gpu("AMD Radeon RX 7900 XT (RADV NAVI31)", 0x744c, "radv", "25.0.7"),
                                 gpu("AMD Radeon RX 9070 XT", 0x7550, "amd", "2.0.395"),
                                 gpu("NVIDIA H100 80GB HBM3", 0x2330, "nvidia", "580.178.04")}) {
    for (const auto& [feature, decision] : derive_policy(subject, shipped_rules()).features) {
      EXPECT_NE(decision.verdict, Verdict::kDeny) << feature << " on " << subject.device.name;
    }
  }
}

TEST(ShippedRules, TheA770sIsLiftedOnlyByItsOwnCaseAtSpeed) {
  const std::string own_case = "matmul/a=f16/b=f32/m=4096/n=512/k=4096";
  EXPECT_EQ(coopmat_on(kA770, a770_run(own_case, 2.6)).verdict, Verdict::kAllow);
  EXPECT_EQ(coopmat_on(kA770, a770_run(own_case, 1.0)).verdict, Verdict::kDeny);
  EXPECT_EQ(coopmat_on(kA770, a770_run("matmul/a=f16/b=f32/m=64/n=512/k=64", 2.6)).verdict, Verdict::kDeny);
}

TEST(ShippedRules, GiveTheBufferLimitWhereAReportHasNone) {
  for (const auto& [subject, bytes] :
       {std::pair{kA770, 0x100000000ULL},
        {gpu("AMD Radeon RX 7900 XT (RADV NAVI31)", 0x744c, "radv", "25.0.7"), 0xfffffffc},
        {gpu("AMD Radeon RX 6800", 0x73bf, "amd", "2.0.341"), 0x80000000}}) {
    EXPECT_EQ(derive_policy(subject, shipped_rules()).limits.at("maxBufferSize").value, bytes);
  }
}

}  // namespace
}  // namespace vkvet
