// What `ci`, `diff`, the policy and rules make of a shader case that changes.

#include "probe/cases/case_verdict.hpp"
#include "quirks/evidence/fault.hpp"
#include "quirks/evidence/inheritance.hpp"
#include "quirks/evidence/records.hpp"
#include "quirks/policy/pick.hpp"
#include "tests/cases/case_fixture.hpp"

namespace vkvet {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::SizeIs;

class CaseEditing : public CaseTest {
 protected:
  CaseEditing() {
    compile_scale();
    write_case(scale_case());
  }

  Finished ci(const Words& options = {}) const {
    const Words rounds = std::ranges::count(options, "--rounds") > 0 ? Words() : Words{"--rounds", "1"};
    return sandbox.vkvet(Words{"ci", "--json", "--case", "mine"} + rounds + options);
  }

  static Json listed(const Finished& finished, const char* key) { return finished.json().at("gates").at(0).at(key); }

  // Dispatches take this long by the simulated clock.
  void take(int microseconds) {
    simulate({{"faults", {{{"at", "vkCmdDispatch"}, {"do", "take"}, {"us", microseconds}}}}});
  }
};

TEST_F(CaseEditing, TheGateFailsOnAnEditThatIsUndefinedUntilItIsMended) {
  ASSERT_EQ(ci({"--output", "good.json"}).exit_code, 0);
  compile_scale(kUnguarded);
  const Finished broken = ci({"--output", "bad.json", "--write-lists", "known"});
  EXPECT_EQ(broken.exit_code, 1);
  EXPECT_EQ(listed(broken, "new_failures").at(0).at("expected"), "pass");
  EXPECT_EQ(ci().exit_code, 1);
  EXPECT_EQ(text_of(sandbox.path("known-fails.txt")), "shader/mine/n=100@default,Fail\n");
  EXPECT_EQ(ci({"--fails", "known-fails.txt"}).exit_code, 0);
  EXPECT_THAT(sandbox.vkvet({"diff", "good.json", "bad.json"}).out,
              HasSubstr("Broken: 1\n  shader/mine/n=100@default\n    shader_fault: out_of_bounds"));

  compile_scale(kReordered);
  EXPECT_EQ(ci().exit_code, 0);
  EXPECT_EQ(variant("default").at("verdict"), "allow");
}

TEST_F(CaseEditing, TheGateAndDiffHoldAnEditToTheOldTime) {
  const Words timed{"--gate-timing", "--rounds", "3"};
  take(100);
  ASSERT_EQ(ci(timed + Words{"--output", "before.json"}).exit_code, 0);
  compile_scale(kReordered);
  take(300);
  const Finished slower = ci(timed + Words{"--output", "after.json"});
  EXPECT_EQ(slower.exit_code, 1);
  EXPECT_THAT(listed(slower, "slower"), SizeIs(1));
  EXPECT_THAT(sandbox.vkvet({"diff", "before.json", "after.json"}).out, HasSubstr("x the time, after an edit"));
}

TEST_F(CaseEditing, ARuleIsLiftedByTheVeryCaseThatItNames) {
  const std::string id = sandbox.vkvet({"cases", "mine", "--json"}).json().at("cases").at(0).at("case");
  const auto write_rule = [&](const std::string& named) {
    sandbox.write("home/rules/mine.toml", formatted(R"(symptom = "It is wrong."
      kind = "wrong"
      basis = "reproduced"
      evidence = ["https://example.org/1"]
      case = "{}"
      [match]
      drivers = ["lavapipe"]
      [effect]
      deny_variants = ["shader/mine@*"])",
                                                    named));
  };
  write_rule("../../mine");
  EXPECT_THAT(sandbox.vkvet({"rules", "check"}).out, HasSubstr("write the case as " + id));
  write_rule(id);
  compile_scale(kReordered);
  probe_case();
  EXPECT_EQ(variant("default").at("source"), "rule");
  compile_scale();
  probe_case();
  EXPECT_EQ(variant("default").at("verdict"), "allow");
}

