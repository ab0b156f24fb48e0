// Whatever a driver does, every planned case gets its one true outcome. All faults here are injected.

#include <csignal>
#include <random>

#include "db/runs/runs.hpp"
#include "tests/probe/probe_test.hpp"

namespace vkvet {
namespace {

using testing::AllOf;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

const Json kDiscrete{{"identity", {{"name", "A discrete GPU (simulated)"}, {"type", 2}}}};

class Supervision : public ProbeTest {
 protected:
  // How often a healthy probe of these cases makes the call.
  std::uint64_t count_calls(const char* function, const Words& options) {
    inject({{"at", function}});
    probe(options);
    return read_fault_log(log()).size();
  }

  // Starts a probe, and signals it once `ready`, a shell command, succeeds.
  Finished signal_when(const std::string& ready, const char* signal, const Words& options) const {
    const std::string script =
        formatted(R"("$@" 2>err & until {} || ! kill -0 $!; do sleep 0.05; done; kill -{} $!; wait $!)", ready, signal);
    return sandbox.run(Words{"sh", "-c", script, "sh", install_folder() / "bin/vkvet", "probe", "--rounds", "1"} +
                       options);
  }

  // Signals a probe of three cases while the second, a product, hangs.
  Finished signal_in_second_case(const char* signal) {
    inject({{"at", "vkCmdDispatch"}, {"capability", kSpirvCoopmat}, {"nth", 1}, {"do", "hang"}});
    return signal_when("[ -s faults.log ]", signal, cases({kAdd, kProduct + "@coopmat", kDiv}));
  }

