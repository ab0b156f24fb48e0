// `vkvet ci` from end to end, on a real driver and with a real server.

#include <csignal>

#include "db/runs/runs.hpp"
#include "probe/gate/reports.hpp"
#include "server/client/client.hpp"
#include "tests/probe/probe_test.hpp"
#include "tests/support/server_process.hpp"
#include "workflows/baselines/earlier_runs.hpp"

namespace vkvet {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;
using enum Outcome;
using Runs = std::vector<vkvet::Run>;

class Ci : public ProbeTest {
 protected:
  static inline const Words kProducts = cases({kProduct + "@portable", kProduct + "@coopmat"}) + Words{"--rounds", "1"};

  Finished ci(const Words& options = {}) const { return sandbox.vkvet(Words{"ci", "--json"} + kProducts + options); }

  void break_coopmat() {
    inject({{"at", "vkCmdDispatch"}, {"capability", kSpirvCoopmat}, {"do", "drop"}},
           {{"identity", {{"version", 27 << 22}, {"info", "Mesa 27.0.0 (simulated)"}}}});
  }
};

TEST_F(Ci, FailsForARegressionUntilItIsAcceptedAndOnceForItsCure) {
  EXPECT_EQ(ci().exit_code, 0);
  break_coopmat();
  const Finished regressed = ci({"--write-lists", "lavapipe"});
  EXPECT_EQ(regressed.exit_code, 1);
  EXPECT_EQ(regressed.json()["gates"][0]["new_failures"][0]["id"], kProduct + "@coopmat");
  EXPECT_EQ(ci().exit_code, 1) << "a retry is no cure";
  EXPECT_EQ(ci({"--accept"}).exit_code, 0);
  EXPECT_EQ(ci().exit_code, 0);
  EXPECT_EQ(ci({"--accept", "--baseline", "none"}).exit_code, 2);
  EXPECT_EQ(ci({"--fails", "lavapipe-fails.txt"}).exit_code, 0);
  EXPECT_EQ(ci({"--baseline", "none", "--skips", sandbox.write("skips.txt", "@coopmat\n")}).exit_code, 0);
  simulate(Json::object());
  EXPECT_EQ(ci().json()["gates"][0]["counts"]["unexpected_passes"], 1);
}

TEST_F(Ci, ADeadDriverFailsEveryRetryThoughNothingIsRunOnItAnyMore) {
  inject({{"at", "vkCmdDispatch"}, {"do", "drop"}});
  for (int retry = 0; retry < 3; ++retry) {
    EXPECT_EQ(ci().exit_code, 1) << retry;
  }
  EXPECT_EQ(ci({"--baseline", "none"}).exit_code, 1);
  simulate(Json::object());
  EXPECT_EQ(ci({"--risky"}).exit_code, 0);
}

// The stored runs are made up, on this device.
TEST_F(Ci, BaselinesGoByArrivalAndReachBackAsFarAsTheyMust) {
  vkvet::Run run = probe(cases({"canary"}));
  forget();
  Sandbox far;
  ServerProcess server(far);
  Client client(server.url(), make_token(far));
  History history(sandbox.home());
  std::vector<std::string> ids;
  for (int day = 30; day > 0; --day) {
    run.started = formatted("2020-01-{:02}T00:00:00Z", day);
    run.notes[kBaselineRunsNote] = ids.empty() ? "" : ids.front();
    run.id = make_run_id(run);
    ids.push_back(run.id);
    store_runs(history, {&run, 1});
    client.post("/api/v1/runs", dump_json(runs_document({&run, 1})));
  }
  ids.erase(ids.begin() + 1, ids.end() - 20);
  for (const Runs& runs :
       {earlier_runs(history, run.device, run.setup, {}), earlier_runs(client, run.suite, run.device, run.setup, {})}) {
    std::vector<std::string> found;
    std::ranges::transform(runs, std::back_inserter(found), &vkvet::Run::id);
    EXPECT_EQ(found, ids);
  }
  const vkvet::Setup other_setup{{"LP_NATIVE_VECTOR_WIDTH", "128"}};
  EXPECT_THAT(earlier_runs(history, run.device, other_setup, {}), testing::IsEmpty());
  EXPECT_THAT(earlier_runs(client, run.suite, run.device, other_setup, {}), testing::IsEmpty());
  EXPECT_THAT(earlier_runs(client, "full", run.device, run.setup, {}), testing::IsEmpty());
}

TEST_F(Ci, TheWrongDriverOrZeroCasesNeverPass) {
  EXPECT_EQ(ci({"--expect-driver", "radv", "--junit", "junit.xml"}).exit_code, 3);
  EXPECT_THAT(text_of(sandbox.path("junit.xml")),
              AllOf(HasSubstr("errors=\"1\""), HasSubstr("expected the driver radv")));
  EXPECT_EQ(ci({"--skips", sandbox.write("skips.txt", ".\n")}).exit_code, 3);
}

TEST_F(Ci, SpeaksGitBisectsExitCodes) {
  break_coopmat();
  EXPECT_EQ(ci({"--bisect"}).exit_code, 1);
  EXPECT_EQ(ci({"--bisect"}).exit_code, 1) << "the step before excuses nothing";
  EXPECT_EQ(ci({"--bisect", "--expect-driver", "radv"}).exit_code, 125);
  EXPECT_EQ(ci({"--bisect", "--fails", "missing.txt"}).exit_code, 128);
}

// Gates the driver of the sandbox, then the one that `update` brings, and follows the failure through a server.
class WholeLoop : public Ci {
 protected:
  void expect_regression(const std::function<void()>& update, const std::string& version) {
    sandbox.environment["VKVET_HOME"] = sandbox.path("server");
    sandbox.environment["VKVET_TOKEN"] = make_token(sandbox);
    ServerProcess server(sandbox);
    const std::string url = server.url();
    const Words to_server{"--to", url, "--baseline", "server"};

    sandbox.environment["VKVET_HOME"] = sandbox.path("first");
    EXPECT_EQ(ci(to_server).exit_code, 0);

    update();
    sandbox.environment["VKVET_HOME"] = sandbox.path("second");
    const Finished regressed = ci(to_server);
    EXPECT_EQ(regressed.exit_code, 1);
    EXPECT_EQ(regressed.json()["gates"][0]["new_failures"][0]["id"], kProduct + "@coopmat");
    Client client(url);
    EXPECT_THAT(dump_json(client.get("/api/v1/changes")), HasSubstr(kProduct + "@coopmat"));
    EXPECT_THAT(client.send("GET", "/").body, AllOf(HasSubstr(version), HasSubstr("@coopmat")));

    sandbox.environment["VKVET_HOME"] = sandbox.path("user");
    EXPECT_NE(policy()["features"]["coopmat"]["source"], "measured");
    ASSERT_EQ(sandbox.vkvet({"pull", url}).exit_code, 0);
    EXPECT_EQ(policy()["features"]["coopmat"]["source"], "measured");
    EXPECT_EQ(verdict("coopmat"), "deny");
    const Json ran = sandbox.vkvet({"run", kProduct, "--json"}).json();
    EXPECT_EQ(ran["variant"], "portable");
    EXPECT_EQ(ran["outcome"], "pass");
  }
};

TEST_F(WholeLoop, ASimulatedRegressionReachesTheOverviewAndAnotherMachinesLibrary) {
  expect_regression([this] { break_coopmat(); }, "27.0.0");
}

// At this vector width lavapipe 25.3.5 works, and 26.2.3 advertises cooperative matrices and crashes on them.
TEST_F(WholeLoop, ARealRegressionBetweenTwoLavapipesDoesToo) {
  sandbox.environment["LP_NATIVE_VECTOR_WIDTH"] = "512";
  if (probe(cases({kProduct + "@coopmat"})).results.at(0).outcome != kCrash) {
    GTEST_SKIP() << "lavapipe does not crash on this processor";
  }
  const Finished installed = sandbox.run({VKVET_SOURCE "/tests/support/lavapipe.sh", "25.3.5"});
  if (installed.exit_code != 0) {
    GTEST_SKIP() << "the older lavapipe cannot be installed: " << installed.err;
  }
  sandbox.environment["VK_DRIVER_FILES"] = trimmed(installed.out);
  expect_regression([this] { sandbox.environment["VK_DRIVER_FILES"] = lavapipe_manifest(); }, "26.2.3");
}

// Nothing is injected here: this lavapipe does crash on cooperative matrices at that width.
TEST_F(Ci, ARealFaultOfOneSetUpIsDeniedThereAlone) {
  Sandbox far;
  ServerProcess server(far);
  sandbox.environment["VKVET_TOKEN"] = make_token(far);
  sandbox.environment["LP_NATIVE_VECTOR_WIDTH"] = "256";
  EXPECT_EQ(ci({"--to", server.url(), "--output", "good.json"}).exit_code, 0);
  sandbox.environment["LP_NATIVE_VECTOR_WIDTH"] = "512";
  const Finished wide = ci({"--to", server.url(), "--baseline", "good.json"});
  if (wide.exit_code == 0 && read_runs_document(wide.json()).at(0).results.at(1).outcome == kPass) {
    GTEST_SKIP() << "lavapipe does not crash on this CPU";
  }
  EXPECT_EQ(wide.exit_code, 1);

  forget();
  ASSERT_EQ(sandbox.vkvet({"pull", server.url()}).exit_code, 0);
  EXPECT_EQ(verdict("coopmat"), "deny");
  EXPECT_EQ(sandbox.vkvet({"run", kProduct, "--json"}).json()["variant"], "portable");
  sandbox.environment["LP_NATIVE_VECTOR_WIDTH"] = "256";
  EXPECT_EQ(verdict("coopmat"), "allow");
}

TEST_F(Ci, ASmallUploadInBetweenHidesNoBaselineOnTheServer) {
  Sandbox far;
  ServerProcess server(far);
  sandbox.environment["VKVET_TOKEN"] = make_token(far);
  break_coopmat();
  const Words to_server{"--to", server.url(), "--baseline", "server"};
  EXPECT_EQ(ci(to_server).exit_code, 1);
  forget();
  EXPECT_EQ(ci(to_server).exit_code, 1) << "nor is a retry on another runner a cure";
  EXPECT_EQ(ci(to_server + Words{"--accept"}).exit_code, 0);
  forget();
  EXPECT_EQ(sandbox.vkvet(Words{"ci", "--case", "canary"} + to_server).exit_code, 0);
  EXPECT_EQ(ci(to_server).exit_code, 0);
}

TEST_F(Ci, ARunnerWithoutAHistoryDoesNotRepeatAResetThatTheServerKnows) {
  Sandbox far;
  ServerProcess server(far);
  sandbox.environment["VKVET_TOKEN"] = make_token(far);
  inject({{"at", "vkCmdDispatch"}, {"capability", kSpirvCoopmat}, {"do", "lose"}});
  const Words to_server{"--to", server.url(), "--baseline", "server"};
  const auto coopmat_on_a_fresh_runner = [&](const Words& options, int exit_code) {
    forget();
    const Finished finished = ci(to_server + options);
    EXPECT_EQ(finished.exit_code, exit_code) << finished.err;
    const std::vector<Result> results = read_runs_document(finished.json()).at(0).results;
    const auto coopmat = std::ranges::find(results, "coopmat", &Result::variant);
    return coopmat != results.end() ? *coopmat : Result();
  };
  EXPECT_EQ(coopmat_on_a_fresh_runner({}, 1).outcome, Outcome::kDeviceLost);
  EXPECT_EQ(coopmat_on_a_fresh_runner({}, 1).skip, SkipReason::kResetRisk);
  simulate(Json::object());
  EXPECT_EQ(coopmat_on_a_fresh_runner({"--risky"}, 0).outcome, Outcome::kPass);
}

TEST_F(Ci, KeepsTheRunWhileTheServerIsAwayAndSendsItLater) {
  Sandbox far;
  sandbox.environment["VKVET_TOKEN"] = make_token(far);
  ServerProcess first(far);
  const std::string url = first.url();
  first.stop(SIGTERM);
  const Finished away = ci({"--to", url, "--baseline", "server"});
  EXPECT_EQ(away.exit_code, 0);
  EXPECT_EQ(away.json()["upload"]["kept"].size(), 1);

  ServerProcess again(far, {"--port", url.substr(url.rfind(':') + 1)});
  EXPECT_EQ(ci({"--to", again.url()}).json()["upload"]["stored"].size(), 2);
}

// The lines of a template's script: from "set -f" to the first that is indented less.
std::string script_in(const std::string& file) {
  const std::string text = text_of(VKVET_SOURCE "/runners/" + file);
  const std::size_t start = text.rfind('\n', text.find("set -f")) + 1;
  const std::string indent = text.substr(start, text.find("set -f") - start);
  std::vector<std::string_view> lines = split(std::string_view(text).substr(start), '\n');
  lines.erase(std::ranges::find_if(lines, [&](auto line) { return !line.starts_with(indent); }), lines.end());
  return join(lines, "\n");
}

TEST_F(Ci, TheTemplatesCommandsGateAndLeaveTheirReports) {
  Sandbox far;
  ServerProcess server(far);
  sandbox.environment.insert({{"VKVET", install_folder() / "bin/vkvet"},
                              {"DRIVER", "lavapipe"},
                              {"SUITE", "quick"},
                              {"SERVER", server.url()},
                              {"VKVET_TOKEN", make_token(far)},
                              {"ARGUMENTS", join(kProducts, " ")}});
  for (const char* kind : {"fails", "flakes", "skips"}) {
    sandbox.write(concat("my lists-", kind, ".txt"),
                  kind == std::string_view("fails") ? kProduct + "@coopmat,Crash\n" : "");
  }
  EXPECT_THAT(text_of(VKVET_SOURCE "/runners/gitlab.yml"), Not(HasSubstr("variables:")))
      << "a job's variables would win over those of the file that includes it";
  for (const char* file : {"action.yml", "gitlab.yml"}) {
    for (const auto& [lists, exit_code] : {std::pair{"", 0}, {"my lists", 1}}) {
      std::filesystem::remove_all(sandbox.path("vkvet-reports"));
      sandbox.environment["LISTS"] = lists;
      const Finished finished = sandbox.run({"bash", "-e", "-c", script_in(file)});
      EXPECT_EQ(finished.exit_code, exit_code) << file << finished.err;
      for (const char* report : {"junit.xml", "summary.md", "report.html", "runs.json"}) {
        EXPECT_THAT(text_of(sandbox.path("vkvet-reports") / report), HasSubstr("llvmpipe"));
      }
    }
  }
}

}  // namespace
}  // namespace vkvet
