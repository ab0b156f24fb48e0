#pragma once

// How several attempts at one case and variant make one result.

#include "quirks/model/result.hpp"

namespace vkvet {

// Makes the samples of a first attempt its first round.
void begin_rounds(Result& result);

// A failure outlasts any number of passes, and a pass with samples adds a round. An attempt that neither has a verdict
// nor compiled does not count, unless it shows a user's shader to be unfit.
void add_attempt(Result& result, const Result& attempt);

}  // namespace vkvet
