// `vkvet doctor` on the real lavapipe, with fake_engine.cpp in the place of ggml.

#include <gmock/gmock.h>
#include <unistd.h>
#include <csignal>

#include <nlohmann/json.hpp>

#include "base/os/files.hpp"
#include "base/text/text.hpp"
#include "quirks/formats/run_json.hpp"
#include "tests/support/sandbox.hpp"

namespace vkvet {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;
using testing::Pair;

class Doctor : public testing::Test {
 protected:
  Doctor() {
    sandbox.environment["FAKE_DEVICE"] =
        sandbox.vkvet({"devices", "--json"}).json().at("devices").at(0).at("device").at("name");
  }

  Finished doctor(std::string_view cases, std::vector<std::string> options = {}) {
    sandbox.environment["FAKE_CASES"] = sandbox.write("cases", cases);
    options.insert(options.begin(), {"doctor", "--ggml", install_folder() / "bin/fake_engine"});
    return sandbox.vkvet(options);
  }

  // By case.
  std::map<std::string, Result> examine(std::string_view cases, std::vector<std::string> options = {}) {
    options.emplace_back("--json");
    const Finished finished = doctor(cases, options);
    EXPECT_EQ(finished.exit_code, 0) << finished.err;
    const std::vector<vkvet::Run> runs = read_runs_document(finished.json());
    std::map<std::string, Result> results;
    for (const Result& result : runs.at(0).results) {
      results[result.case_id] = result;
    }
    return results;
  }

  std::ptrdiff_t times_run(std::string_view name) const {
    return std::ranges::count(split(read_file(sandbox.path("cases.log"), 1 << 20), '\n'), name);
  }

  std::string settings() const { return sandbox.vkvet({"policy", "--format", "ggml-env"}).out; }

  Sandbox sandbox;
};

TEST_F(Doctor, AFatalCaseCostsOnlyItself) {
  auto results = examine(
      "ADD(n=1) pass\nADD(n=2) crash\nADD(n=3) pass\nADD(n=4) no_memory\nADD(n=5) pass\nADD(n=1) pass\n"
      "ADD(n=6) lost\nADD(n=7) unsupported\nADD(n=8) pass\n");
  std::vector<std::string_view> outcomes;
  for (const auto& [name, result] : results) {
    outcomes.push_back(to_string(result.outcome));
    EXPECT_EQ(result.engine, "ggml");
  }
  EXPECT_THAT(outcomes,
              ElementsAre("pass", "crash", "pass", "out_of_memory", "pass", "device_lost", "unsupported", "pass"));
}

TEST_F(Doctor, AHangIsATimeout) {
  auto results = examine("ADD(n=1) hang\nADD(n=2) pass\n", {"--timeout", "3"});
  EXPECT_EQ(results.at("ADD(n=1)").outcome, Outcome::kTimeout);
  EXPECT_EQ(results.at("ADD(n=2)").outcome, Outcome::kPass);
}

TEST_F(Doctor, StoppedTwiceAtOnceAsByTimeoutItKeepsWhatItFound) {
  sandbox.environment["FAKE_CASES"] = sandbox.write("cases", "ADD(n=1) wrong\nMUL(n=2) hang\n");
  const Finished stopped = sandbox.run({"bash", "-c", R"(
      "$0"/vkvet doctor --ggml "$0"/fake_engine --json &
      until grep -qs n=2 "$FAKE_CASES.log"; do sleep 0.01; done
      kill $!; sleep 0.002; kill $!; wait $!)",
                                        install_folder() / "bin"});
  EXPECT_EQ(stopped.exit_code, 128 + SIGTERM);
  EXPECT_EQ(read_runs_document(stopped.json()).at(0).results.at(0).outcome, Outcome::kWrong);
}

TEST_F(Doctor, ACureReachesGgmlsSettingsAndDeniesNothing) {
  // The user's own setting must not hide the fault.
  sandbox.environment["GGML_VK_DISABLE_F16"] = "1";
  auto results =
      examine("MUL_MAT(n=1) pass\nMUL_MAT(n=9) crash GGML_VK_DISABLE_F16\nROPE(n=1) wrong GGML_VK_DISABLE_F16\n");
  EXPECT_EQ(results.at("MUL_MAT(n=9)").failures, 5);
  EXPECT_THAT(results.at("MUL_MAT(n=9)").traits, ElementsAre(Pair("cure", "GGML_VK_DISABLE_F16=1")));
  EXPECT_THAT(results.at("ROPE(n=1)").traits, ElementsAre(Pair("cure", "GGML_VK_DISABLE_F16=1")));
  EXPECT_THAT(settings(), HasSubstr("\nexport GGML_VK_DISABLE_F16=1\n"));
  const Json policy = sandbox.vkvet({"policy", "--json"}).json();
  EXPECT_EQ(policy.at("devices").at(0).at("features").at("fp16").at("verdict"), "unknown");
}

TEST_F(Doctor, ACureLastsUntilItsCasePasses) {
  examine("ADD(n=1) pass\nADD(n=2) wrong GGML_VK_DISABLE_FUSION\n");
  examine("ADD(n=1) pass\nADD(n=2) wrong GGML_VK_DISABLE_FUSION\n", {"--params", "n=1"});
  EXPECT_THAT(settings(), HasSubstr("export GGML_VK_DISABLE_FUSION=1"));
  // Runs are ordered by the second in which they started.
  sleep(1);
  examine("ADD(n=1) pass\nADD(n=2) pass\n");
  EXPECT_THAT(settings(), Not(HasSubstr("FUSION")));
}

