#pragma once

// What the decoders in formats/ share. Each is a struct with the layout of one of ggml's blocks, and with:
//   kName, kElements
//   kHasHalfScales        Only if each 16 elements have a scale of their own.
//   kReach, kQuietReach   The largest magnitude of an element, in a block of the full range and in a quiet one.
//   confine(range, noise) Brings a block of random bytes into that range.
//   encode(values)        For whole numbers from -4 to 4.
//   decode(values)

#include <array>

#include "compute/kernels/common/values.hpp"

namespace vkvet {

// What a random block holds. The last two stand for whole numbers that f16 has exactly. Exact sums leave room for few
// blocks of the full range, so the others are quiet.
enum class BlockRange { kReal, kFull, kQuiet };

// A real scale near `unit`, or else 1 or 2 of either sign.
inline Half scale_from(std::uint32_t noise, BlockRange range, float unit) {
  return narrow<Half>(range == BlockRange::kReal ? real_value<Half>(noise) * unit : exact_value(noise));
}

inline float sign_from(std::uint32_t noise) { return noise % 2 == 0 ? 1 : -1; }

// The byte that holds these two whole numbers from 0 to 15.
inline std::uint8_t nibble_pair(float low, float high) { return static_cast<std::uint8_t>(low + 16 * high); }

}  // namespace vkvet
