#pragma once

// Floating-point arithmetic that also says how far any conforming device may land from its result. The allowances are
// those of "Precision and Operation of SPIR-V Instructions" in the Vulkan specification.

#include <cmath>
#include <limits>
#include <numbers>

#include "compute/reference/values/doubt.hpp"
#include "compute/reference/values/scalar_type.hpp"

namespace vkvet::reference {

// T is float or double. 16-bit values are computed as floats, with their own Precision.
template <class T>
struct Bounded {
  T value = 0;
  float bound = 0;  // Infinite or NaN if the value is open.

  // A trivial pair of floats is passed as one small vector, and a loop that has such values does not vectorise.
  constexpr ~Bounded() {}  // NOLINT(modernize-use-equals-default)
};

inline constexpr float kNoBound = std::numeric_limits<float>::infinity();

// What a device must keep to in one instruction.
struct Precision {
  float ulp = 0x1p-23F;  // The largest unit in the last place, relative to the value.
  float smallest_normal = 0x1p-126F;
  float smallest_denormal = 0x1p-149F;
  float largest = std::numeric_limits<float>::max();
  bool keeps_denormals = false;  // DenormPreserve
  bool rounds_to_even = false;   // RoundingModeRTE
  bool keeps_order = false;      // NoContraction

  // Without any execution mode or decoration.
  static constexpr Precision of(ScalarType type) {
    if (type == ScalarType::kF16) {
      return {.ulp = 0x1p-10F, .smallest_normal = 0x1p-14F, .smallest_denormal = 0x1p-24F, .largest = 65504};
    }
    if (type == ScalarType::kBF16) {
      return {.ulp = 0x1p-7F, .smallest_denormal = 0x1p-133F, .largest = 0x1.fep127F};
    }
    // An f64 keeps the range of an f32 here, because bounds are floats.
    return type == ScalarType::kF64 ? Precision{.ulp = 0x1p-52F} : Precision{};
  }

  bool operator==(const Precision&) const = default;

  constexpr bool is_half() const { return ulp >= of(ScalarType::kF16).ulp; }