TEST_F(Doctor, OneSwitchThatCuresAllReplacesAnEarlierOne) {
  auto results = examine(
      "ADD(n=1) wrong GGML_VK_DISABLE_MULTI_ADD|GGML_VK_DISABLE_FUSION\nADD(n=2) wrong GGML_VK_DISABLE_FUSION\n");
  EXPECT_THAT(results.at("ADD(n=1)").traits, ElementsAre(Pair("cure", "GGML_VK_DISABLE_FUSION=1")));
}

TEST_F(Doctor, SaysWhenNoSwitchHelps) {
  const std::string before = settings();
  const Finished finished = doctor("ADD(n=1) wrong\n");
  EXPECT_EQ(finished.exit_code, 0);
  EXPECT_THAT(finished.out, HasSubstr("no switch helps"));
  EXPECT_EQ(settings(), before);
}

TEST_F(Doctor, LuckIsNoCure) {
  const Result result = examine("ADD(n=1) wrong_once\n").at("ADD(n=1)");
  EXPECT_EQ(result.outcome, Outcome::kWrong);
  EXPECT_EQ(std::pair(result.failures, result.attempts), std::pair(1U, 3U));
  EXPECT_THAT(result.traits, ElementsAre(Pair("no_cure", HasSubstr("does not fail every time"))));
}

TEST_F(Doctor, ShowsWhatACureBreaks) {
  auto results = examine("ADD(n=1) wrong GGML_VK_DISABLE_FUSION\nADD(n=2) wrong !GGML_VK_DISABLE_FUSION\n");
  EXPECT_THAT(results.at("ADD(n=2)").traits, ElementsAre(Pair("with_cures", "wrong")));
}

TEST_F(Doctor, LosesTheDeviceToACaseOnlyOnceUnlessRisky) {
  constexpr std::string_view kCases = "ADD(n=1) lost GGML_VK_DISABLE_FUSION\nADD(n=2) pass\n";
  EXPECT_THAT(examine(kCases).at("ADD(n=1)").traits, ElementsAre(Pair("no_cure", HasSubstr("--risky"))));
  EXPECT_THAT(examine(kCases).at("ADD(n=1)").detail, HasSubstr("--risky"));
  EXPECT_EQ(times_run("ADD(n=1)"), 1);
  EXPECT_EQ(examine("ADD(n=1) pass\n", {"--risky"}).at("ADD(n=1)").outcome, Outcome::kPass);
}

TEST_F(Doctor, FinishesOnADriverThatCrashesOnEverything) {
  std::string cases;
  for (int n = 10; n < 30; ++n) {
    cases += formatted("ADD(n={}) crash\n", n);
  }
  auto results = examine(cases + "MUL(n=1) crash\n");
  EXPECT_EQ(results.size(), 21);
  EXPECT_EQ(results.at("ADD(n=17)").outcome, Outcome::kCrash);
  EXPECT_THAT(results.at("ADD(n=18)").detail, HasSubstr("none passed"));
  EXPECT_EQ(results.at("MUL(n=1)").outcome, Outcome::kCrash);
}

TEST_F(Doctor, ZeroCasesRunIsAnError) {
  EXPECT_EQ(doctor("").exit_code, 3);
  EXPECT_EQ(doctor("ADD(n=1) unsupported\n").exit_code, 3);
  EXPECT_EQ(doctor("ADD(n=1) pass\n", {"--op", "ADD,NO_SUCH"}).exit_code, 3);
  EXPECT_EQ(sandbox.vkvet({"doctor", "--ggml", "nowhere"}).exit_code, 2);
}

TEST_F(Doctor, RefusesAnEngineThatOpensAnotherDevice) {
  sandbox.environment["FAKE_DEVICE"] = "Another GPU";
  const Finished finished = doctor("ADD(n=1) pass\n");
  EXPECT_EQ(finished.exit_code, 3);
  EXPECT_THAT(finished.err, HasSubstr("did not open llvmpipe"));
}

TEST_F(Doctor, RefusesAGgmlThatRunsTheCasesThatItShouldOnlyList) {
  sandbox.environment["FAKE_IGNORES_BUFFER_SIZE"] = "1";
  const Finished finished = doctor("ADD(n=1) pass\nADD(n=2) pass\nADD(n=3) pass\nADD(n=4) pass\nADD(n=5) hang\n");
  EXPECT_EQ(finished.exit_code, 3);
  EXPECT_THAT(finished.err, HasSubstr("7 January 2026"));
}

TEST_F(Doctor, SamplesEachCommonOperationAndKeepsWhatFailedBefore) {
  std::string passing = "OPT_STEP_SGD(n=1) pass\n";
  for (int n = 1; n < 100; ++n) {
    passing += formatted("ADD(n={}) pass\n", n);
  }
  const std::string cases = passing + "ADD(n=0) wrong GGML_VK_DISABLE_COOPMAT\n";
  const auto sample = examine(cases, {"--per-op", "5"});
  EXPECT_EQ(sample.size(), 5);
  ASSERT_FALSE(sample.contains("ADD(n=0)"));
  EXPECT_EQ(examine(cases, {"--per-op", "0", "--op", "*"}).size(), 101);
  EXPECT_TRUE(examine(cases, {"--per-op", "5"}).contains("ADD(n=0)"));
}

}  // namespace
}  // namespace vkvet