  std::vector<RunSummary> stored() const {
    History history(sandbox.home());
    return list_runs(history.read(), {});
  }
};

TEST_F(Supervision, ALossAtAnyCallIsNamedAndLaterCasesRun) {
  for (const char* function :
       {"vkQueueSubmit", "vkWaitForFences", "vkGetQueryPoolResults", "vkCreateComputePipelines"}) {
    // Timing makes a varying number of further calls.
    const std::uint64_t calls = std::min(count_calls(function, cases({kAdd})), trials(2));
    for (std::uint64_t nth = 1; nth <= calls; ++nth) {
      forget();
      inject({{"at", function}, {"nth", nth}, {"do", "lose"}});
      const vkvet::Run run = probe(cases({kAdd, kMul}));
      ASSERT_THAT(outcomes(run), testing::UnorderedElementsAre("device_lost", "pass")) << function << " " << nth;
      EXPECT_EQ(run.results[0].attempts, 1) << "a loss is repeated only under --risky";
    }
  }
}

TEST_F(Supervision, ASilentLossIsNeitherAPassNorAWrongResult) {
  for (std::uint64_t trial = 0; trial < trials(4); ++trial) {
    forget();
    inject({{"at", "vkQueueSubmit"}, {"nth", 1 + trial % 8}, {"do", "lose_silently"}});
    EXPECT_THAT(outcomes(probe(cases({kAdd}))), ElementsAre("device_lost")) << trial;
  }
}

TEST_F(Supervision, ADriverThatExecutesNoDispatchPassesNothing) {
  inject({{"at", "vkCmdDispatch"}, {"do", "drop"}});
  EXPECT_THAT(outcomes(probe(cases({kAdd, kMul}))), Each("device_lost"));
}

TEST_F(Supervision, AWorkerThatDiesCostsOneResult) {
  for (const auto& [death, words] :
       {std::pair{"segfault", "signal 11"}, {"abort", "simulated assertion"}, {"exit", "exited with code 0"}}) {
    inject({{"at", "vkCmdDispatch"}, {"nth", 1}, {"do", death}});
    const vkvet::Run run = probe(cases({kAdd, kMul}));
    ASSERT_THAT(outcomes(run), ElementsAre("crash", "pass"));
    EXPECT_THAT(run.results[0].detail, HasSubstr(words));
    EXPECT_EQ(std::pair(run.results[0].failures, run.results[0].attempts), std::pair(1U, 5U));
    EXPECT_EQ(run.results[0].median_us(), std::nullopt);
  }
}

TEST_F(Supervision, ACrashOrHangAfterReportingBlamesNoCase) {
  for (const char* death : {"segfault", "hang"}) {
    inject({{"at", "vkDestroyDevice"}, {"do", death}});
    const vkvet::Run run = probe(cases({kAdd}) + Words{"--run-timeout", "4"});
    EXPECT_THAT(outcomes(run), ElementsAre("pass"));
    EXPECT_THAT(run.notes.at("teardown"), HasSubstr(kAdd));
  }
}

TEST_F(Supervision, ACompilersRefusalIsACompileError) {
  inject({{"at", "vkCreateComputePipelines"}, {"do", "error"}});
  EXPECT_THAT(outcomes(probe(cases({kAdd}))), ElementsAre("compile_error"));
}

TEST_F(Supervision, CompilingHasItsOwnDeadline) {
  inject({{"at", "vkCreateComputePipelines"}, {"nth", 1}, {"do", "flood"}});
  const vkvet::Run run = probe(cases({kAdd, kMul}) + Words{"--compile-timeout", "4", "--run-timeout", "3000"});
  ASSERT_THAT(outcomes(run), ElementsAre("timeout", "pass"));
  EXPECT_THAT(run.results[0].detail, HasSubstr("while compiling"));
  EXPECT_THAT(run.results[0].log.size(), AllOf(testing::Gt(1000), testing::Lt(10'000)));
}

TEST_F(Supervision, AHungWaitTimesOutAndLeavesNoProcess) {
  inject({{"at", "vkWaitForFences"}, {"nth", 1}, {"do", "leave_child"}});
  const vkvet::Run run = probe(cases({kAdd, kMul}) + Words{"--compile-timeout", "3000", "--run-timeout", "4"});
  ASSERT_THAT(outcomes(run), ElementsAre("timeout", "pass"));
  EXPECT_THAT(run.results[0].detail, HasSubstr("while running"));
  EXPECT_THAT(read_fault_log(log()), Each(testing::Truly(is_gone)));
}

TEST_F(Supervision, RunningOutOfMemoryAnywhereBlamesNothing) {
  const Words product = cases({kProduct + "@coopmat", kAdd});
  for (const char* function : {"vkAllocateMemory", "vkCreateBuffer", "vkBindBufferMemory", "vkMapMemory",
                               "vkCreateCommandPool", "vkAllocateCommandBuffers", "vkCreateFence", "vkCreateQueryPool",
                               "vkCreateDescriptorPool", "vkAllocateDescriptorSets", "vkCreateShaderModule"}) {
    const std::uint64_t calls = trials(1) == 1 ? 1 : std::min(count_calls(function, product), trials(1));
    for (std::uint64_t nth = 1; nth <= calls; ++nth) {
      inject({{"at", function}, {"nth", nth}, {"do", "out_of_memory"}});
      const vkvet::Run run = probe(product);
      // How many of some objects the worker needs depends on its threads.
      const char* expected = nth == 1 || read_fault_log(log()).size() >= nth ? "out_of_memory" : "pass";
      EXPECT_THAT(outcomes(run), testing::UnorderedElementsAre(expected, "pass")) << function << " " << nth;
      EXPECT_FALSE(run.notes.contains("teardown"));
    }
  }
  EXPECT_THAT(policy().at("failures"), testing::IsEmpty());
  EXPECT_NE(verdict("coopmat"), "deny");
}

TEST_F(Supervision, WhatLostTheDeviceRunsAgainOnlyIfRisky) {
  inject({{"at", "vkCmdDispatch"}, {"do", "lose"}});
  probe(cases({kAdd}));
  const Result spared = probe(cases({kAdd})).results.at(0);
  EXPECT_EQ(spared.outcome, Outcome::kSkipped);
  EXPECT_THAT(spared.detail, HasSubstr("--risky"));
  EXPECT_EQ(probe(cases({kAdd}) + Words{"--risky"}).results.at(0).failures, 5);
}

TEST_F(Supervision, AGpuIsLeftAloneAfterTwoLossesInAMinute) {
  inject({{"at", "vkQueueSubmit"}, {"do", "lose"}}, kDiscrete);
  signal_when("grep -q 'twice within a minute' err", "TERM", cases({kAdd}) + Words{"--risky"});
  const auto workers = read_fault_log(log());
  EXPECT_EQ(std::set(workers.begin(), workers.end()).size(), 2);
}

TEST_F(Supervision, ADeviceThatDoesNotComeBackEndsTheRunWithoutBlame) {
  simulate({{"faults",
             {{{"at", "vkQueueSubmit"}, {"do", "lose"}},
              {{"at", "vkCreateDevice"}, {"log", log()}, {"from", 2}, {"do", "lose"}}}}});
  const Finished finished = sandbox.vkvet(Words{"probe", "--json"} + cases({kAdd, kMul}));
  const vkvet::Run run = read_runs_document(finished.json()).at(0);
  ASSERT_THAT(outcomes(run), ElementsAre("device_lost", "skipped"));
  EXPECT_THAT(run.results[1].detail, HasSubstr("did not come back"));
  EXPECT_EQ(finished.exit_code, 3);
}

TEST_F(Supervision, ADeviceThatWillNotOpenIsNoRun) {
  inject({{"at", "vkCreateDevice"}, {"do", "lose"}});
  const Finished finished = sandbox.vkvet(Words{"probe"} + cases({kAdd}));
  EXPECT_EQ(finished.exit_code, 3);
  EXPECT_THAT(finished.err, AllOf(HasSubstr("cannot open"), HasSubstr("DeviceLost")));
  EXPECT_THAT(stored(), testing::IsEmpty());
}

TEST_F(Supervision, SubmissionsStayShortOnASlowDevice) {
  const std::string submissions = sandbox.path("submissions.log");
  inject({{"at", "vkCmdDispatch"}, {"do", "take"}, {"us_per_group", 400}}, {{"submissions_log", submissions}});
  const vkvet::Run run = probe(cases({"add/type=f32/a=1024x1024/b=1024x1@portable"}));
  ASSERT_THAT(outcomes(run), ElementsAre("pass"));
  EXPECT_GT(run.results[0].median_us(), 300'000) << "or the case would fit in one submission";
  EXPECT_THAT(read_fault_log(submissions), Each(testing::Le(250'000)));
}

TEST_F(Supervision, AFaultOnOneRunInTenIsNeverSafeAgain) {
  inject({{"at", "vkCreateComputePipelines"}, {"capability", kSpirvCoopmat}, {"every", 10}, {"do", "drop"}});
  const Words both = cases({kProduct + "@portable", kProduct + "@coopmat"});
  probe(both + Words{"--rounds", "7"});
  EXPECT_THAT(verdict("coopmat"), testing::AnyOf("allow", "slow"));
  const Finished seen = sandbox.vkvet(Words{"probe", "--rounds", "3"} + both);
  EXPECT_THAT(seen.out, HasSubstr("wrong (1 of 5)"));
  EXPECT_EQ(probe(both).results.at(1).outcome, Outcome::kWrong) << "it is retested until it shows again";
  simulate(Json::object());
  EXPECT_THAT(outcomes(probe(both)), Each("pass"));
  EXPECT_EQ(verdict("coopmat"), "deny");
  EXPECT_EQ(verdict("fp16"), "allow") << "its own kernel cleared it";
}

TEST_F(Supervision, AFaultInIntegerDotProductsDeniesThatFeatureAndNoOther) {
  inject({{"at", "vkCreateComputePipelines"}, {"capability", kSpirvDotProduct}, {"do", "drop"}});
  const std::string product = "matmul/a=q4_0/b=f32/m=35/n=2/k=288";
  Words failed;
  for (const Result& result : probe(cases({product})).results) {
    if (result.case_id == product && is_failure(result.outcome)) {
      failed.push_back(result.variant);
    }
  }
  EXPECT_THAT(failed, testing::UnorderedElementsAre("int_dot", "matvec_int_dot"));
  const Json features = policy().at("features");
  for (const auto& [name, feature] : features.items()) {
    EXPECT_EQ(feature.at("verdict") == "deny", name == "int_dot") << name << feature;
  }
  EXPECT_THAT(features.at("int8").at("verdict").get<std::string>(), testing::AnyOf("allow", "slow"));
}

TEST_F(Supervision, BadTimestampsGiveNoBadTimes) {
  for (const char* kind : {"wrap", "zero", "backwards", "absent"}) {
    simulate({{"timestamps", kind}});
    const Result result = probe(cases({kAdd})).results.at(0);
    ASSERT_EQ(result.outcome, Outcome::kPass) << kind;
    EXPECT_THAT(result.samples_us, AllOf(Not(testing::IsEmpty()), Each(AllOf(testing::Gt(0), testing::Lt(30e6)))))
        << kind;
  }
}

TEST_F(Supervision, CtrlCKeepsWhatWasMeasuredAndResumeFinishesIt) {
  EXPECT_EQ(signal_in_second_case("INT").exit_code, 128 + SIGINT);
  EXPECT_TRUE(is_gone(read_fault_log(log()).at(0)));
  ASSERT_EQ(stored().size(), 1);
  EXPECT_EQ(stored()[0].passed, 1);

  const Finished resumed = sandbox.vkvet({"probe", "--resume", "--json"});
  EXPECT_THAT(outcomes(read_runs_document(resumed.json()).at(0)), ElementsAre("pass", "pass", "pass"));
  ASSERT_EQ(stored().size(), 1) << "the whole run replaces the partial one";
  EXPECT_EQ(stored()[0].passed, 3);
  EXPECT_EQ(sandbox.vkvet({"probe", "--resume"}).exit_code, 2);
}

TEST_F(Supervision, AfterAKillTheNextProbeNamesTheCaseAndKeepsTheRest) {
  signal_in_second_case("KILL");
  EXPECT_TRUE(is_gone(read_fault_log(log()).at(0)));
  EXPECT_THAT(sandbox.vkvet(Words{"probe", "--rounds", "1"} + cases({kMul})).err,
              HasSubstr(kProduct + "@coopmat was in flight"));
  EXPECT_EQ(stored().size(), 2);
}

TEST_F(Supervision, AProbeThatIsKilledAfterItsFirstAnswersCountsOnce) {
  const std::string early = probe(cases({kAdd})).id;
  signal_in_second_case("KILL");
  const std::string step = dump_json({{"entry", 0}, {"notes", {{"continues", early}}}});
  ASSERT_EQ(sandbox.run({"sh", "-c", R"(printf '\n%s' "$0" | tee -a home/journals/*)", step}).exit_code, 0);
  probe(cases({kMul}));
  EXPECT_THAT(stored(), AllOf(testing::SizeIs(2), Each(testing::Field(&RunSummary::id, testing::Ne(early)))));
}

TEST_F(Supervision, AJournalFromAClockThatWasAheadBlocksNothingAndIsKept) {
  for (const Words& next : {Words{"--resume"}, cases({kMul})}) {
    forget();
    signal_in_second_case("KILL");
    ASSERT_EQ(sandbox.run({"sh", "-c", R"(sed -i 's/"started":"20../"started":"2199/' home/journals/*)"}).exit_code, 0);
    EXPECT_EQ(sandbox.vkvet(Words{"probe", "--rounds", "1"} + next).exit_code, 0);
    EXPECT_EQ(stored().size(), next.size() == 1 ? 1 : 2);
  }
}

TEST_F(Supervision, AfterARebootResumeSparesTheCaseThatWasInFlight) {
  signal_in_second_case("KILL");
  ASSERT_EQ(sandbox.run({"sh", "-c", R"(sed -i 's/"boot":"/&before-/' home/journals/*.jsonl)"}).exit_code, 0);
  const Finished resumed = sandbox.vkvet({"probe", "--resume", "--json"});
  EXPECT_THAT(resumed.err, HasSubstr(kProduct + "@coopmat was in flight"));
  const vkvet::Run run = read_runs_document(resumed.json()).at(0);
  ASSERT_THAT(outcomes(run), ElementsAre("pass", "timeout", "pass"));
  EXPECT_THAT(run.results[1].detail, HasSubstr("went down"));
}

TEST_F(Supervision, NoLaterProbeRunsWhatTookTheMachineDownEvenWithoutItsPolicyFile) {
  signal_in_second_case("KILL");
  ASSERT_EQ(sandbox.run({"sh", "-c", R"(sed -i 's/"boot":"/&before-/' home/journals/*.jsonl)"}).exit_code, 0);
  probe(cases({kAdd}));
  std::filesystem::remove(sandbox.home() / "policy.db");
  sandbox.environment["VKVET_POLICY"] = install_folder() / "share/vkvet/policy.db";
  EXPECT_THAT(probe(cases({kProduct + "@coopmat", kAdd})).results,
              testing::Contains(testing::Field(&Result::detail, AllOf(HasSubstr("went down"), HasSubstr("--risky")))));
}

TEST_F(Supervision, AProbeIsRefusedUnderThePolicyLayer) {
  sandbox.environment["VK_LOADER_LAYERS_ENABLE"] = "*vkvet*";
  const Finished refused = sandbox.vkvet(Words{"probe"} + cases({kAdd}));
  EXPECT_EQ(refused.exit_code, 2);
  EXPECT_THAT(refused.err, HasSubstr("would hide"));
}

TEST_F(Supervision, AKillAtAnyMomentLeavesOneWholeRunOrNone) {
  const Words options = Words{"probe", "--rounds", "2"} + cases({kAdd, kMul});
  const auto start = Clock::now();
  sandbox.vkvet(options);
  std::uniform_real_distribution moment(0.001, seconds_since(start));
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): the test must repeat.
  for (std::uint64_t trial = 0; trial < trials(6); ++trial) {
    forget();
    sandbox.run(
        Words{"timeout", "--foreground", "-s", "KILL", std::to_string(moment(random)), install_folder() / "bin/vkvet"} +
        options);
    const Finished resumed = sandbox.vkvet({"probe", "--resume"});
    ASSERT_TRUE(resumed.exit_code == 0 || resumed.err.find("no interrupted probe") != std::string::npos) << resumed.err;
    const auto runs = stored();
    ASSERT_THAT(runs.size(), AllOf(testing::Le(1), testing::Ge(resumed.exit_code == 0 ? 1 : 0)));
    EXPECT_THAT(runs, Each(testing::Field(&RunSummary::passed, 2)));
    History history(sandbox.home());
    EXPECT_EQ(history.read()->integer("SELECT integrity_check = 'ok' FROM pragma_integrity_check"), 1);
  }
}

TEST_F(Supervision, ASecondProbeOfAGpuWaitsItsTurn) {
  inject({{"at", "vkCmdDispatch"}, {"nth", 1}, {"do", "hang"}});
  const std::string script = R"("$@" >/dev/null 2>&1 & first=$!
    until [ -s faults.log ]; do sleep 0.05; done
    VKVET_HOME=other "$@" 2>err & until grep -q Waiting err || ! kill -0 $!; do sleep 0.05; done
    wc -l <faults.log; kill $first; wait $!)";
  const Finished second = sandbox.run(
      Words{"sh", "-c", script, "sh", install_folder() / "bin/vkvet", "probe", "--rounds", "1"} + cases({kAdd}));
  EXPECT_THAT(second.out, AllOf(testing::StartsWith("1\n"), HasSubstr("1 pass")));
}

}  // namespace
}  // namespace vkvet
