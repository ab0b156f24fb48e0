#pragma once

// Finds the changes that make a program fastest, within a budget. It knows the changes only by number.

#include <deque>
#include <functional>
#include <optional>

#include "base/os/interrupt.hpp"
#include "workflows/program/subset.hpp"
#include "workflows/tune/comparison.hpp"

namespace vkvet {

struct TimedRun {
  enum class End { kMeasured, kFailed, kMayHaveReset, kCutShort };

  End end = End::kMeasured;
  Figures figures;
  Seconds cost{0};      // What the run took of the budget.
  std::string failure;  // A clause.
};

// A set of changes, and how it did.
struct Contender {
  enum class Standing {
    kUntried,
    kFailed,
    kNoGain,
    kPromising,    // It looked faster. Either another looked better, or the search ended first.
    kUnconfirmed,  // It looked faster, and fresh rounds did not bear that out.
    kTradeOff,     // One figure is faster, and another much slower.
    kConfirmed,
  };

  Subset changes;
  Standing standing = Standing::kUntried;
  std::vector<Figures> runs;        // With a warm shader cache.
  std::vector<Figures> references;  // The runs of the search's base that were nearest to those.
  // Of the two, or after fresh rounds of those alone. Once it is confirmed, with the program as it was at first. Empty
  // if nothing was measured.
  RunComparison comparison;
  Seconds cost{0};  // Of its last run.
  std::string failure;
};

class SpeedSearch {
 public:
  // Makes one run, and cuts it short after that time. To stop the search, it throws.
  using Timer = std::function<TimedRun(const Subset&, Seconds)>;

  // The program has run once without changes, so its shader cache is warm, and `unchanged` is a second run.
  SpeedSearch(std::size_t candidates, const TimedRun& unchanged, Seconds budget, Timer timer);

  SpeedSearch(const SpeedSearch&) = delete;
  SpeedSearch& operator=(const SpeedSearch&) = delete;

  // From now on a gain is confirmed only if this passes with its changes. It gives no figures, and takes about `cost`.
  void require(std::function<TimedRun(const Subset&)> check, Seconds cost);

  // Call once. Throws std::runtime_error if a run without changes fails.
  void search();

  // A candidate each, in their order, and then the combinations that were tried. Of those that are confirmed, each
  // with more changes includes the others, and is faster.
  const std::deque<Contender>& contenders() const { return contenders_; }

  // Of the runs without changes.
  const std::vector<Figures>& unchanged_runs() const { return unchanged_.runs; }

 private:
  void screen();
  void race();
  void combine();
  void confirm(Contender& finalist);
  void build_on(Contender& winner);

  // The best first.
  std::vector<Contender*> promising();
  Seconds time_to_confirm();
  bool can_spare(Seconds time);
  bool passes_check(Contender& finalist);
  void note_failure(Contender& contender, TimedRun failed);
  // These three return false if the run gave no figures.
  bool run(Contender& contender, Seconds limit);
  bool warm_up(Contender& contender);
  bool measure(Contender& contender);

  Timer timer_;
  std::function<TimedRun(const Subset&)> check_;
  Seconds cost_of_check_{0};
  Seconds left_;
  Contender unchanged_;
  Contender* base_ = &unchanged_;  // What the others must beat: the last that was confirmed.
  std::deque<Contender> contenders_;
  bool may_have_reset_ = false;
};

}  // namespace vkvet
