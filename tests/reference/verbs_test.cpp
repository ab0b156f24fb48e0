// `vkvet check --as`, and the second opinion that a probe takes on a wrong result.

#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "base/os/files.hpp"
#include "probe/supervision/second_opinion.hpp"
#include "tests/reference/support/devices.hpp"
#include "tests/support/sandbox.hpp"
#include "tests/support/simulated_driver.hpp"

namespace vkvet::reference {
namespace {

using testing::HasSubstr;

constexpr const char* kProduct = "matmul/a=f16/b=f32/m=70/n=37/k=96";

TEST(CheckVerb, RunsEachVariantAsTheDeviceWithoutADriver) {
  Sandbox sandbox;
  sandbox.environment["VK_DRIVER_FILES"] = "none";
  const Finished run = sandbox.vkvet({"check", "--case", kProduct, "--as", recorded_device_file("rx7900"), "--json"});
  ASSERT_EQ(run.exit_code, 0) << run.err;
  std::set<std::string> variants;
  const Json report = run.json();
  for (const Json& dispatch : report["dispatches"]) {
    EXPECT_EQ(dispatch["finding"], "agrees");
    EXPECT_EQ(dispatch["outcome"], "pass");
    EXPECT_EQ(dispatch["case"], kProduct);
    EXPECT_THAT(dispatch["shader"].get<std::string>(), testing::MatchesRegex("[0-9a-f]{16}"));
    EXPECT_THAT(dispatch["name"].get<std::string>(), testing::StartsWith("matmul/"));
    variants.insert(dispatch["variant"]);
  }
  EXPECT_THAT(variants, testing::IsSupersetOf({"portable", "coopmat", "coopmat_sg32"}));
  EXPECT_FALSE(std::filesystem::exists(sandbox.home() / "history.db"));
}

TEST(CheckVerb, DoesNotCallASampleRight) {
  const Finished run = Sandbox().vkvet({"check", "--case", "im2col/dst=f32/in=256x256x192x1/k=7x7/s=1/p=3/d=1@portable",
                                        "--as", recorded_device_file("h100")});
  EXPECT_EQ(run.exit_code, 3) << run.err;
  EXPECT_THAT(run.out, HasSubstr("values are not checked"));
  EXPECT_THAT(run.out, HasSubstr("0 right, 0 at fault, 1 undecided"));
}

TEST(CheckVerb, RefusesWhatItCannotCheck) {
  const Sandbox sandbox;
  const auto error_for = [&](const std::string& id, const std::string& file) {
    const Finished run = sandbox.vkvet({"check", "--case", id, "--as", file});
    EXPECT_EQ(run.exit_code, 2) << run.out;
    return run.err;
  };
  EXPECT_THAT(error_for("matmull", recorded_device_file("h100")), HasSubstr("no such kernel"));
  EXPECT_THAT(error_for("bf16@bf16", recorded_device_file("rx6800")), HasSubstr("nothing was checked"));
  Json document = Json::parse(read_file(recorded_device_file("h100"), 1 << 20));
  document["runs"][0]["capabilities"]["limits"].erase("subgroupSize");
  EXPECT_THAT(error_for("canary", sandbox.write("bare.json", document.dump())), HasSubstr("subgroup size"));
  document["runs"].push_back(Json::parse(read_file(recorded_device_file("a770"), 1 << 20))["runs"][0]);
  const std::string two = sandbox.write("two.json", document.dump());
  EXPECT_THAT(error_for("canary", two), HasSubstr("--device"));
  EXPECT_EQ(sandbox.vkvet({"check", "--case", "canary", "--as", two, "--device", "a770"}).exit_code, 0);
}

// Its output is too large to run whole, so the workgroup that writes the element must be found.
Result reviewed(const std::string& expected, const std::string& actual) {
  Result result{.case_id = "im2col/dst=f32/in=256x256x192x1/k=7x7/s=1/p=3/d=1",
                .variant = "portable",
                .outcome = Outcome::kWrong,
                .mismatch = Mismatch{.kind = "wrong", .index = 400'000'123, .expected = expected, .actual = actual},
                .failures = 1};
  const Capabilities device = recorded_device("h100");
  SecondOpinions(device).review(result, 1);
  return result;
}

TEST(SecondOpinion, BlamesOurShaderIfTheReferenceComputesWhatTheDriverDid) {
  const Result ours = reviewed(/*expected=*/"1e9", /*actual=*/"0.626057267");
  EXPECT_EQ(to_string(ours.outcome), "skipped");
  EXPECT_EQ(ours.skip, SkipReason::kInternalError);
  EXPECT_EQ(ours.failures, 0);
  EXPECT_THAT(ours.detail, HasSubstr("own shader is at fault"));

  const Result drivers = reviewed(/*expected=*/"0", /*actual=*/"1e9");
  EXPECT_EQ(to_string(drivers.outcome), "wrong");
  EXPECT_THAT(drivers.detail, HasSubstr("a conforming device computes 0.626057267 within 0"));

  // Being nearer to the reference than the host's value is does not make the driver's legal.
  EXPECT_EQ(to_string(reviewed(/*expected=*/"1e9", /*actual=*/"0.625").outcome), "wrong");
}

TEST(SecondOpinion, IsTakenByAProbe) {
  Sandbox sandbox;
  const Json fault{{"at", "vkCmdDispatch"}, {"capability", kSpirvCoopmat}, {"do", "drop"}};
  sandbox.environment["VK_DRIVER_FILES"] = simulated_driver(sandbox, {{"faults", Json::array({fault})}});
  const Finished run = sandbox.vkvet({"probe", "--case", std::string(kProduct) + "@coopmat", "--json"});
  EXPECT_THAT(run.out, HasSubstr("was never written; the reference gets the whole case right")) << run.err;
}

}  // namespace
}  // namespace vkvet::reference
