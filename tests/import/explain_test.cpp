#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "db/import/report.hpp"
#include "quirks/formats/run_json.hpp"
#include "tests/import/fixtures.hpp"
#include "tests/support/sandbox.hpp"
#include "tests/support/synthetic.hpp"

namespace vkvet {
namespace {

using testing::Contains;
using testing::HasSubstr;
using testing::Not;

constexpr const char* kLargeCase = "im2col/dst=f16/in=1024x1024x256x1/k=3x3/s=1/p=1/d=1";

class Explain : public testing::Test {
 protected:
  Explain() {
    std::filesystem::create_directories(sandbox.path("rules"));
    sandbox.environment["VKVET_RULES"] = sandbox.path("rules");
    sandbox.write("rules/invented.toml", R"(
symptom = "An invented loss."
kind = "device_lost"
basis = "reported"
evidence = ["https://example.org/1"]
affects = ["matmul/*"]
[match]
drivers = ["anv"]
fixed_in = "24.1.0"
[effect]
deny = ["int_dot"]
[[example]]
matches = true
driver = "anv"
version = "24.0.0"
[[example]]
matches = false
driver = "anv"
version = "24.1.0"
)");
  }

  Json answer(const std::string& report, std::vector<std::string> options = {}) const {
    options.insert(options.begin(), {"explain", "--json", "-"});
    const Finished done = sandbox.vkvet(options, report);
    EXPECT_EQ(done.exit_code, 0) << done.err;
    return done.json();
  }

  static Json invented_rule(const Json& device) {
    const Json& rules = device.at("rules");
    const auto found = std::ranges::find_if(rules, [](const Json& rule) { return rule.at("name") == "invented"; });
    return found != rules.end() ? *found : Json();
  }

