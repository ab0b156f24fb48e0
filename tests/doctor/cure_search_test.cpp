#include "workflows/doctor/cure_search.hpp"

#include <gmock/gmock.h>

#include <algorithm>
#include <random>

namespace vkvet {
namespace {

using testing::ElementsAre;
using testing::Optional;

constexpr std::size_t kCandidates = 40;

struct Searched {
  SearchEnd end;
  std::optional<Subset> passing;
  unsigned runs = 0;
};

Searched search(const std::function<TrialOutcome(const Subset&)>& run) {
  unsigned runs = 0;
  CureSearch cure_search(kCandidates, [&](const Subset& subset) {
    ++runs;
    return run(subset);
  });
  const SearchEnd end = cure_search.search();
  return {end, cure_search.passing(), runs};
}

TrialOutcome passes_if(bool condition) { return condition ? TrialOutcome::kPasses : TrialOutcome::kFailsAsBefore; }

TEST(CureSearch, FindsAnySingleCureByHalving) {
  for (std::size_t cure = 0; cure < kCandidates; ++cure) {
    const Searched searched = search([&](const Subset& on) { return passes_if(on.contains(cure)); });
    EXPECT_EQ(searched.end, SearchEnd::kCured);
    EXPECT_THAT(searched.passing, Optional(ElementsAre(cure)));
    EXPECT_LE(searched.runs, cure < 7 ? 13 : 18) << cure;
  }
}

TEST(CureSearch, PrefersTheLikelierOfTwoCures) {
  const Searched searched = search([](const Subset& on) { return passes_if(on.contains(9) || on.contains(12)); });
  EXPECT_THAT(searched.passing, Optional(ElementsAre(9)));
}

TEST(CureSearch, FindsExactlyTheChangesThatAreNeededTogether) {
  std::mt19937 random(1);
  for (int round = 0; round < 100; ++round) {
    const Subset needed{random() % kCandidates, random() % kCandidates, random() % kCandidates};
    const Searched searched = search([&](const Subset& on) { return passes_if(std::ranges::includes(on, needed)); });
    EXPECT_EQ(searched.end, SearchEnd::kCured);
    EXPECT_EQ(searched.passing, needed);
  }
}

TEST(CureSearch, AChangeThatBreaksTheRunHidesNoCure) {
  const Searched searched = search([](const Subset& on) {
    return on.contains(8) ? TrialOutcome::kFailsDifferently : passes_if(on.contains(2) && on.contains(9));
  });
  EXPECT_THAT(searched.passing, Optional(ElementsAre(2, 9)));
}

TEST(CureSearch, CuresASecondFaultThatTheFirstHid) {
  const Searched searched = search([](const Subset& on) {
    if (!on.contains(1)) {
      return TrialOutcome::kFailsAsBefore;
    }
    return on.contains(20) ? TrialOutcome::kPasses : TrialOutcome::kFailsDifferently;
  });
  EXPECT_THAT(searched.passing, Optional(ElementsAre(1, 20)));
}

TEST(CureSearch, GivesUpWithinAFewRuns) {
  const Searched searched = search([](const Subset&) { return TrialOutcome::kFailsAsBefore; });
  EXPECT_EQ(searched.end, SearchEnd::kNoCure);
  EXPECT_LE(searched.runs, 9);
}

TEST(CureSearch, AFaultThatGoesAwayByItselfHasNoCure) {
  unsigned runs = 0;
  EXPECT_EQ(search([&](const Subset&) { return passes_if(++runs > 4); }).end, SearchEnd::kFlakyFailure);
}

TEST(CureSearch, LuckIsTakenForACureLessThanOnceInAHundred) {
  std::mt19937 random(1);
  for (const double chance_to_pass : {0.1, 0.3, 0.5, 0.7}) {
    std::bernoulli_distribution passes(chance_to_pass);
    int false_cures = 0;
    for (int program = 0; program < 1000; ++program) {
      if (!passes(random)) {
        false_cures += search([&](const Subset&) { return passes_if(passes(random)); }).end == SearchEnd::kCured;
      }
    }
    EXPECT_LT(false_cures, 10) << chance_to_pass;
  }
}

}  // namespace
}  // namespace vkvet
