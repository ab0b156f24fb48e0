#include <csignal>
#include <pugixml.hpp>
#include <thread>

#include "base/core/error.hpp"
#include "probe/gate/reports.hpp"
#include "server/client/client.hpp"
#include "tests/probe/probe_test.hpp"
#include "tests/support/server_process.hpp"

namespace vkvet {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;
using testing::ThrowsMessage;
using enum Outcome;

Result result(const std::string& name, Outcome outcome, std::uint32_t attempts = 1) {
  return {.case_id = name,
          .variant = "v",
          .outcome = outcome,
          .attempts = attempts,
          .failures = is_failure(outcome) ? 1U : 0U};
}

// How a result stands, and whether that fails the gate.
std::pair<Standing, bool> judged(const Result& before, const Result& now, GateRules rules = {}) {
  const Judgement judgement = judge_run({.results = {now}}, {.results = {before}}, {}, rules).judgements.at(0);
  return {judgement.standing, judgement.fails_gate};
}

TEST(Gate, FailsOnlyOnWhatIsNew) {
  EXPECT_EQ(judged(result("a", kPass), result("a", kWrong, 5)), std::pair(Standing::kNewFailure, true));
  EXPECT_EQ(judged(result("other", kWrong), result("a", kWrong)), std::pair(Standing::kNewFailure, true));
  EXPECT_EQ(judged(result("a", kWrong), result("a", kWrong)), std::pair(Standing::kKnownFailure, false));
  EXPECT_EQ(judged(result("a", kWrong), result("a", kDeviceLost)), std::pair(Standing::kChangedFailure, true));
  EXPECT_EQ(judged(result("a", kCrash), result("a", kPass)), std::pair(Standing::kUnexpectedPass, true));
  EXPECT_EQ(judged(result("a", kPass), result("a", kUnsupported)), std::pair(Standing::kLostSupport, true));
  EXPECT_EQ(judged(result("a", kWrong, 5), result("a", kPass)), std::pair(Standing::kPass, false));
  EXPECT_EQ(judged(result("a", kWrong, 5), result("a", kCrash)), std::pair(Standing::kKnownFlake, false));
  EXPECT_EQ(judged(result("a", kPass), result("a", kOutOfMemory)), std::pair(Standing::kNotRun, false));
}

TEST(Gate, IsIncompleteWhereAPassNowRunsOutOfMemoryOrOfTime) {
  const auto verdict = [](const Result& now, GateRules rules) {
    return std::string(
        judge_run({.results = {now, result("b", kPass)}}, {.results = {result("a", kPass)}}, {}, rules).verdict());
  };
  Result slow = result("a", kSkipped);
  slow.detail = kTooSlow;
  EXPECT_EQ(verdict(result("a", kOutOfMemory), {}), "incomplete");
  EXPECT_EQ(verdict(slow, {.timing = true}), "incomplete");
  EXPECT_EQ(verdict(slow, {}), "passed");
}

TEST(Gate, HoldsAChangedShaderToItsOldResults) {
  Result changed = result("a", kWrong);
  changed.shader_hash = "new";
  EXPECT_TRUE(judged(result("a", kPass), changed).second);
}

TEST(Gate, GatesTimesOnlyOnRequest) {
  Result fast = result("a", kPass);
  Result slow = fast;
  fast.rounds_us = {1, 1, 1};
  slow.rounds_us = {2, 2, 2};
  EXPECT_EQ(judged(fast, slow), std::pair(Standing::kSlower, false));
  EXPECT_EQ(judged(fast, slow, {.timing = true}), std::pair(Standing::kSlower, true));
}

TEST(Gate, NeverPassesARunThatShowsNothing) {
  EXPECT_EQ(judge_run({.results = {result("a", kSkipped), result("b", kUnsupported)}}, {}, {}, {}).verdict(),
            "incomplete");
  EXPECT_EQ(GateReport().verdict(), "incomplete");
}

TEST(Gate, ASmallProbeInBetweenHidesNoBaseline) {
  const std::vector<vkvet::Run> newest_first{{.results = {result("a", kPass), result("b", kSkipped)}},
                                             {.results = {result("a", kWrong), result("b", kCrash)}}};
  EXPECT_THAT(baseline_from(newest_first).results, ElementsAre(result("a", kPass), result("b", kCrash)));
}

TEST(Gate, ARunBeyondTheLimitsIsNoBaselineForOneWithinThem) {
  const std::vector<vkvet::Run> runs{{.notes = {{"beyond_limits", ""}}, .results = {result("a", kPass)}}};
  EXPECT_THAT(baseline_from(runs).results, testing::IsEmpty());
  EXPECT_THAT(baseline_from(runs, true).results, ElementsAre(result("a", kPass)));
}

TEST(Lists, AreUpdatedWithoutLosingCommentsOrOtherTests) {
  const Sandbox sandbox;
  const Lists lists(
      {sandbox.write("fails", "\xef\xbb\xbf# bug 12\r\nhealed@v,Fail\r\ndEQP-VK.x,Crash\r\nstays@v,Fail,0.3"),
       sandbox.write("flakes", "# known\n^old.*\n"), sandbox.write("skips", "(.*)*huge\n")});
  const vkvet::Run run{.results = {result("healed", kPass), result("stays", kWrong), result("new", kDeviceLost),
                                   result("a+b", kWrong, 5), result("older", kCrash)}};
  EXPECT_TRUE(lists.is_skip("a/huge/one@v"));
  EXPECT_FALSE(lists.is_skip(std::string(100, 'a')));
  EXPECT_EQ(judge_run(run, {}, lists, {}).failures(), 3);

  const auto texts = lists.updated_for(run);
  EXPECT_EQ(texts.at("fails"), "# bug 12\ndEQP-VK.x,Crash\nstays@v,Fail,0.3\nnew@v,Crash\n");
  EXPECT_EQ(texts.at("flakes"), "# known\n^old.*\n^a\\+b@v$\n");
  const Lists updated({sandbox.write("fails", texts.at("fails")), sandbox.write("flakes", texts.at("flakes"))});
  EXPECT_EQ(judge_run(run, {}, updated, {}).verdict(), "passed");
}

TEST(Lists, NameTheLineThatIsBad) {
  const Sandbox sandbox;
  EXPECT_THAT([&] { return Lists({.fails = sandbox.write("f", "\na@v,Broken\n")}); },
              ThrowsMessage<InputError>(HasSubstr("f:2:")));
  EXPECT_THAT([&] { return Lists({.skips = sandbox.write("s", "(\n")}); },
              ThrowsMessage<InputError>(HasSubstr("s:1:")));
}

TEST(GateReports, MarkupInADeviceNameStaysText) {
  const std::string name = "<script>alert(1)</script> | [x](y) `z` ]]> & \"q\"";
  vkvet::Run run{.device = {.name = name}, .results = {result("a", kWrong), result("b", kPass), result("c", kSkipped)}};
  run.results[0].detail = name;
  run.results[0].log = name + "\x1b[31m\uFFFF";
  const GateReport report{{judge_run(run, {}, {}, {})}};
  EXPECT_THAT(html_report(report), AllOf(Not(HasSubstr("<script")), HasSubstr("&lt;script&gt;")));
  EXPECT_THAT(markdown_report(report), Not(testing::ContainsRegex("<script|\\[x\\]|`z`|> \\| ")));
  EXPECT_THAT(terminal_report(report) + junit_report(report), Not(testing::ContainsRegex("\x1b|&#27|\uFFFF")));

  pugi::xml_document junit;
  ASSERT_TRUE(junit.load_string(junit_report(report).c_str()));
  const pugi::xml_node suite = junit.child("testsuites").child("testsuite");
  EXPECT_THAT(suite.attribute("name").value(), testing::StartsWith(name));
  for (const auto& [count, expected] : {std::pair{"tests", 3}, {"failures", 1}, {"skipped", 1}, {"errors", 0}}) {
    EXPECT_EQ(suite.attribute(count).as_int(-1), expected) << count;
  }
}

class Ci : public ProbeTest {
 protected:
  static inline const Words kProducts = cases({kProduct + "@portable", kProduct + "@coopmat"}) + Words{"--rounds", "1"};

