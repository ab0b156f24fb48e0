#include "workflows/tune/speed_search.hpp"

#include <algorithm>

#include "quirks/model/result.hpp"

namespace vkvet {
namespace {

using Standing = Contender::Standing;

// Half the gain that counts, so that an unlucky run seldom drops a winner.
constexpr double kLeastPromise = 1.05;
// Scatter seldom makes one run look this much faster.
constexpr double kClearGain = 1.5;
// A gain in one figure does not pay for more than this loss in another.
constexpr double kMostSlowdown = 1.25;
constexpr std::size_t kCandidatesPerReference = 3;
constexpr std::size_t kReferencesCompared = 3;
// How many contenders each round of the race takes.
constexpr std::size_t kRaceWidths[]{5, 3};
constexpr std::size_t kMostCombined = 3;
constexpr unsigned kRoundsToCombine = 2;
constexpr std::size_t kRoundsBeforeGivingUp = 3;
// Runs vary in length.
constexpr double kTimeMargin = 1.2;

bool shows_promise(const RunComparison& comparison) {
  return best_speedup(comparison) >= kLeastPromise && overall_speedup(comparison) > 1;
}

bool is_trade_off(const RunComparison& comparison) {
  const bool is_much_slower = std::ranges::any_of(comparison, [](const FigureComparison& figure) {
    return figure.difference == SpeedDifference::kSlower && figure.speedup < 1 / kMostSlowdown;
  });
  return is_much_slower || overall_speedup(comparison) <= 1;
}

std::span<const Figures> last_of(const std::vector<Figures>& runs, std::size_t count) {
  return std::span(runs).last(std::min(count, runs.size()));
}

}  // namespace

SpeedSearch::SpeedSearch(std::size_t candidates, const TimedRun& unchanged, Seconds budget, Timer timer)
    : timer_(std::move(timer)), left_(budget), unchanged_{.runs = {unchanged.figures}, .cost = unchanged.cost} {
  for (std::size_t candidate = 0; candidate < candidates; ++candidate) {
    contenders_.push_back({.changes = {candidate}});
  }
}

void SpeedSearch::require(std::function<TimedRun(const Subset&)> check, Seconds cost) {
  check_ = std::move(check);
  cost_of_check_ = cost;
}

void SpeedSearch::search() {
  screen();
  race();
  combine();
  // Each further try would be another chance for luck, so the next best gets one only after a real difference.
  for (Contender* finalist : promising()) {
    confirm(*finalist);
    if (finalist->standing != Standing::kTradeOff && finalist->standing != Standing::kFailed) {
      return;
    }
  }
}

// One warm run of each candidate, for as long as there is time left to confirm the best.
void SpeedSearch::screen() {
  for (std::size_t index = 0; index < contenders_.size(); ++index) {
    const bool needs_reference = index % kCandidatesPerReference == 0;
    if (may_have_reset_ || !can_spare(base_->cost * (needs_reference ? 3 : 2))) {
      return;
    }
    if (needs_reference && !run(*base_, left_)) {
      return;
    }
    Contender& contender = contenders_[index];
    contender.changes.insert(base_->changes.begin(), base_->changes.end());
    if (!warm_up(contender) || !measure(contender)) {
      continue;
    }
    // A clear gain is confirmed at once, so that neither the end of the budget nor an interrupt loses it. Once
    // such a gain has come to nothing, the machine is too noisy for that.
    const bool is_noisy = std::ranges::count(contenders_, Standing::kUnconfirmed, &Contender::standing) > 0;
    if (!is_noisy && contender.standing == Standing::kPromising && best_speedup(contender.comparison) >= kClearGain) {
      confirm(contender);
    }
    if (contender.standing == Standing::kConfirmed) {
      build_on(contender);
    }
  }
}

// The rest of the search looks for what adds to the winner, also among those that looked good without it.
void SpeedSearch::build_on(Contender& winner) {
  for (const Contender* earlier : promising()) {
    contenders_.push_back({.changes = earlier->changes});
  }
  base_ = &winner;
}

// Rounds of those that look best, from which the losers drop out.
void SpeedSearch::race() {
  for (const std::size_t width : kRaceWidths) {
    std::vector<Contender*> field = promising();
    field.resize(std::min(field.size(), width));
    if (field.empty() || !can_spare(base_->cost + field.front()->cost)) {
      return;
    }
    run(*base_, left_);
    for (Contender* contender : field) {
      if (can_spare(contender->cost)) {
        measure(*contender);
      }
    }
  }
}

// Adds the other winners to the best, one at a time, and keeps each that makes it faster still.
void SpeedSearch::combine() {
  std::vector<Contender*> winners = promising();
  winners.resize(std::min(winners.size(), kMostCombined));
  if (winners.empty()) {
    return;
  }
  Contender* best = winners.front();
  for (const Contender* other : std::span(winners).subspan(1)) {
    if (may_have_reset_ || !can_spare(best->cost * (1 + 2 * kRoundsToCombine))) {
      return;
    }
    Contender& both = contenders_.emplace_back(Contender{.changes = best->changes});
    both.changes.insert(other->changes.begin(), other->changes.end());
    bool is_measured = warm_up(both);
    for (unsigned round = 0; round < kRoundsToCombine && is_measured; ++round) {
      is_measured = measure(both) && measure(*best);
    }
    // A change stays only for a gain that counts by itself: each one is a path that fewer users test.
    const RunComparison added =
        is_measured ? compare_runs(last_of(best->runs, kRoundsToCombine), both.runs) : RunComparison();
    if (is_measured && best_speedup(added) >= kLeastRatio && overall_speedup(added) >= kLeastPromise) {
      best = &both;
    } else if (both.standing == Standing::kPromising) {
      both.standing = Standing::kNoGain;
    }
  }
}

// The best of many noisy runs looks better than it is, so only these fresh rounds count. Their order alternates, so
// that a drift, as of a GPU that warms up, favours neither side.
void SpeedSearch::confirm(Contender& finalist) {
  for (std::size_t rounds = 1; rounds <= kMostRoundsToConfirm; ++rounds) {
    const std::size_t rounds_needed = std::max(rounds, kLeastRoundsToConfirm) - rounds + 1;
    if (base_->standing == Standing::kFailed ||
        left_ < (base_->cost + finalist.cost) * (rounds == 1 ? rounds_needed : 1)) {
      return;
    }
    Contender& first = rounds % 2 == 0 ? finalist : *base_;
    Contender& second = rounds % 2 == 0 ? *base_ : finalist;
    if (!run(first, left_) || !run(second, left_)) {
      return;
    }
    finalist.comparison = compare_runs(last_of(base_->runs, rounds), last_of(finalist.runs, rounds));
    if (confirmed_speedup(finalist.comparison) > 1) {
      if (!passes_check(finalist)) {
        return;
      }
      finalist.standing = is_trade_off(finalist.comparison) ? Standing::kTradeOff : Standing::kConfirmed;
      if (base_ != &unchanged_) {
        finalist.comparison = chained(base_->comparison, finalist.comparison);
      }
      return;
    }
    const double needed = rounds < kLeastRoundsToConfirm ? kLeastPromise : kLeastRatio;
    if (rounds >= kRoundsBeforeGivingUp && best_speedup(finalist.comparison) < needed) {
      break;
    }
  }
  finalist.standing = Standing::kUnconfirmed;
}

// One that has held up over more runs comes before one that was lucky once, and a combination before its parts.
std::vector<Contender*> SpeedSearch::promising() {
  std::vector<Contender*> found;
  for (Contender& contender : contenders_) {
    if (contender.standing == Standing::kPromising && std::ranges::includes(contender.changes, base_->changes)) {
      found.push_back(&contender);
    }
  }
  std::ranges::stable_sort(found, std::greater(), [](const Contender* contender) {
    return std::tuple(contender->changes.size(), contender->runs.size() > 1, overall_speedup(contender->comparison));
  });
  return found;
}

Seconds SpeedSearch::time_to_confirm() {
  const std::vector<Contender*> best = promising();
  const Seconds round = base_->cost + (best.empty() ? base_->cost : best.front()->cost);
  return round * kLeastRoundsToConfirm * kTimeMargin + cost_of_check_;
}

// A winner that has failed since is none, and nothing can be built on it.
bool SpeedSearch::can_spare(Seconds time) {
  return base_->standing != Standing::kFailed && left_ >= time + time_to_confirm();
}

bool SpeedSearch::run(Contender& contender, Seconds limit) {
  TimedRun timed = timer_(contender.changes, limit);
  left_ -= timed.cost;
  if (timed.end == TimedRun::End::kMeasured) {
    contender.cost = timed.cost;
    contender.runs.push_back(std::move(timed.figures));
    return true;
  }
  if (timed.end == TimedRun::End::kCutShort) {
    return false;
  }
  if (contender.changes.empty()) {
    throw std::runtime_error(
        concat("a run without any change failed: ", timed.failure, ". A program must work every time to be tuned"));
  }
  note_failure(contender, std::move(timed));
  return false;
}

bool SpeedSearch::passes_check(Contender& finalist) {
  TimedRun checked = check_ ? check_(finalist.changes) : TimedRun();
  left_ -= checked.cost;
  if (checked.end == TimedRun::End::kMeasured) {
    return true;
  }
  note_failure(finalist, std::move(checked));
  return false;
}

void SpeedSearch::note_failure(Contender& contender, TimedRun failed) {
  may_have_reset_ = may_have_reset_ || failed.end == TimedRun::End::kMayHaveReset;
  contender.standing = Standing::kFailed;
  contender.failure = std::move(failed.failure);
}

// Other settings mean other shaders, and the run that compiles them may be several times slower.
bool SpeedSearch::warm_up(Contender& contender) {
  const bool passed = run(contender, left_ - time_to_confirm());
  contender.runs.clear();
  return passed;
}

bool SpeedSearch::measure(Contender& contender) {
  if (!run(contender, left_ - time_to_confirm())) {
    return false;
  }
  std::ranges::copy(last_of(base_->runs, kReferencesCompared), std::back_inserter(contender.references));
  contender.comparison = compare_runs(contender.references, contender.runs);
  contender.standing = shows_promise(contender.comparison) ? Standing::kPromising : Standing::kNoGain;
  return true;
}

}  // namespace vkvet