  // How far a result too small to be normal may move, by flushing or by rounding.
  constexpr float underflow() const { return keeps_denormals ? smallest_denormal : smallest_normal; }
};

template <class T>
float magnitude(T value) {
  return static_cast<float>(std::abs(value));
}

template <class T>
bool is_infinite(T value) {
  return std::abs(value) == std::numeric_limits<T>::infinity();
}

// A device may read a denormal operand as zero.
template <class T>
Bounded<T> as_operand(Bounded<T> x, const Precision& precision) {
  const bool may_flush = !precision.keeps_denormals && std::abs(x.value) < precision.smallest_normal && x.value != 0;
  const float flushed = std::max(magnitude(x.value), std::numeric_limits<float>::denorm_min());
  return {x.value, x.bound + (may_flush ? flushed : 0)};
}

// How a result came about.
struct Rounding {
  float carried = 0;      // The distance that the operands' bounds allow.
  float scale = 0;        // The magnitude at which a device may round.
  float ulps = 1;         // The operation's own allowance.
  bool is_exact = false;  // Nothing is rounded if the operands are exact.
  bool has_infinite_operand = false;
};

template <class T>
Bounded<T> rounded(T value, const Rounding& how, const Precision& precision) {
  const float size = magnitude(value);
  const bool is_tiny = std::abs(value) < precision.smallest_normal + how.carried;
  // Where operands differ, this result and the device's are rounded apart, and this one adds its half unit.
  const float ulps = how.carried == 0 ? how.ulps : how.ulps + 0.5F;
  const float own = ulps * precision.ulp * (how.scale + how.carried) + (is_tiny ? precision.underflow() : 0);
  const bool stays_exact = how.is_exact && how.carried == 0 && (!is_tiny || value == 0);
  const float bound = stays_exact ? 0 : how.carried + own;
  // Programs rely on infinities that they put in, as in masks. One that comes of overflow may be the largest number.
  const float beyond_range = how.has_infinite_operand && is_infinite(value) ? 0 : kNoBound;
  return {value,
          size + bound <= precision.largest || (stays_exact && size == precision.largest) ? bound : beyond_range};
}

// Whether a sum is exact in any order that a compiler may choose for it and its neighbours: that of small whole
// numbers, and the difference of two equal stand-ins for infinity.
template <class T>
bool is_exact_in_any_order(T a, T b, const Precision& precision) {
  constexpr float kStandInForInfinity = 1e30F;
  const bool are_whole = std::trunc(a) == a && std::trunc(b) == b;
  const bool are_small = (magnitude(a) + magnitude(b)) * precision.ulp <= 1;
  return a == 0 || b == 0 || (are_whole && are_small) || (a == -b && magnitude(a) > kStandInForInfinity);
}

// A compiler may regroup sums, so the rounding is that of the terms, which cancellation does not make smaller.
template <class T>
Bounded<T> sum(Bounded<T> a, Bounded<T> b, const Precision& precision) {
  const T value = a.value + b.value;
  const bool is_representable = value - a.value == b.value && value - b.value == a.value;
  const bool is_fixed = precision.keeps_order && (is_representable || precision.rounds_to_even);
  return rounded(value,
                 {.carried = a.bound + b.bound,
                  .scale = precision.keeps_order ? magnitude(value) : magnitude(a.value) + magnitude(b.value),
                  .is_exact = is_fixed || is_exact_in_any_order(a.value, b.value, precision),
                  .has_infinite_operand = is_infinite(a.value) || is_infinite(b.value)},
                 precision);
}

inline bool is_exact_product(float a, float b, float product) { return static_cast<double>(a) * b == product; }
inline bool is_exact_product(double a, double b, double product) { return std::fma(a, b, -product) == 0; }

template <class T>
Bounded<T> product(Bounded<T> a, Bounded<T> b, const Precision& precision) {
  const T value = a.value * b.value;
  const bool is_fixed = precision.keeps_order && precision.rounds_to_even;
  const float carried = magnitude(a.value) * b.bound + a.bound * (magnitude(b.value) + b.bound);
  // A product of bounds can underflow.
  const bool is_lost = a.bound != 0 && b.bound != 0;
  return rounded(value,
                 {.carried = carried,
                  .scale = magnitude(value),
                  .is_exact = !is_lost && (is_fixed || is_exact_product(a.value, b.value, value)),
                  .has_infinite_operand = is_infinite(a.value) || is_infinite(b.value)},
                 precision);
}

template <class T>
Bounded<T> quotient(Bounded<T> a, Bounded<T> b, const Precision& precision) {
  constexpr float kUlps = 3;  // The 2.5 of the specification, and this result's own half.
  const T value = a.value / b.value;
  const float least_divisor = magnitude(b.value) - b.bound;
  const bool is_in_range = least_divisor >= precision.smallest_normal && least_divisor * precision.smallest_normal <= 1;
  const Bounded<T> result = rounded(value,
                                    {.carried = (a.bound + magnitude(value) * b.bound) / least_divisor,
                                     .scale = magnitude(value),
                                     .ulps = kUlps,
                                     .is_exact = a.value == 0,
                                     .has_infinite_operand = is_infinite(a.value)},
                                    precision);
  const float outside_range = is_infinite(b.value) && value == 0 ? 0 : kNoBound;
  return {value, is_in_range ? result.bound : outside_range};
}

// 2^x to 12 digits, without a call, so that it vectorises. It saturates far outside the range of an f32.
inline double power_of_two(double x) {
  constexpr double kLimit = 1000;
  constexpr double kRoundsToWhole = 0x1.8p52;  // A sum with this has the nearest whole number in its low bits.
  constexpr int kTerms = 10;
  const double above_least = x < -kLimit ? -kLimit : x;
  const double limited = above_least > kLimit ? kLimit : above_least;
  const double shifted = limited + kRoundsToWhole;
  const double rest = (limited - (shifted - kRoundsToWhole)) * std::numbers::ln2;
  double series = 1;
#pragma GCC unroll 10
  for (int term = kTerms; term > 0; --term) {
    series = 1 + series * rest * (1.0 / term);
  }
  return series * std::bit_cast<double>((std::bit_cast<std::uint64_t>(shifted) + 1023) << 52);
}

template <class T>
Bounded<T> exponential(Bounded<T> x, double log2_of_base, const Precision& precision) {
  constexpr float kAlwaysUnderflows = -200;
  const double value = power_of_two(x.value * log2_of_base);
  const double highest = power_of_two((static_cast<double>(x.value) + x.bound) * log2_of_base);
  // The specification's allowance, and this result's own half unit.
  const float ulps = (precision.is_half() ? 1.5F : 3.5F) + 2 * (magnitude(x.value) + x.bound);
  const Bounded<T> result = rounded(static_cast<T>(value),
                                    {.carried = magnitude(highest - value),
                                     .scale = magnitude(value),
                                     .ulps = ulps,
                                     .has_infinite_operand = is_infinite(x.value)},
                                    precision);
  const bool is_zero = x.value + x.bound < kAlwaysUnderflows;
  return {is_zero ? 0 : result.value, is_zero ? 0 : result.bound};
}

// Whether every device sees the two in the same order. A device may assume that there is no NaN.
template <class T>
bool is_order_certain(Bounded<T> a, Bounded<T> b) {
  const float bounds = a.bound + b.bound;
  return std::abs(a.value - b.value) > bounds || (bounds == 0 && a.value == b.value);
}

// `a` if `takes_a`, which a comparison of the two decided. Either choice is near the other if that was close.
template <class T>
Bounded<T> extreme(Bounded<T> a, Bounded<T> b, bool takes_a) {
  const float own = takes_a ? a.bound : b.bound;
  const float either = a.bound > b.bound ? a.bound : b.bound;
  const float close = std::isunordered(a.value, b.value) ? kNoBound : either;
  return {takes_a ? a.value : b.value, is_order_certain(a, b) ? own : close};
}

template <class T>
Bounded<T> maximum(Bounded<T> a, Bounded<T> b) {
  return extreme(a, b, a.value > b.value || std::isnan(b.value));
}

template <class T>
Bounded<T> minimum(Bounded<T> a, Bounded<T> b) {
  return extreme(a, b, a.value < b.value || std::isnan(b.value));
}

}  // namespace vkvet::reference
