#pragma once

#include "base/json/json.hpp"
#include "quirks/evidence/inheritance.hpp"

namespace vkvet {

// A stretch of driver builds on which one result failed. Nothing is known of the versions between two named builds.
struct Transition {
  std::string case_id;
  std::string variant;
  Outcome outcome = Outcome::kWrong;  // On the first bad build.
  const Evidence* last_good = nullptr;
  const Evidence* first_bad = nullptr;  // Never null, nor is the next.
  const Evidence* last_bad = nullptr;
  const Evidence* first_fixed = nullptr;
  // Stored builds that did not run it: between last good and first bad, and after the last bad up to the first fixed.
  std::vector<const Evidence*> untested_before;
  std::vector<const Evidence*> untested_after;
};

// `lineage` is from lineage_of(). The transitions point into it, and are sorted by case, variant and age.
std::vector<Transition> find_transitions(std::span<const Evidence* const> lineage);

// {"case", "variant", "outcome", "last_good", "first_bad", "last_bad", "first_fixed", "untested_before",
// "untested_after"}, where a build is {"build", "version", "info"} or null.
Json transition_json(const Transition& transition);

}  // namespace vkvet
