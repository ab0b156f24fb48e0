#include "compute/worker/shortlist.hpp"

#include <gmock/gmock.h>

namespace vkvet {
namespace {

using testing::ElementsAre;

TuningTrial trial_of(std::uint32_t tile_n, double microseconds) {
  return {.tuning = {{"tile_n", tile_n}, {kSplits, 1}},
          .tiling = {.m = 128, .n = tile_n, .k = 64, .lanes = 128},
          .median_us = microseconds};
}

TEST(Shortlist, KeepsATileThatWinsNearbyAndDropsASlowerTwinOfTheFastest) {
  const Shape shape{.m = 8192, .n = 128, .k = 4096};
  // The narrow tile wastes a third of its work here, and none where n is 96 or 192.
  const std::vector trials{trial_of(128, 100), trial_of(128, 102), trial_of(96, 150), trial_of(256, 400)};
  EXPECT_THAT(shortlist_of(trials, shape, {.processors = 16}, 6), ElementsAre(trials[0], trials[2]));
  EXPECT_THAT(shortlist_of(trials, shape, {.processors = 16}, 1), ElementsAre(trials[0]));
}

TEST(Shortlist, OnlyTheFastestKeepsSplitsThatWinNowhereNearby) {
  std::vector trials{trial_of(128, 100), trial_of(96, 150)};
  for (TuningTrial& trial : trials) {
    trial.other_splits = {64};
  }
  const std::vector<TuningTrial> kept = shortlist_of(trials, {.m = 8192, .n = 128, .k = 4096}, {.processors = 16}, 6);
  ASSERT_EQ(kept.size(), 2);
  EXPECT_THAT(kept[0].other_splits, ElementsAre(64));
  EXPECT_THAT(kept[1].other_splits, testing::IsEmpty());
}

}  // namespace
}  // namespace vkvet
