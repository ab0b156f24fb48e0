// The parts of a probe that need no driver.

#include <csignal>
#include <fstream>

#include "probe/supervision/care.hpp"
#include "probe/supervision/journal.hpp"
#include "probe/supervision/schedule.hpp"
#include "tests/probe/probe_test.hpp"
#include "workflows/repro/excerpt.hpp"

namespace vkvet {
namespace {

using testing::ElementsAre;
using testing::EndsWith;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Optional;
using testing::StartsWith;

Completed shell(const std::string& script, double seconds = 60) {
  return run_to_end({{"sh", "-c", script}, {{"GIVEN", "value"}, {"HOME", std::nullopt}}}, Seconds(seconds));
}

TEST(Process, TellsAnExitFromASignalAndKeepsTheStreamsApart) {
  const Completed exited = shell(R"(printf "$GIVEN-$HOME"; echo why >&2; exit 139)");
  EXPECT_EQ(exited.output, "value-\n");
  EXPECT_EQ(exited.log, "why\n");
  EXPECT_EQ(exited.ending.describe(), "exited with code 139");
  EXPECT_EQ(shell("kill -SEGV $$").ending.signal, SIGSEGV);
  EXPECT_THROW(Process({{"/no/such/program"}}), std::system_error);
}

TEST(Process, EndsAFloodAtTheDeadlineAndKeepsBothEndsOfALog) {
  EXPECT_TRUE(shell("yes >&2", 0.3).ending.timed_out);
  EXPECT_TRUE(shell("yes", 0.3).ending.timed_out);
  const std::string log = shell("{ echo first; head -c 1000000 /dev/zero; echo last; } >&2").log;
  EXPECT_THAT(log, testing::AllOf(StartsWith("first"), HasSubstr("left out"), EndsWith("last\n")));
  EXPECT_LT(log.size(), Process::kMostLogBytes + 100);
}

TEST(Process, LeavesNoGrandchildAndDoesNotWaitForOne) {
  const Completed completed = shell("sleep 600 & echo $!");
  EXPECT_TRUE(completed.ending.clean());
  EXPECT_TRUE(is_gone(std::stoull(completed.output)));
}

Result on(const std::string& case_id, const std::string& variant, Words features, Outcome outcome = Outcome::kSkipped) {
  return {.case_id = case_id, .variant = variant, .family = "k", .features = std::move(features), .outcome = outcome};
}

TEST(Care, AfterALossAvoidsOnlyWhatSetTheLostVariantApart) {
  const std::vector so_far{on("k/1", "half", {"fp16"}, Outcome::kPass),
                           on("k/1", "matrix", {"coopmat", "fp16"}, Outcome::kDeviceLost)};
  EXPECT_THAT(risk_within_run(on("other/2", "x", {"coopmat"}), so_far), Optional(HasSubstr("k/1@matrix")));
  EXPECT_EQ(risk_within_run(on("k/2", "half", {"fp16"}), so_far), std::nullopt);
}

TEST(Care, AvoidsEachOfSeveralSuspectsUntilItsSmallKernelPasses) {
  std::vector so_far{on("k/1", "portable", {}, Outcome::kPass),
                     on("k/1", "matrix", {"coopmat", "fp16"}, Outcome::kDeviceLost)};
  EXPECT_NE(risk_within_run(on("k/2", "half", {"fp16"}), so_far), std::nullopt);
  Result small_kernel = on("fp16", "feature", {"fp16"}, Outcome::kPass);
  small_kernel.family = "fp16";
  small_kernel.decides = "fp16";
  so_far.push_back(small_kernel);
  EXPECT_EQ(risk_within_run(on("k/2", "half", {"fp16"}), so_far), std::nullopt);
  EXPECT_NE(risk_within_run(on("k/2", "bytes", {"coopmat", "int8"}), so_far), std::nullopt);
}

TEST(Care, AfterALossRunsNoSmallKernelOfASuspectsParts) {
  const std::vector so_far{on("k/1", "portable", {}, Outcome::kPass),
                           on("k/1", "matrix", {"coopmat", "coopmat_16x16x16"}, Outcome::kDeviceLost)};
  Result other_shape = on("matrices", "small", {"coopmat", "coopmat_16x8x16"});
  other_shape.decides = "coopmat_16x8x16";
  EXPECT_THAT(risk_within_run(other_shape, so_far), Optional(HasSubstr("k/1@matrix")));
}

TEST(Care, StopsADeviceThatKeepsGettingLost) {
  std::vector so_far(4, on("k/1", "a", {}, Outcome::kTimeout));
  EXPECT_THAT(risk_within_run(on("k/2", "b", {}), std::span(so_far).first(2)), Optional(HasSubstr("2 times")));
  so_far.insert(so_far.begin(), on("k/0", "a", {}, Outcome::kPass));
  EXPECT_EQ(risk_within_run(on("k/2", "b", {}), so_far), std::nullopt);
  so_far.push_back(so_far.back());
  EXPECT_THAT(risk_within_run(on("k/2", "b", {}), so_far), Optional(HasSubstr("5 times")));
}

TEST(Care, AllowsTwoLossesAMinuteAcrossProbes) {
  const Sandbox sandbox;
  LossLimit(sandbox.path("")).note_loss();
  EXPECT_EQ(LossLimit(sandbox.path("")).wait_needed(), Seconds(0));
  LossLimit(sandbox.path("")).note_loss();
  EXPECT_GT(LossLimit(sandbox.path("")).wait_needed(), Seconds(30));
  sandbox.write("losses", "1000 1001\n");
  EXPECT_EQ(LossLimit(sandbox.path("")).wait_needed(), Seconds(0));
}

// Each is a case of its own that passed, with its time and what it cost in seconds.
JournalEntry passes(const std::vector<std::pair<double, double>>& times_and_costs) {
  JournalEntry entry;
  for (const auto& [time, cost] : times_and_costs) {
    Result result = on(std::to_string(entry.run.results.size()), "v", {}, Outcome::kPass);
    result.rounds_us = {time};
    result.tuning = {{"tile", 8}};
    entry.seconds[result.id()] = cost;
    entry.run.results.push_back(result);
  }
  return entry;
}

std::set<std::string> cases_of(const JournalEntry& entry) {
  std::set<std::string> cases;
  std::ranges::transform(entry.run.results, std::inserter(cases, cases.end()), &Result::case_id);
  return cases;
}

TEST(Schedule, GivesRoundsToTheCheapestCasesThatFit) {
  const JournalEntry entry = passes({{1, 0.9}, {1, 0.1}, {1, 0.3}, {1, 5}});
  const SuiteBudget budget{.round_cost_s = 1};
  const std::set<std::string> all = cases_of(entry);
  EXPECT_THAT(plan_rounds(entry, all, budget, 1, {}).results, ElementsAre(1, 2));
  EXPECT_EQ(plan_rounds(entry, all, budget, 1, {}).rounds, 3);
  EXPECT_EQ(plan_rounds(entry, all, budget, 100, {}).rounds, 5);
  EXPECT_THAT(plan_rounds(entry, all, budget, 0, 4).results, ElementsAre(0, 1, 2, 3));
  EXPECT_THAT(plan_rounds(entry, {entry.run.results[2].case_id}, budget, 100, {}).results, ElementsAre(2));
}

TEST(Schedule, TunesTheSlowestCasesWithinTheBudget) {
  const JournalEntry entry = passes({{10, 0.2}, {900, 0.2}, {500, 0.2}, {9000, 3}});
  const TuningPlan plan = plan_tuning(entry, 2);
  EXPECT_THAT(plan.results, ElementsAre(1, 2));
  EXPECT_DOUBLE_EQ(plan.seconds_each, 0.8);
  EXPECT_THAT(plan_tuning(entry, 0).results, IsEmpty());
}

TEST(Schedule, CalibrationGivesWayToSlowVerdicts) {
  const SuiteBudget budget{.calibration = {.ends_by_s = 50, .least_s = 10}};
  EXPECT_EQ(calibration_seconds(budget, 20, CalibrationGrid::Priority::kCommon), 30);
  EXPECT_EQ(calibration_seconds(budget, 300, CalibrationGrid::Priority::kCommon), 10);
  EXPECT_LE(calibration_seconds(budget, 300, CalibrationGrid::Priority::kRare), 0);
}

// As the first vkvet wrote it, on a machine that then went down in the middle of a line.
constexpr std::string_view kJournalOfVersion1 =
    R"({"version":1,"request":{"suite":"quick","seed":7},"entries":[{"uuid":"u","run":{"id":"","started":"2027-01-01T00:00:00Z",)"
    R"("device":{"name":"GPU","driver":{}},"results":[{"case":"a","variant":"v","features":[],"outcome":"skipped"},)"
    R"({"case":"b","variant":"v","features":[],"outcome":"skipped"}]}}]}
{"entry":0,"started":"a@v","boot":"old"}
{"entry":0,"result":{"case":"a","variant":"v","features":[],"outcome":"pass"},"seconds":0.5}
{"entry":0,"started":"b@v","boot":"old"}
{"entry":0,"result":{"case":"b","var)";

TEST(Journal, SurvivesATornLineAndKnowsARestart) {
  const Sandbox sandbox;
  sandbox.write("home/journals/1.jsonl", kJournalOfVersion1);
  std::vector<Journal> journals = Journal::abandoned(sandbox.home());
  ASSERT_EQ(journals.size(), 1);
  const JournalEntry& entry = journals[0].entries().at(0);
  EXPECT_EQ(journals[0].request().seed, 7);
  EXPECT_TRUE(entry.went_down());
  EXPECT_THAT(entry.interruption(), StartsWith("b@v was in flight"));
  EXPECT_THAT(outcomes(*entry.run_so_far()), ElementsAre("pass", "timeout"));
  EXPECT_THAT(Journal::abandoned(sandbox.home()), IsEmpty()) << "it has an owner again";

  journals[0].note_stop(0);
  EXPECT_THAT(outcomes(*entry.run_so_far()), ElementsAre("pass", "skipped"));

  journals[0].record(0, on("b", "v", {}, Outcome::kWrong), 1);
  journals.clear();
  EXPECT_THAT(outcomes(Journal::abandoned(sandbox.home()).at(0).entries().at(0).run), ElementsAre("pass", "wrong"));
}

TEST(Journal, LeavesANewerOneUntouched) {
  const Sandbox sandbox;
  const std::string file = sandbox.write("home/journals/1.jsonl", R"({"version":2})");
  EXPECT_THAT(Journal::abandoned(sandbox.home()), IsEmpty());
  EXPECT_EQ(text_of(file), R"({"version":2})");
}

TEST(Repro, DropsFoldersAndThisMachinesNames) {
  const std::string user(trimmed(shell("id -un").output));
  const std::string host(trimmed(shell("uname -n").output));
  EXPECT_EQ(anonymized("assert at /home/ada/mesa/nir.c:12 in add/type=f32"), "assert at .../nir.c:12 in add/type=f32");
  EXPECT_EQ(anonymized(formatted("{0}@{1}: {0}x", user, host)), formatted("USER@HOST: {}x", user));
}

}  // namespace
}  // namespace vkvet
