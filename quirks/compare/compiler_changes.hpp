#pragma once

// What changed in what a compiler made of a result's shaders.

#include "quirks/compare/comparison.hpp"

namespace vkvet {

// Both are empty if nothing changed by over 10%, or if the two results ran with tunings that a search chose
// differently. A change in the spills; `ratio` is over 1 if there are more.
std::optional<Change> compare_spills(const Result& before, const Result& after);
// A change in the other figures, or in the time to compile where that is seconds.
std::optional<Change> compare_statistics(const Result& before, const Result& after);

// Whether compare_spills() finds more.
bool spills_more(const Result& before, const Result& after);

}  // namespace vkvet