  Sandbox sandbox;
};

TEST_F(Explain, AReportAllowsNothingAndIsNotStored) {
  const Json device = answer(fixture("gpuinfo.json")).at("devices").at(0);
  EXPECT_EQ(device.at("features").at("coopmat2").at("verdict"), "unsupported");
  for (const Json& feature : device.at("features")) {
    EXPECT_NE(feature.at("verdict"), "allow");
  }
  EXPECT_FALSE(std::filesystem::exists(sandbox.home()));
}

TEST_F(Explain, ABannerGetsTheRulesThatMayApplyAndARequestForTheVersion) {
  const Json device = answer(fixture("ggml.log")).at("devices").at(0);
  EXPECT_EQ(invented_rule(device).at("state"), "may_apply");
  EXPECT_EQ(device.at("features").at("int_dot").at("verdict"), "unknown");
  EXPECT_THAT(device.at("missing"), Contains("driver_version"));
  const std::string text = sandbox.vkvet({"explain", "-", "--all"}, fixture("ggml.log")).out;
  EXPECT_THAT(text, HasSubstr("--driver-version"));
  EXPECT_THAT(text, HasSubstr("Fixed in driver 24.1.0"));
}

TEST_F(Explain, AVersionSettlesTheRuleAndWhatToSet) {
  const Json old = answer(fixture("ggml.log"), {"--driver-version", "24.0.9"});
  EXPECT_EQ(old.at("devices").at(0).at("features").at("int_dot").at("verdict"), "deny");
  EXPECT_THAT(old.at("ggml_env").dump(), HasSubstr("GGML_VK_DISABLE_INTEGER_DOT_PRODUCT"));
  EXPECT_EQ(invented_rule(answer(fixture("ggml.log"), {"--driver-version", "24.1.0"}).at("devices").at(0)), nullptr);
  EXPECT_EQ(sandbox.vkvet({"explain", "-", "--driver-version", "new"}, fixture("ggml.log")).exit_code, 2);
}

TEST_F(Explain, AFailingLineGetsItsQuirksAndOurCase) {
  const Json failures = answer(fixture("ggml.log")).at("devices").at(0).at("reported").at("failures");
  ASSERT_EQ(failures.size(), 3);
  EXPECT_EQ(failures[0].at("case"), nullptr);
  EXPECT_THAT(failures[1].at("rules"), Not(Contains("invented")));
  EXPECT_EQ(failures[2].at("case"), "matmul/a=f16/b=f32/m=16/n=2/k=256");
  EXPECT_THAT(failures[2].at("rules"), Contains("invented"));
}

TEST_F(Explain, ATensorBeyondTheBufferLimitGetsBothSizesAndTheChunkedVariant) {
  const Json fit = answer(fixture("gpuinfo.json"), {"--case", kLargeCase}).at("devices").at(0).at("cases").at(0);
  EXPECT_EQ(fit.at("fits_one_buffer"), false);
  EXPECT_EQ(fit.at("variant"), "chunked");
  const std::string text = sandbox.vkvet({"explain", "-", "--case", kLargeCase}, fixture("gpuinfo.json")).out;
  EXPECT_THAT(text, HasSubstr("4831838208 bytes"));
  EXPECT_THAT(text, HasSubstr("One buffer cannot hold it: maxBufferSize is 2 GiB"));
}

TEST_F(Explain, TheRuleThatItNamesCanBeLookedUp) {
  const std::string text = sandbox.vkvet({"rules", "list", "intel-windows-xe2-device-lost"}).out;
  for (const char* part :
       {"Workaround: Set GGML_VK_DISABLE_COOPMAT=1", "Fixed in driver 101.8860", "Evidence: https://"}) {
    EXPECT_THAT(text, HasSubstr(part));
  }
}

TEST_F(Explain, AReportWithoutLimitsDoesNotSayWhetherACaseFits) {
  const Json fit = answer(fixture("summary.txt"), {"--case", kLargeCase}).at("devices").at(0).at("cases").at(0);
  EXPECT_EQ(fit.at("fits_one_buffer"), nullptr);
  EXPECT_EQ(fit.at("verdict"), "unknown");
}

TEST_F(Explain, AStoredMeasurementOfTheSameBuildCounts) {
  vkvet::Run run = SyntheticRun{.matrix_fails = true}.make();
  run.device = read_reports(fixture("gpuinfo.json")).reports.at(0).device;
  const std::string runs = dump_json(runs_document({&run, 1}));
  const auto coopmat = [&](const std::string& report) {
    return answer(report).at("devices").at(0).at("features").at("coopmat");
  };
  EXPECT_EQ(coopmat(runs).at("source"), "measured");
  EXPECT_NE(coopmat(fixture("full.txt")).at("source"), "measured");
  ASSERT_EQ(sandbox.vkvet({"import", "-"}, runs).exit_code, 0);
  EXPECT_EQ(coopmat(fixture("full.txt")).at("source"), "measured");
  EXPECT_NE(coopmat(replaced(fixture("full.txt"), "0123abc", "4567def")).at("source"), "measured");
}

TEST_F(Explain, AFailureOnADriverThatExecutesNothingIsNotHeldAgainstTheRealGpu) {
  vkvet::Run run = SyntheticRun{.matrix_fails = true}.make();
  run.device = read_reports(fixture("gpuinfo.json")).reports.at(0).device;
  run.device.stub = "drm-shim";
  ASSERT_EQ(sandbox.vkvet({"import", "-"}, dump_json(runs_document({&run, 1}))).exit_code, 0);
  const Json device = answer(fixture("full.txt")).at("devices").at(0);
  EXPECT_NE(device.at("features").at("coopmat").at("source"), "measured");
  EXPECT_THAT(device.at("measured"), testing::IsEmpty());
}

TEST_F(Explain, MeasurementsCountWithoutAnOsAndAreOnlyLinkedWithoutABuild) {
  vkvet::Run run = SyntheticRun{.matrix_fails = true}.make();
  run.device = read_reports(fixture("gpuinfo.json")).reports.at(0).device;
  ASSERT_EQ(sandbox.vkvet({"import", "-"}, dump_json(runs_document({&run, 1}))).exit_code, 0);
  const auto expect_found = [&](bool is_pulled) {
    const Json summary = answer(fixture("summary.txt")).at("devices").at(0);
    EXPECT_EQ(summary.at("features").at("coopmat").at("source"), "measured");
    EXPECT_EQ(summary.at("measured").at(0).at("build"), build_key(run.device, {}));
    EXPECT_EQ(summary.at("measured").at(0).at("pulled"), is_pulled);
    const Json log = answer("Mesa 25.1.0-devel\nggml_vulkan: 0 = " + run.device.name + " (radv)").at("devices").at(0);
    EXPECT_EQ(log.at("features").at("coopmat").at("verdict"), "unknown");
    EXPECT_EQ(log.at("measured").at(0).at("counts"), false);
  };
  expect_found(false);
  std::filesystem::rename(sandbox.home(), sandbox.path("other"));
  std::filesystem::create_directories(sandbox.home());
  std::filesystem::copy_file(sandbox.path("other") / "policy.db", sandbox.home() / "pulled.db");
  expect_found(true);
}

TEST_F(Explain, AMisspeltRuleNameOrAnUnmatchedDeviceInAnOverrideIsReported) {
  ASSERT_EQ(sandbox.vkvet({"import", "-"}, fixture("gpuinfo.json")).exit_code, 0);
  sandbox.write(
      "home/overrides.toml",
      "[[override]]\nreason = 'Mine.'\nignore_rules = ['intel-coopmat-befor-xe2']\nmatch.names = ['Nothing']\n");
  const Finished checked = sandbox.vkvet({"rules", "check"});
  EXPECT_EQ(checked.exit_code, 1);
  for (const std::string& text : {checked.out, sandbox.vkvet({"policy"}).err}) {
    EXPECT_THAT(text, HasSubstr("no rule is named intel-coopmat-befor-xe2; the nearest is intel-coopmat-before-xe2"));
    EXPECT_THAT(text, HasSubstr("overrides.toml:1: this override matches none of the devices"));
  }
}

TEST_F(Explain, ControlCharactersInANameDoNotReachTheTerminal) {
  const Finished done = sandbox.vkvet({"explain", "-"}, replaced(fixture("gpuinfo.json"), "Example", "\\u001b[2J"));
  EXPECT_THAT(done.out, HasSubstr("[2J 7000"));
  EXPECT_THAT(done.out, Not(HasSubstr("\x1b")));
}

TEST(Diff, ComparesTheCapabilitiesOfTwoReports) {
  const Sandbox sandbox;
  const std::string before = sandbox.write("before", fixture("gpuinfo.json"));
  const Finished done =
      sandbox.vkvet({"diff", "--json", before, "-"}, replaced(fixture("full.txt"), "0x80000000", "0x40000000"));
  ASSERT_EQ(done.json().at("capabilities").size(), 1);
  EXPECT_EQ(done.json().at("capabilities").at(0).at("subject"), "maxBufferSize");
}

}  // namespace
}  // namespace vkvet
