// The search of `tune`, on simulated programs with a simulated clock.

#include "workflows/tune/speed_search.hpp"

#include <gmock/gmock.h>

#include <algorithm>
#include <random>

namespace vkvet {
namespace {

using Standing = Contender::Standing;
using testing::ElementsAre;
using testing::Optional;

constexpr std::size_t kCandidates = 16;

struct Speeds {
  double prompts = 1;
  double generation = 1;
};

// Its first run with any settings is three times slower, and the others scatter.
struct SimulatedProgram {
  std::function<Speeds(const Subset&)> speeds = [](const Subset&) { return Speeds(); };
  double scatter = 0.2;
  double drift = 1;  // Each run is this much faster than the last.
  Seconds budget{170};
  std::mt19937 random{1};
  std::optional<std::size_t> resets_with;

  std::map<Subset, unsigned> runs;
  Seconds spent{0};
  std::deque<Contender> contenders;
  double speedup = 1;

  std::optional<Subset> tune() {
    runs = {{Subset(), 1}};
    const TimedRun second = run({}, budget);
    spent = Seconds(0);
    SpeedSearch search(kCandidates, second, budget, [&](const Subset& on, Seconds limit) { return run(on, limit); });
    search.search();
    contenders = search.contenders();
    std::optional<Subset> winner;
    for (const Contender& contender : contenders) {
      if (contender.standing == Standing::kConfirmed) {
        winner = contender.changes;
        speedup = confirmed_speedup(contender.comparison);
      }
    }
    return winner;
  }

  TimedRun run(const Subset& on, Seconds limit) {
    const double warmth = ++runs[on] == 1 ? 1.0 / 3 : 1;
    const Seconds needed = Seconds(1) / warmth;
    const Seconds cost = std::min(needed, limit);
    spent += cost;
    if (resets_with && on.contains(*resets_with)) {
      return {.end = TimedRun::End::kMayHaveReset, .cost = cost};
    }
    if (cost < needed) {
      return {.end = TimedRun::End::kCutShort, .cost = cost};
    }
    std::uniform_real_distribution<double> noise(1 - scatter, 1 + scatter);
    const double scale = warmth * std::pow(drift, spent.count());
    return {.figures = {{.name = "prompts", .value = speeds(on).prompts * scale * noise(random)},
                        {.name = "generation", .value = speeds(on).generation * scale * noise(random)}},
            .cost = cost};
  }
};

TEST(SpeedSearch, ClaimsAGainThatIsNotThereLessThanOnceInFifty) {
  for (const double drift : {1.0, 1.01}) {
    SimulatedProgram program{.drift = drift};
    int false_gains = 0;
    for (int search = 0; search < 600; ++search) {
      false_gains += program.tune().has_value();
    }
    EXPECT_LT(false_gains, 12) << drift;
  }
}

TEST(SpeedSearch, FindsARealGainThroughColdRunsAndScatter) {
  SimulatedProgram program{.speeds = [](const Subset& on) { return Speeds{.prompts = on.contains(11) ? 1.8 : 1}; }};
  int found = 0;
  for (int search = 0; search < 100; ++search) {
    found += program.tune().value_or(Subset()).contains(11);
  }
  EXPECT_GE(found, 95);
}

TEST(SpeedSearch, JoinsWinnersThatAddUpAndLeavesOutOneThatDoesNot) {
  SimulatedProgram program{.scatter = 0.01};
  program.speeds = [](const Subset& on) {
    const double same_path = on.contains(5) ? 1.5 : 1;
    return Speeds{.prompts = on.contains(2) ? 2 : same_path, .generation = on.contains(9) ? 1.3 : 1};
  };
  EXPECT_THAT(program.tune(), Optional(ElementsAre(2, 9)));
  EXPECT_NEAR(program.speedup, 2, 0.05);
}

TEST(SpeedSearch, SmallGainsAddUpWithEachOtherAndWithALaterLargeOne) {
  for (const double later : {1.2, 2.0}) {
    SimulatedProgram program{.scatter = 0.01};
    program.speeds = [&](const Subset& on) {
      return Speeds{.prompts = (on.contains(1) ? 1.25 : 1) * (on.contains(6) ? later : 1)};
    };
    EXPECT_THAT(program.tune(), Optional(ElementsAre(1, 6)));
    EXPECT_NEAR(program.speedup, 1.25 * later, 0.07);
  }
}

TEST(SpeedSearch, DropsALoserAfterOneWarmRun) {
  SimulatedProgram program{.speeds = [](const Subset& on) { return Speeds{.prompts = on.empty() ? 1 : 0.5}; },
                           .scatter = 0.01};
  EXPECT_EQ(program.tune(), std::nullopt);
  EXPECT_EQ(program.runs.at({7}), 2);
}

TEST(SpeedSearch, AGainDoesNotPayForALargeLoss) {
  SimulatedProgram program{.scatter = 0.01};
  program.speeds = [](const Subset& on) { return on.contains(0) ? Speeds{3, 0.5} : Speeds(); };
  EXPECT_EQ(program.tune(), std::nullopt);
  EXPECT_EQ(program.contenders.front().standing, Standing::kTradeOff);
}

TEST(SpeedSearch, KeepsToItsBudgetAndSavesTimeToConfirm) {
  for (const int budget : {1, 5, 20, 30, 50}) {
    SimulatedProgram program{.speeds = [](const Subset& on) { return Speeds{.prompts = on.contains(0) ? 2.0 : 1}; },
                             .scatter = 0.01,
                             .budget = Seconds(budget)};
    EXPECT_EQ(program.tune().has_value(), budget >= 20) << budget;
    EXPECT_LE(program.spent.count(), budget);
    EXPECT_EQ(program.contenders[kCandidates - 1].standing, Standing::kUntried);
  }
}

TEST(SpeedSearch, TriesNothingNewAfterAReset) {
  SimulatedProgram program{.speeds = [](const Subset& on) { return Speeds{.prompts = on.contains(0) ? 2.0 : 1}; },
                           .scatter = 0.01,
                           .resets_with = 3};
  EXPECT_THAT(program.tune(), Optional(ElementsAre(0)));
  EXPECT_EQ(program.runs.at({0, 3}), 1);
  EXPECT_FALSE(program.runs.contains({0, 4}));
}

}  // namespace
}  // namespace vkvet