  Finished ci(const Words& options = {}) const { return sandbox.vkvet(Words{"ci", "--json"} + kProducts + options); }

  void break_coopmat() {
    inject({{"at", "vkCmdDispatch"}, {"capability", kSpirvCoopmat}, {"do", "drop"}},
           {{"identity", {{"version", 27 << 22}, {"info", "Mesa 27.0.0 (simulated)"}}}});
  }
};

TEST_F(Ci, FailsOnceForARegressionAndOnceForItsCure) {
  EXPECT_EQ(ci().exit_code, 0);
  break_coopmat();
  const Finished regressed = ci({"--write-lists", "lavapipe"});
  EXPECT_EQ(regressed.exit_code, 1);
  EXPECT_EQ(regressed.json()["gates"][0]["new_failures"][0]["id"], kProduct + "@coopmat");
  EXPECT_EQ(ci().exit_code, 0);
  EXPECT_EQ(ci({"--fails", "lavapipe-fails.txt"}).exit_code, 0);
  EXPECT_EQ(ci({"--baseline", "none", "--skips", sandbox.write("skips.txt", "@coopmat\n")}).exit_code, 0);
  simulate(Json::object());
  EXPECT_EQ(ci().json()["gates"][0]["counts"]["unexpected_passes"], 1);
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
    EXPECT_EQ(verdict("coopmat"), "unknown");
    ASSERT_EQ(sandbox.vkvet({"pull", url}).exit_code, 0);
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
  std::this_thread::sleep_for(std::chrono::seconds(1));  // Runs are ordered by the second in which they started.
  EXPECT_EQ(sandbox.vkvet(Words{"ci", "--case", "canary"} + to_server).exit_code, 0);
  EXPECT_EQ(ci(to_server).exit_code, 0);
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
