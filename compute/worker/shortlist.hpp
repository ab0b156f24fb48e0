#pragma once

#include <span>

#include "quirks/policy/cost_model.hpp"

namespace vkvet {

// Which of the trials on one case are worth checking and storing: the fastest, and those that the cost model expects to
// beat it on shapes nearby. The next fastest would not do, since they tend to be its near twins.
//
// All but the fastest also lose the splits that win on none of those shapes, except that any may be left unsplit.
//
// `trials` come the fastest first, and so do those that are returned, of which there are at most `most`.
std::vector<TuningTrial> shortlist_of(std::span<const TuningTrial> trials, const Shape& timed_on,
                                      const DeviceCosts& device, std::size_t most);

}  // namespace vkvet