// Variants of one case at one size, each as its shader's hash and its outcome.
vkvet::Run run_of(std::string_view started, const std::map<std::string, std::pair<std::string, Outcome>>& variants) {
  vkvet::Run run{.id = std::string(started), .started = std::string(started), .tool_version = "1.0.0"};
  for (const auto& [name, state] : variants) {
    run.results.push_back({.case_id = concat("shader/mine/hash=", started),
                           .variant = name,
                           .family = "shader/mine",
                           .shader_hash = state.first,
                           .outcome = state.second,
                           .attempts = 5,
                           .failures = is_failure(state.second) ? 5U : 0U});
  }
  return run;
}

Words failing_variants(const Evidence& evidence) {
  Words names;
  std::ranges::transform(find_faults(evidence), std::back_inserter(names), &Fault::variant);
  return names;
}

const vkvet::Run kOld =
    run_of("2027",
           {{"edited", {"a", Outcome::kWrong}}, {"kept", {"b", Outcome::kWrong}}, {"removed", {"c", Outcome::kWrong}}});

TEST(Editions, AFailureLastsAsLongAsItsShaderWhateverTheClocksSay) {
  const vkvet::Run edited = run_of("2026", {{"edited", {"d", Outcome::kPass}}, {"kept", {"b", Outcome::kPass}}});
  Evidence evidence;
  add_run(evidence, summarize(kOld));
  evidence = decode_evidence(encode_evidence(evidence));
  add_run(evidence, summarize(edited));
  EXPECT_THAT(failing_variants(evidence), ElementsAre("kept"));

  ResultRecord record;
  record.add(kOld, origin_of(kOld), 0);
  record.add(edited, origin_of(edited), 0);
  EXPECT_EQ(record.standing()->run_id, edited.id);
}

TEST(Editions, APassOfTheOldShaderDoesNotVouchForTheNew) {
  Evidence evidence;
  add_run(evidence, summarize(run_of("2026", {{"only", {"a", Outcome::kPass}}})));
  add_run(evidence, summarize(run_of("2027", {{"only", {"b", Outcome::kCompiled}}})));
  EXPECT_EQ(evidence.find_variant("shader/mine", "only"), nullptr);
}

TEST(Editions, MergeInEitherOrderAndEndWhatANewerDriverInherits) {
  const Evidence newer = summarize(run_of("2028", {{"edited", {"d", Outcome::kCompiled}}}));
  Evidence one_way = summarize(kOld);
  merge(one_way, newer);
  Evidence other_way = newer;
  merge(other_way, summarize(kOld));
  EXPECT_EQ(encode_evidence(one_way), encode_evidence(other_way));
  EXPECT_THAT(failing_variants(one_way), IsEmpty());

  const std::vector<Fault> inherited = find_faults(summarize(kOld));
  EXPECT_THAT(still_inherited(inherited, Evidence()), SizeIs(3));
  EXPECT_THAT(still_inherited(inherited, newer), IsEmpty());
}

TEST(Editions, ALossThatTheShaderMayHaveCausedBlamesNobodyAndIsNotRepeated) {
  vkvet::Run run = run_of("2027", {{"only", {"a", Outcome::kDeviceLost}}});
  Result& lost = run.results.front();
  apply_verdict(blame_for_failure({{.finding = reference::Finding::kAgrees}, /*is_whole=*/false}), lost);
  EXPECT_EQ(lost.skip, SkipReason::kUndecided);
  EXPECT_EQ(lost.unblamed, Outcome::kDeviceLost);

  const Policy policy = derive_policy({}, {}, summarize(run));
  EXPECT_THAT(policy.faults, IsEmpty());
  EXPECT_TRUE(reset_risk(policy, lost));
  EXPECT_EQ(pick_variant(policy, "shader/mine", {}).verdict, Verdict::kDeny);
}

TEST(Editions, NoNumberOfFailingCasesBreaksADevice) {
  vkvet::Run run{.id = "run", .started = "2027", .tool_version = "1.0.0"};
  for (const char* family : {"add", "mul", "shader/a", "shader/b"}) {
    run.results.push_back({.case_id = family, .variant = "portable", .family = family, .outcome = Outcome::kWrong});
  }
  EXPECT_THAT(find_faults(summarize(run)), testing::Each(testing::Field(&Fault::breaks_device, false)));
}

}  // namespace
}  // namespace vkvet
