// What a probe runs because of a failure, its own or an earlier one.

#include "compute/kernels/common/case.hpp"
#include "quirks/compare/comparison.hpp"
#include "quirks/formats/reproduction.hpp"
#include "tests/probe/probe_test.hpp"

namespace vkvet {
namespace {

using testing::HasSubstr;

using Retests = ProbeTest;

const Result& result_named(const vkvet::Run& run, const std::string& id) {
  const auto found = std::ranges::find(run.results, id, &Result::id);
  if (found == run.results.end()) {
    throw std::runtime_error("the run has no " + id);
  }
  return *found;
}

// The specialisation constants of a shader that the variant has with this tuning, and not with its first.
std::vector<std::uint32_t> constants_of(const Variant& variant, const Tuning& tuning) {
  const std::vector<Dispatch> usual = variant.plan(variant.tunings.front()).dispatches;
  for (const Dispatch& dispatch : variant.plan(tuning).dispatches) {
    if (std::ranges::count(usual, dispatch.program, &Dispatch::program) == 0) {
      std::vector<std::uint32_t> constants{dispatch.program.lanes};
      std::ranges::copy(dispatch.program.constants, std::back_inserter(constants));
      return constants;
    }
  }
  return {};
}

TEST_F(Retests, ACrashWhileTuningNamesItsTuningAndThePrintedCommandRepeatsIt) {
  const std::string id = "matmul/a=f32/b=f32/m=70/n=45/k=264";
  const Capabilities capabilities = probe(cases({"canary"})).capabilities;
  const Case parsed(id);
  const Variant variant = parsed.variant(kPortable, capabilities, false);
  const std::vector<std::uint32_t> constants = constants_of(variant, variant.tunings.at(2));
  ASSERT_FALSE(constants.empty());
  sandbox.environment["PATH"] = concat((install_folder() / "bin").string(), ":", std::getenv("PATH"));

  for (const auto& [function, fault] : {std::pair{"vkCreateComputePipelines", "segfault"},
                                        {"vkCreateComputePipelines", "error"},
                                        {"vkCmdDispatch", "segfault"}}) {
    forget();
    inject({{"at", function}, {"constants", constants}, {"do", fault}});
    const vkvet::Run run = probe(cases({id + "@portable"}) + Words{"--tune", "600"});
    const Result& failed = run.results.at(0);
    ASSERT_TRUE(is_failure(failed.outcome)) << function << fault;
    EXPECT_EQ(constants_of(variant, failed.tuning), constants);

    forget();
    const Finished again = sandbox.run({"sh", "-c", reproducing_command(run, failed) + " --json"});
    EXPECT_EQ(read_runs_document(again.json()).at(0).results.at(0).outcome, failed.outcome);
  }
}

TEST_F(Retests, OneFailingVariantIsEnoughToSettleItsFeature) {
  inject({{"at", "vkCmdDispatch"}, {"capability", kSpirvCoopmat}, {"do", "segfault"}});
  const vkvet::Run run = probe(cases({kProduct + "@coopmat"}));
  EXPECT_EQ(result_named(run, kProduct + "@portable").outcome, Outcome::kPass);
  EXPECT_EQ(verdict("coopmat"), "deny");
  EXPECT_NE(verdict("fp16"), "deny");
}

// Nothing is injected here.
TEST_F(Retests, SoItIsWhereLavapipeReallyCrashes) {
  sandbox.environment["LP_NATIVE_VECTOR_WIDTH"] = "512";
  if (probe(cases({kProduct + "@coopmat"}) + Words{"--risky"}).results.at(0).outcome != Outcome::kCrash) {
    GTEST_SKIP() << "lavapipe does not crash on this processor";
  }
  EXPECT_EQ(verdict("coopmat"), "deny");
}

TEST_F(Retests, AFlakeOutsideTheSuiteIsTriedUntilItIsCleared) {
  const std::string id = kProduct + "@coopmat";
  inject({{"at", "vkCmdDispatch"}, {"capability", kSpirvCoopmat}, {"nth", 1}, {"do", "segfault"}});
  EXPECT_EQ(describe_outcome(probe(cases({id})).results.at(0)), "crash (1 of 5)");
  EXPECT_EQ(probe(cases({kAdd})).results.size(), 1) << "whoever names cases gets no others";
  EXPECT_NE(verdict("coopmat"), "allow");

  // The skips leave of the suite only the canary.
  const Words gate{"ci",       "--json", "--suite", "quick",
                   "--rounds", "1",      "--skips", sandbox.write("skips.txt", concat("^(?!canary|", id, "$)\n"))};
  std::uint32_t tries = 0;
  for (int probes = 0; probes < 10 && !policy().at("failures").empty(); ++probes) {
    tries += result_named(read_runs_document(sandbox.vkvet(gate).json()).at(0), id).attempts;
  }
  EXPECT_THAT(policy().at("failures"), testing::IsEmpty());
  EXPECT_GE(tries, 100);
}

TEST_F(Retests, OneLuckyTryDoesNotClearAnInheritedFlake) {
  // Two runs that are alike to the second would have one id, and be one sighting.
  for (const char* death : {"segfault", "abort"}) {
    inject({{"at", "vkCmdDispatch"}, {"nth", 1}, {"do", death}});
    EXPECT_EQ(describe_outcome(probe(cases({kAdd})).results.at(0)), "crash (1 of 5)");
  }
  const Json after_the_first_try{{"at", "vkCreateComputePipelines"}, {"nth", 2}, {"do", "segfault"}};
  inject(after_the_first_try);
  EXPECT_EQ(probe(cases({kAdd})).results.at(0).outcome, Outcome::kPass) << "on its own build, tries clear nothing";
  inject(after_the_first_try);
  sandbox.environment["LP_NUM_THREADS"] = "2";
  EXPECT_EQ(probe(cases({kAdd})).results.at(0).outcome, Outcome::kCrash);
}

TEST_F(Retests, ABrokenDeviceIsTheFirstThingThatAProbeSays) {
  inject({{"at", "vkCreateComputePipelines"}, {"do", "abort"}});
  const std::string summary = sandbox.vkvet({"probe", "--case", "canary"}).out;
  EXPECT_LT(summary.find("This device is broken"), summary.find("Run ")) << summary;
}

TEST_F(Retests, ACompilerThatDiesWhileCompilingAheadIsReported) {
  inject({{"at", "vkCreateComputePipelines"}, {"nth", 1}, {"do", "abort"}}, {{"identity", {{"type", 2}}}});
  const Finished finished = sandbox.vkvet(Words{"probe", "--rounds", "1"} + cases({kAdd, kMul}));
  EXPECT_THAT(finished.out, HasSubstr("2 pass"));
  EXPECT_THAT(finished.out, testing::ContainsRegex("compiled at once: .*simulated assertion"));
}

}  // namespace
}  // namespace vkvet
