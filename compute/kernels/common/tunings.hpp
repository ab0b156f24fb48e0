#pragma once

// What is common to the tunings of all kernels: which a variant accepts, and which are worth a trial.

#include "compute/kernels/common/kernel.hpp"

namespace vkvet {

bool differ_only_in_splits(const Tuning& first, const Tuning& second);

// Sizes from a stored result or a pulled policy are used only if they are among the variant's own, apart from kSplits.
// Otherwise this is its first.
Tuning tuning_or_first(const Variant& variant, const Tuning& wanted);

// The variant's first tunings, no two of which differ only in kSplits. `most` is 0 for all. Unless it is 1, a short
// list comes whole.
std::vector<Tuning> likeliest_tunings(const Variant& variant, std::size_t most);

// The same tuning with the values of kSplits that a shape nearby is likeliest to want. Empty if it cannot split.
std::vector<Tuning> with_other_splits(const Variant& variant, const Tuning& tuning);

}  // namespace vkvet
