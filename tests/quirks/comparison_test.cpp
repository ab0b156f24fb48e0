#include "quirks/compare/comparison.hpp"

#include <gmock/gmock.h>

#include <random>

namespace vkvet {
namespace {

using testing::ElementsAre;
using testing::Field;
using testing::HasSubstr;
using testing::IsEmpty;

Result result(const std::string& name, Outcome outcome, std::vector<double> rounds = {}) {
  return {.case_id = name, .variant = "v", .shader_hash = "same", .outcome = outcome, .rounds_us = std::move(rounds)};
}

Result timed(std::vector<double> rounds) { return result("a", Outcome::kPass, std::move(rounds)); }

auto about(const char* subject) { return Field(&Change::subject, subject); }

TEST(CompareSpeed, CallsAChangeRealOnlyIfTheRoundsAreApartByOverATenth) {
  EXPECT_EQ(compare_speed(timed({100, 101, 102}), timed({200, 202, 204})), Speed::kSlower);
  EXPECT_EQ(compare_speed(timed({200, 202, 204}), timed({100, 101, 102})), Speed::kFaster);
  EXPECT_EQ(compare_speed(timed({100, 101, 102}), timed({107, 108, 109})), Speed::kSame);
  EXPECT_EQ(compare_speed(timed({100, 101, 190}), timed({180, 202, 204})), Speed::kInconclusive);
  EXPECT_EQ(compare_speed(timed({100}), timed({900})), Speed::kInconclusive);
  EXPECT_EQ(compare_speed(timed({0, 0, 0}), timed({9, 9, 9})), Speed::kInconclusive);
}

TEST(CompareSpeed, ABusyMachineIsNoSlowerDriver) {
  Result quiet = timed({100, 101, 102});
  Result busy = timed({200, 202, 204});
  quiet.samples_us = {98, 100, 103};
  busy.samples_us = {99, 200, 400};
  EXPECT_EQ(compare_speed(quiet, busy), Speed::kInconclusive);
}

TEST(CompareSpeed, TellsADoubledTimeFromNoise) {
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): the test must repeat.
  std::lognormal_distribution noise(0.0, 0.03);
  const auto rounds = [&](double time) {
    return timed({time * noise(random), time * noise(random), time * noise(random)});
  };
  for (int trial = 0; trial < 1000; ++trial) {
    EXPECT_NE(compare_speed(rounds(100), rounds(100)), Speed::kSlower);
    EXPECT_EQ(compare_speed(rounds(100), rounds(200)), Speed::kSlower);
  }
}

TEST(CompareRuns, SortsEachResultIntoItsList) {
  using enum Outcome;
  const vkvet::Run before{.results = {result("breaks", kPass), result("heals", kCrash), result("stays", kWrong),
                                      result("shifts", kWrong), result("slows", kPass, {1, 1, 1}),
                                      result("skipped", kPass), result("dropped", kPass)}};
  const vkvet::Run after{.results = {result("breaks", kDeviceLost), result("heals", kPass), result("stays", kWrong),
                                     result("shifts", kCrash), result("slows", kPass, {5, 5, 5}),
                                     result("skipped", kOutOfMemory), result("added", kCrash)}};
  const Comparison comparison = compare_runs(before, after);
  EXPECT_THAT(comparison.broken, ElementsAre(about("breaks@v")));
  EXPECT_THAT(comparison.fixed, ElementsAre(about("heals@v")));
  EXPECT_THAT(comparison.outcomes, ElementsAre(about("shifts@v")));
  EXPECT_THAT(comparison.slower, ElementsAre(Field(&Change::ratio, 5)));
  EXPECT_THAT(comparison.not_compared, ElementsAre(about("skipped@v"), about("added@v"), about("dropped@v")));
  EXPECT_EQ(comparison.same, 1);
}

TEST(CompareRuns, TrustsNoChangeWithinTheNoiseOfTheOtherResults) {
  const vkvet::Run before{.results = {timed({10, 10, 10})}};
  vkvet::Run after{.results = {timed({20, 20, 20}), result("b", Outcome::kPass, {10, 10, 11})}};
  EXPECT_THAT(compare_runs(before, after).slower, ElementsAre(about("a@v")));
  after.results[1].rounds_us = {10, 18, 30};
  EXPECT_THAT(compare_runs(before, after).slower, IsEmpty());
}

TEST(CompareRuns, DoesNotBlameADriverForAnotherShaderOrTuning) {
  const vkvet::Run before{.results = {timed({1, 1, 1})}};
  vkvet::Run after{.results = {timed({5, 5, 5})}};
  after.results[0].tuning = {{"tile", 8}};
  EXPECT_THAT(compare_runs(before, after).inconclusive, ElementsAre(Field(&Change::detail, HasSubstr("tile sizes"))));
  after.results[0].outcome = Outcome::kWrong;
  after.results[0].shader_hash = "other";
  EXPECT_FALSE(compare_runs(before, after).has_regression());
}

TEST(CompareRuns, ShowsChangedTraitsAndCapabilitiesWithoutFailing) {
  vkvet::Run before{.capabilities = {.extensions = {"VK_a"}, .features = {{"f", false}}, .limits = {{"most", 1}}},
                    .results = {timed({})}};
  vkvet::Run after{
      .capabilities = {.extensions = {"VK_a", "VK_b"}, .features = {{"g", false}}, .limits = {{"most", 2}}},
      .results = {timed({})}};
  before.results[0].traits = {{"denormals", "kept"}};
  after.results[0].traits = {{"denormals", "flushed"}};
  const Comparison comparison = compare_runs(before, after);
  EXPECT_THAT(comparison.traits, ElementsAre(Change{"denormals", "kept", "flushed", "a@v"}));
  EXPECT_THAT(comparison.capabilities, ElementsAre(Change{"VK_b", "absent", "listed"}, Change{"most", "1", "2"}));
  EXPECT_FALSE(comparison.has_regression());
  EXPECT_THAT(compare_capabilities(before.capabilities, {}), IsEmpty());
}

TEST(CompareRuns, ARunBeyondTheLimitsBreaksNothing) {
  const vkvet::Run before{.results = {result("a", Outcome::kPass)}};
  const vkvet::Run after{.notes = {{kBeyondLimitsNote, "on request"}}, .results = {result("a", Outcome::kWrong)}};
  const Comparison comparison = compare_runs(before, after);
  EXPECT_FALSE(comparison.has_regression());
  EXPECT_EQ(comparison.not_compared.size(), 1);
}

}  // namespace
}  // namespace vkvet
