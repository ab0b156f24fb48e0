// The real compilers of RADV and ANV, from Debian's stable Mesa over no-op shims. Nothing is executed.

#include "compute/kernels/common/case.hpp"
#include "quirks/evidence/evidence.hpp"
#include "quirks/model/driver.hpp"
#include "tests/probe/probe_test.hpp"
#include "tests/support/validation.hpp"

namespace vkvet {
namespace {

using testing::HasSubstr;

const Words kCases{"matmul/a=f16/b=f32/m=4096/n=512/k=4096", "matmul/a=q4_K/b=f32/m=4096/n=1/k=4096",
                   "attention/d=128/heads=32/kv_heads=8/n=512/kv=4096/mask=causal"};

class MesaFleet : public ProbeTest {
 protected:
  Finished fleet(const Words& options) const {
    const Words gpus{"--mesa", "trixie", "--gpu", "radv:navi31", "--gpu", "anv:56a0", "--output", "fleet"};
    return sandbox.run(Words{install_folder() / "bin/vkvet-fleet"} + gpus + options);
  }

  void SetUp() override {
    if (const Finished set_up = fleet({"--set-up"}); set_up.exit_code != 0) {
      GTEST_SKIP() << "Debian's drivers cannot be set up: " << set_up.err;
    }
  }
};

// "DRIVER RESULT" and its spills, for those that have any.
using Spills = std::map<std::string, std::uint64_t>;

TEST_F(MesaFleet, TheKernelsAreValidAndSpillNoMoreThanTheyDid) {
  sandbox.environment.merge(validation_environment());
  const Finished gated = fleet(Words{"--", "--json"} + cases(kCases));
  ASSERT_EQ(gated.exit_code, 0) << gated.err;
  EXPECT_THAT(gated.err, testing::Not(testing::ContainsRegex("Validation|ERROR")));

  Spills spills;
  for (const vkvet::Run& run : read_runs_document(gated.json())) {
    for (const Result& result : run.results) {
      const ShaderStatistics total = total_of(result.statistics);
      if (result.outcome == Outcome::kCompiled) {
        EXPECT_TRUE(total.spills && total.registers && total.instructions) << result.id();
      }
      if (total.spills > 0U) {
        spills[concat(*driver_name(run.device), " ", result.id())] = *total.spills;
      }
    }
  }
  auto allowed = parse_json(text_of(VKVET_SOURCE "/tests/probe/spills.json")).get<Spills>();
  const auto is_within = [&](const auto& now) { return now.second <= allowed[now.first] * kLeastRatio; };
  EXPECT_TRUE(std::ranges::all_of(spills, is_within)) << "If this is meant, put it in spills.json:\n"
                                                      << dump_json(spills, 2);
}

TEST_F(MesaFleet, TheDefaultStepsDownFromATuningThatSpills) {
  const std::string id = kCases[0] + "@coopmat_f16acc_sg32";
  const Words options{"--driver", "fleet/trixie/gpus/radv-navi31.json", "--case", id};
  const vkvet::Run fitted = probe(options);
  EXPECT_EQ(total_of(fitted.results.at(0).statistics).spills, 0);

  const Tuning guess = Case(kCases[0]).variant(fitted.results[0].variant, fitted.capabilities, false).tunings.front();
  const Result named = probe(options + Words{"--tuning", tuning_text(guess)}).results.at(0);
  EXPECT_EQ(named.tuning, guess);
  EXPECT_GT(total_of(named.statistics).spills, 0);
}

// This program maps the first type of memory, which it cannot do on an A770.
TEST_F(MesaFleet, AProgramsPipelinesAreGatedAndAGpuWithNoneIsNoSuccess) {
  const Finished gated = fleet({"--program", install_folder() / "bin/trusting_runtime"});
  EXPECT_EQ(gated.exit_code, 3);
  EXPECT_THAT(gated.err, testing::ContainsRegex("made no pipeline.*anv-56a0"));

  const vkvet::Run run = parse_runs_document(text_of(sandbox.path("fleet/trixie/radv-navi31/runs.json"))).at(0);
  ASSERT_THAT(outcomes(run), testing::ElementsAre("compiled"));
  EXPECT_THAT(run.results[0].case_id, testing::MatchesRegex("shader/[a-z0-9_]+/hash=[0-9a-f]+"));
  EXPECT_GT(total_of(run.results[0].statistics).instructions, 0);
}

TEST_F(MesaFleet, ADriverThatExecutesNothingIsOnlyCompiledForAndIsNotTheRealGpu) {
  const vkvet::Run run = probe({"--driver", "fleet/trixie/gpus/radv-navi31.json", "--case", "canary"});
  EXPECT_THAT(outcomes(run), testing::ElementsAre("compiled"));
  EXPECT_THAT(describe(run.device), HasSubstr("executes nothing"));
  Device real = run.device;
  real.stub.reset();
  EXPECT_NE(lineage_key(real, {}), lineage_key(run.device, {}));
}

}  // namespace
}  // namespace vkvet
