#include "workflows/doctor/cure_search.hpp"

#include <algorithm>
#include <vector>

namespace vkvet {
namespace {

Subset range(std::size_t first, std::size_t end) {
  Subset subset;
  for (std::size_t candidate = first; candidate < end; ++candidate) {
    subset.insert(candidate);
  }
  return subset;
}

}  // namespace

SearchEnd CureSearch::search() {
  if (!fails_every_time()) {
    return SearchEnd::kFlakyFailure;
  }
  trials_[{}] = TrialOutcome::kFailsAsBefore;
  const std::optional<Subset> passing = find_passing();
  if (!passing) {
    return SearchEnd::kNoCure;
  }
  passing_ = shrink(*passing);
  return confirm(*passing_);
}

bool CureSearch::fails_every_time() {
  bool passed = false;
  for (unsigned tries = 1; tries < kTriesToConfirm; ++tries) {
    passed |= run_({}) == TrialOutcome::kPasses;
  }
  return !passed;
}

// Groups that double in size try the likeliest candidates nearly alone, and the long tail in a run or two. Only then
// are they joined, for a cure that needs changes from several.
std::optional<Subset> CureSearch::find_passing() {
  for (std::size_t first = 0, size = 1; first < candidates_; first += size, size *= 2) {
    if (auto found = search_group(first, std::min(first + size, candidates_))) {
      return found;
    }
  }
  const Subset all = range(0, candidates_);
  Subset harmless = all;
  std::erase_if(harmless, [&](std::size_t candidate) { return disruptive_.contains(candidate); });
  std::vector<Subset> unions{harmless};
  for (const std::size_t candidate : disruptive_) {
    unions.push_back(harmless);
    unions.back().insert(candidate);
  }
  unions.push_back(all);
  for (const Subset& subset : unions) {
    if (trial(subset) == TrialOutcome::kPasses) {
      return subset;
    }
  }
  return std::nullopt;
}

// A candidate that breaks the run would hide a cure in its group, so such a group is halved until it stands alone.
std::optional<Subset> CureSearch::search_group(std::size_t first, std::size_t end) {
  std::vector<std::pair<std::size_t, std::size_t>> pending{{first, end}};
  while (!pending.empty()) {
    const auto [from, to] = pending.back();
    pending.pop_back();
    const TrialOutcome outcome = trial(range(from, to));
    if (outcome == TrialOutcome::kPasses) {
      return range(from, to);
    }
    if (outcome == TrialOutcome::kFailsDifferently && to - from == 1) {
      disruptive_.insert(from);
    } else if (outcome == TrialOutcome::kFailsDifferently) {
      const std::size_t middle = from + (to - from) / 2;
      pending.emplace_back(middle, to);
      pending.emplace_back(from, middle);
    }
  }
  return std::nullopt;
}

// The last change of the shortest prefix that passes is needed. The rest is then looked for among those before it.
Subset CureSearch::shrink(const Subset& passing) {
  Subset needed;
  std::vector<std::size_t> open(passing.begin(), passing.end());
  const auto passes_with_prefix = [&](std::size_t length) {
    Subset subset = needed;
    subset.insert(open.begin(), open.begin() + static_cast<std::ptrdiff_t>(length));
    return trial(subset) == TrialOutcome::kPasses;
  };
  while (!passes_with_prefix(0)) {
    std::size_t too_short = 0;
    std::size_t enough = open.size();
    while (enough - too_short > 1) {
      const std::size_t middle = (too_short + enough) / 2;
      if (passes_with_prefix(middle)) {
        enough = middle;
      } else {
        too_short = middle;
      }
    }
    needed.insert(open[enough - 1]);
    open.resize(enough - 1);
  }
  return needed;
}

// The pass that the search found may be the luckiest of many, so it does not count. Runs without the cure come between
// the fresh ones, for a fault that has gone away by itself, as with a cache that is now warm.
SearchEnd CureSearch::confirm(const Subset& cure) {
  for (unsigned tries = 0; tries < kTriesToConfirm; ++tries) {
    if (tries > 0 && run_({}) == TrialOutcome::kPasses) {
      return SearchEnd::kFlakyFailure;
    }
    if (run_(cure) != TrialOutcome::kPasses) {
      return SearchEnd::kFlakyCure;
    }
  }
  return SearchEnd::kCured;
}

TrialOutcome CureSearch::trial(const Subset& subset) {
  if (const auto known = trials_.find(subset); known != trials_.end()) {
    return known->second;
  }
  const TrialOutcome outcome = run_(subset);
  trials_[subset] = outcome;
  if (outcome == TrialOutcome::kPasses && (!passing_ || subset.size() < passing_->size())) {
    passing_ = subset;
  }
  return outcome;
}

}  // namespace vkvet
