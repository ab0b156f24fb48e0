// Which variants a probe tunes, and that what it hands the library has passed.

#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "probe/planning/contenders.hpp"
#include "probe/planning/slowness.hpp"
#include "probe/supervision/schedule.hpp"
#include "quirks/formats/run_json.hpp"
#include "tests/support/sandbox.hpp"

namespace vkvet {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::IsEmpty;
using testing::UnorderedElementsAre;

Result timed(std::string variant, double microseconds, Size size, std::vector<std::string> features = {}) {
  return {.case_id = "matmul/n=" + std::to_string(size.columns),
          .variant = std::move(variant),
          .family = "matmul/a=f16",
          .size = size,
          .features = std::move(features),
          .outcome = Outcome::kPass,
          .samples_us = {microseconds},
          .tuning = {{"lanes", 64}}};
}

TEST(Contenders, AreTheFewestVariantsThatAreNearTheFrontOfEveryRace) {
  const std::vector<Race> races{
      {{{"portable", false, 50}, {"matvec", false, 10}, {"coopmat", true, 30}, {"rival", true, 29}}},
      {{{"portable", false, 90}, {"matvec", false, 200}, {"coopmat", true, 20}, {"rival", true, 19}}},
      {{{"portable", false, 400}, {"coopmat", true, 40}, {"rival", true, 48}}}};
  // The rival wins one race, but by too little to be worth its compiling.
  EXPECT_THAT(choose_contenders(races), ElementsAre(ElementsAre("matvec"), UnorderedElementsAre("coopmat", "portable"),
                                                    UnorderedElementsAre("coopmat", "portable")));
  EXPECT_THAT(choose_contenders(std::vector<Race>(1)), ElementsAre(IsEmpty()));
}

TEST(Contenders, TheTwinThatWasFastestOnTheSuiteStandsForAll) {
  const Size small{1 << 10, 2};
  const Size large{64 << 20, 512};
  const std::vector suite{timed("coopmat", 3, small),         timed("coopmat", 100, large),
                          timed("coopmat_sg32", 4, small),    timed("coopmat_sg32", 80, large),
                          timed("coopmat_16x8x8", 2, small),  timed("coopmat_16x8x8", 150, large),
                          timed("coopmat_direct", 500, large)};
  std::vector<Result> variants;
  for (const char* name : {"coopmat", "coopmat_sg32", "coopmat_16x8x8", "coopmat_direct", "coopmat_f16acc"}) {
    variants.push_back(timed(name, 0, large));
  }
  variants.back().reduced_precision = true;
  const auto names_kept = [&](std::span<const Result> results) {
    std::vector<std::string> names;
    std::ranges::transform(without_slower_twins(variants, results), std::back_inserter(names), &Result::variant);
    return names;
  };
  EXPECT_THAT(names_kept(suite), ElementsAre("coopmat_sg32", "coopmat_direct", "coopmat_f16acc"));
  EXPECT_THAT(names_kept({}), ElementsAre("coopmat", "coopmat_direct", "coopmat_f16acc"));
}

TEST(Contenders, ALossCountsOnlyForAboutAsManyColumns) {
  constexpr std::uint64_t kBytes = 1 << 20;
  std::vector results{timed("portable", 10, {kBytes, 512}), timed("coopmat", 100, {kBytes, 512})};
  EXPECT_TRUE(has_clearly_lost(timed("coopmat", 0, {kBytes, 256}), results));
  EXPECT_FALSE(has_clearly_lost(timed("coopmat", 0, {kBytes, 8}), results));
  EXPECT_FALSE(has_clearly_lost(timed("portable", 0, {kBytes, 256}), results));
  results[0].reduced_precision = true;
  EXPECT_FALSE(has_clearly_lost(timed("coopmat", 0, {kBytes, 256}), results));
}

TEST(Slowness, EveryVariantOfAFeatureThatNeverWinsIsTunedOnOneCaseOfEachFamily) {
  const Size small{1 << 10, 1};
  const Size large{32 << 20, 2};
  const Size larger{64 << 20, 3};
  const std::vector results{timed("portable", 10, larger),
                            timed("subgroup_sg16", 30, larger, {"subgroup_arithmetic"}),
                            timed("subgroup", 20, larger, {"subgroup_arithmetic"}),
                            timed("coopmat", 50, larger, {"coopmat"}),
                            timed("portable", 10, large),
                            timed("subgroup", 20, large, {"subgroup_arithmetic"}),
                            timed("coopmat", 5, large, {"coopmat"}),
                            timed("portable", 10, small),
                            timed("subgroup", 5, small, {"subgroup_arithmetic"})};
  EXPECT_THAT(losing_features(results), ElementsAre("subgroup_arithmetic"));
  EXPECT_THAT(results_to_defend("subgroup_arithmetic", results, {"matmul/n=2", "matmul/n=3"}), ElementsAre(2, 1));
  EXPECT_THAT(results_to_defend("subgroup_arithmetic", results, {"matmul/n=1", "matmul/n=2"}), ElementsAre(5));
}

TEST(CalibrationGrids, EachIsOfOneFamilyAndEveryCaseHasAShape) {
  for (const bool software_device : {false, true}) {
    std::set<std::string> families;
    for (const CalibrationGrid& grid : calibration_grids(software_device)) {
      const std::string family = describe_case(grid.cases.at(0)).family;
      EXPECT_EQ(families.insert(family).second, grid.priority != CalibrationGrid::Priority::kDetail) << family;
      for (const std::vector<std::string>& cases : {grid.cases, grid.largest}) {
        for (const std::string& case_id : cases) {
          EXPECT_EQ(describe_case(case_id).family, family);
          EXPECT_TRUE(describe_case(case_id).shape) << case_id;
        }
      }
    }
    EXPECT_THAT(families, Contains("matmul/a=q4_K/b=f32"));
  }
}

TEST(Calibration, ATunedCaseServesOtherShapesWithATuningThatPassed) {
  const Sandbox sandbox;
  const Finished probed = sandbox.vkvet(
      {"probe", "--case", "matmul/a=f16/b=f32/m=128/n=32/k=512@portable", "--tune", "60", "--rounds", "1", "--json"});
  ASSERT_EQ(probed.exit_code, 0) << probed.err;
  const Result result = read_runs_document(probed.json()).at(0).results.at(0);
  std::vector<Tuning> passed;
  for (const TuningTrial& trial : result.trials) {
    passed.push_back(trial.tuning);
    for (const std::uint32_t splits : trial.other_splits) {
      passed.push_back(trial.tuning);
      passed.back()[kSplits] = splits;
    }
  }
  ASSERT_GT(passed.size(), 1);
  EXPECT_EQ(passed.front(), result.tuning);

  for (const auto& [shape, verdict] : {std::pair{"m=100/n=20/k=300", "allow"}, {"m=700/n=20/k=300", "unknown"}}) {
    const std::string case_id = std::string("matmul/a=f16/b=f32/") + shape;
    const Json ran = sandbox.vkvet({"run", case_id, "--json"}).json();
    EXPECT_EQ(ran["verdict"], verdict);
    EXPECT_EQ(ran["outcome"], "pass");
    EXPECT_THAT(passed, Contains(ran["tuning"].get<Tuning>()));
    const Json planned = sandbox.vkvet({"policy", "--case", case_id, "--json"}).json();
    EXPECT_EQ(planned["devices"][0]["cases"][0]["tuning"], ran["tuning"]);
  }
}

}  // namespace
}  // namespace vkvet
