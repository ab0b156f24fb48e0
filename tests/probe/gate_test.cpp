// What the gate makes of a run, given its baseline and its lists, and how it reports that.

#include <pugixml.hpp>

#include "base/core/error.hpp"
#include "probe/gate/reports.hpp"
#include "tests/probe/probe_test.hpp"
#include "workflows/baselines/earlier_runs.hpp"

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
    return to_string(
        judge_run({.results = {now, result("b", kPass)}}, {.results = {result("a", kPass)}}, {}, rules).verdict());
  };
  Result slow = result("a", kSkipped);
  slow.skip = SkipReason::kTooSlow;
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
            GateVerdict::kIncomplete);
  EXPECT_EQ(GateReport().verdict(), GateVerdict::kIncomplete);
}

using Runs = std::vector<vkvet::Run>;

vkvet::Run accepted(std::vector<Result> results) {
  return {.notes = {{kAcceptedNote, ""}}, .results = std::move(results)};
}

// How the first result of the last run stands.
Standing standing_after(const Runs& runs) {
  const Baseline baseline = moving_baseline(std::span(runs).first(runs.size() - 1));
  return judge_run(runs.back(), baseline, {}, {}).judgements.at(0).standing;
}

vkvet::Run timed(std::vector<double> rounds_us) {
  Result pass = result("a", kPass);
  pass.samples_us = rounds_us;
  pass.rounds_us = std::move(rounds_us);
  return {.results = {pass}};
}

TEST(Baseline, ASmallProbeInBetweenHidesNothing) {
  const Runs runs{accepted({result("a", kWrong), result("b", kCrash)}),
                  {.results = {result("a", kPass), result("b", kSkipped)}}};
  EXPECT_THAT(moving_baseline(runs).results, ElementsAre(result("a", kPass), result("b", kCrash)));
}

TEST(Baseline, ARunBeyondTheLimitsIsNoneForOneWithinThem) {
  const Runs runs{{.notes = {{"beyond_limits", ""}}, .results = {result("a", kPass)}}};
  EXPECT_THAT(moving_baseline(runs).results, testing::IsEmpty());
  EXPECT_THAT(moving_baseline(runs, {.beyond_limits = true}).results, ElementsAre(result("a", kPass)));
}

TEST(Baseline, WhatGotWorseStaysUntilItIsAccepted) {
  const vkvet::Run good{.results = {result("a", kPass)}};
  const vkvet::Run wrong{.results = {result("a", kWrong)}};
  const vkvet::Run crash{.results = {result("a", kCrash)}};
  const vkvet::Run gone{.results = {result("a", kUnsupported)}};
  EXPECT_EQ(standing_after({wrong, wrong}), Standing::kNewFailure);
  EXPECT_EQ(standing_after({good, wrong, wrong}), Standing::kNewFailure);
  EXPECT_EQ(standing_after({good, wrong, good}), Standing::kPass);
  EXPECT_EQ(standing_after({good, accepted(wrong.results), wrong, wrong}), Standing::kKnownFailure);
  EXPECT_EQ(standing_after({accepted(wrong.results), crash, crash}), Standing::kChangedFailure);
  EXPECT_EQ(standing_after({accepted(wrong.results), good, wrong}), Standing::kNewFailure);
  EXPECT_EQ(standing_after({good, gone, gone}), Standing::kLostSupport);
  EXPECT_EQ(standing_after({good, accepted(gone.results), gone}), Standing::kNotRun);
}

TEST(Baseline, AResetIsNotFixedByBeingSkipped) {
  const vkvet::Run lost{.results = {result("a", kDeviceLost)}};
  vkvet::Run spared{.results = {result("a", kSkipped)}};
  spared.results[0].skip = SkipReason::kResetRisk;
  EXPECT_EQ(standing_after({lost, spared, spared}), Standing::kNewFailure);
  EXPECT_EQ(standing_after({lost, accepted(spared.results), spared}), Standing::kKnownFailure);
  spared.results[0].skip = SkipReason::kExcluded;
  EXPECT_EQ(standing_after({lost, spared}), Standing::kNotRun);
}

TEST(Baseline, ASlowdownOutlastsRetriesAndNoisyRuns) {
  const vkvet::Run fast = timed({1, 1, 1});
  const vkvet::Run slow = timed({2, 2, 2});
  const vkvet::Run noisy = timed({1, 2, 3});
  EXPECT_EQ(standing_after({fast, noisy}), Standing::kPass);
  EXPECT_EQ(standing_after({fast, noisy, timed({2}), slow}), Standing::kSlower);
  EXPECT_EQ(standing_after({fast, slow, slow, noisy}), Standing::kSlower);
  EXPECT_EQ(standing_after({fast, slow, fast, noisy}), Standing::kPass);
  EXPECT_EQ(standing_after({fast, slow, accepted(slow.results), slow}), Standing::kPass);
}

TEST(GateReports, SayFirstThatADeviceIsBroken) {
  GateReport report{{judge_run({.id = "f00d", .results = {result("a", kWrong)}}, {}, {}, {})}};
  report.gates[0].health = {.state = Health::State::kBroken, .reason = "the canary fails"};
  for (const auto render : {terminal_report, markdown_report, html_report, junit_report}) {
    const std::string text = render(report);
    EXPECT_LT(text.find("is broken: the canary fails"), std::min(text.find("f00d"), text.find("a@v"))) << text;
  }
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

  const auto texts = lists.updated_for(run.results);
  EXPECT_EQ(texts.at("fails"), "# bug 12\ndEQP-VK.x,Crash\nstays@v,Fail,0.3\nnew@v,Crash\n");
  EXPECT_EQ(texts.at("flakes"), "# known\n^old.*\n^a\\+b@v$\n");
  const Lists updated({sandbox.write("fails", texts.at("fails")), sandbox.write("flakes", texts.at("flakes"))});
  EXPECT_EQ(judge_run(run, {}, updated, {}).verdict(), GateVerdict::kPassed);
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

}  // namespace
}  // namespace vkvet
