#pragma once

// When one time may be called longer than another. Policy's `slow`, `diff` and `ci` all ask here.

#include "quirks/model/result.hpp"

namespace vkvet {

// A real difference needs this many rounds on each side, and kLeastRatio between the sides' nearest rounds.
inline constexpr std::size_t kLeastRounds = 3;

// On a case whose largest tensor is smaller, the cost of a dispatch hides that of the kernel, and a large tile is
// mostly padding. Such a case says nothing about a model's speed.
inline constexpr std::uint64_t kLeastTellingBytes = std::uint64_t{8} << 20;

// How one result was timed, in any one unit.
struct Timing {
  std::size_t rounds = 0;  // Fresh processes that timed it. The next three are of their medians.
  double fastest_round = 0;
  double median_round = 0;
  double slowest_round = 0;
  double best_sample = 0;  // Zero if no samples were kept.
};

// In microseconds.
Timing timing_of(const Result& result);

// `noise` is a ratio that the gap must also exceed: see timing_noise().
bool is_proven_slower(const Timing& slow, const Timing& fast, double noise = 1);

}  // namespace vkvet
