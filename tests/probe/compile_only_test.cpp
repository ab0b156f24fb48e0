// Probes that make pipelines and run nothing, and what is made of a compiler's statistics.

#include "probe/gate/gate.hpp"
#include "tests/probe/probe_test.hpp"

namespace vkvet {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

using CompileOnly = ProbeTest;

const Words kOptions = Words{"--compile-only"} + cases({kAdd, kProduct + "@coopmat"});

TEST_F(CompileOnly, SubmitsNothingAndAllowsNothing) {
  inject({{"at", "vkQueueSubmit"}});
  const vkvet::Run run = probe(kOptions);
  EXPECT_THAT(outcomes(run), ElementsAre("compiled", "compiled"));
  EXPECT_GT(run.results[1].statistics.at(0).compile_ms, 0);
  EXPECT_FALSE(std::filesystem::exists(log()));
  EXPECT_EQ(verdict("coopmat"), "unknown");
}

TEST_F(CompileOnly, ACrashFailsTheGateAndDiffShowsItFixed) {
  inject({{"at", "vkCreateComputePipelines"}, {"capability", kSpirvCoopmat}, {"do", "segfault"}});
  EXPECT_EQ(sandbox.vkvet(Words{"ci", "--output", "old.json"} + kOptions).exit_code, 1);
  simulate({{"identity", {{"version", 27 << 22}, {"info", "Mesa 27.0.0 (simulated)"}}}});
  EXPECT_EQ(sandbox.vkvet(Words{"ci", "--output", "new.json"} + kOptions).exit_code, 0);
  EXPECT_EQ(sandbox.vkvet({"diff", "old.json", "new.json", "--json"}).json()["fixed"].size(), 1);
  EXPECT_EQ(sandbox.vkvet({"diff", "new.json", "old.json"}).exit_code, 1);
}

vkvet::Run compiled(std::uint64_t spills, std::uint64_t registers = 100) {
  return {.notes = {{kCompileOnlyNote, ""}},
          .results = {{.case_id = "a",
                       .variant = "v",
                       .outcome = Outcome::kCompiled,
                       .statistics = {{.shader = "small", .spills = 0, .registers = 10},
                                      {.shader = "large", .spills = spills, .registers = registers}}}}};
}

TEST(Statistics, DiffNamesTheShaderThatBeganToSpill) {
  const Comparison comparison = compare_runs(compiled(0), compiled(7, 128));
  EXPECT_THAT(comparison.spills, ElementsAre(Change{"a@v", "0 spills", "7 spills", "most in large", 8}));
  EXPECT_THAT(comparison.statistics, ElementsAre(Change{"a@v", "100", "128", "registers"}));
  EXPECT_EQ(compare_runs(compiled(100), compiled(105, 104)).same, 1);
}

TEST(Statistics, CompilingNeitherFixesNorPrecedesAWrongResult) {
  const vkvet::Run wrong{.results = {{.case_id = "a", .variant = "v", .outcome = Outcome::kWrong}}};
  EXPECT_THAT(compare_runs(wrong, compiled(0)).fixed, IsEmpty());
  EXPECT_THAT(compare_runs(compiled(0), wrong).broken, IsEmpty());
}

TEST(Statistics, MoreSpillsFailTheGateUntilAcceptedHoweverSlowlyTheyCome) {
  const auto verdict_after = [](const std::vector<vkvet::Run>& runs, const vkvet::Run& now) {
    return judge_run(now, moving_baseline(runs, {.compile_only = true}), {}, {}).verdict();
  };
  vkvet::Run accepted = compiled(50);
  accepted.notes[kAcceptedNote] = "";
  EXPECT_EQ(verdict_after({compiled(0), compiled(50)}, compiled(50)), GateVerdict::kFailed);
  EXPECT_EQ(verdict_after({compiled(0), accepted}, compiled(54)), GateVerdict::kPassed);
  EXPECT_EQ(verdict_after({accepted, compiled(54)}, compiled(58)), GateVerdict::kFailed);
  EXPECT_EQ(verdict_after({accepted, compiled(0)}, compiled(50)), GateVerdict::kFailed);
}

}  // namespace
}  // namespace vkvet
