#pragma once

// Finds the fewest changes that make a failing run pass. It knows the changes only by number, so the one search serves
// a case of an engine's tests and a user's whole program.

#include <functional>
#include <map>
#include <optional>

#include "workflows/program/subset.hpp"

namespace vkvet {

// Inputs may be random and faults may be races, so neither one failure nor one pass proves anything.
inline constexpr unsigned kTriesToConfirm = 3;

// How a run with some changes went, beside the first run without any.
enum class TrialOutcome {
  kPasses,
  kFailsAsBefore,
  kFailsDifferently,  // A change broke the run, or mended one fault and so uncovered another.
};

enum class SearchEnd {
  kCured,
  kNoCure,
  kFlakyFailure,  // It does not fail every time, so a pass proves nothing.
  kFlakyCure,     // What passed once failed when it was run again.
};

class CureSearch {
 public:
  // `run` makes one run. To stop the search, it throws.
  CureSearch(std::size_t candidates, std::function<TrialOutcome(const Subset&)> run)
      : candidates_(candidates), run_(std::move(run)) {}

  // Call once, after a run without changes has failed. A cure among the first n candidates costs about 2 log2(n) runs,
  // and seven more tell it from luck.
  SearchEnd search();

  // After kCured the cure, from which no change can be left out. Otherwise the smallest subset that passed a run.
  const std::optional<Subset>& passing() const { return passing_; }

 private:
  bool fails_every_time();
  std::optional<Subset> find_passing();
  std::optional<Subset> search_group(std::size_t first, std::size_t end);
  Subset shrink(const Subset& passing);
  SearchEnd confirm(const Subset& cure);
  // Runs a subset only the first time that it is asked about.
  TrialOutcome trial(const Subset& subset);

  std::size_t candidates_;
  std::function<TrialOutcome(const Subset&)> run_;
  std::map<Subset, TrialOutcome> trials_;
  Subset disruptive_;  // Alone, each makes the run fail differently.
  std::optional<Subset> passing_;
};

}  // namespace vkvet
