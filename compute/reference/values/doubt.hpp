#pragma once

// Beside each value travels its doubt: how far the value on a real device may differ from the one computed here. It is
// one of four things, in rising order:
//
//   exact      every device has these bits
//   bounded    every device has a floating-point number within some distance of this one
//   open       the specification lets the device choose
//   undefined  the shader has no right to the value; the doubt names the origin of that
//
// A doubt has two forms. That of a floating-point value is in *number form*: its bound as the bits of an f32. That of
// an integer, a boolean or memory is in *bit form*: a 16-bit code for each 16 bits of the value. So a bound survives
// when halves are packed into words, or when floats pass through an array of integers.
//
// All of this is branch-free, so that loops over lanes vectorise.

#include <algorithm>
#include <bit>
#include <cstdint>

namespace vkvet::reference {

using Doubt = std::uint32_t;

// Says which hazard made a value undefined: see checks/hazard_log.hpp.
using Origin = std::uint32_t;
inline constexpr Origin kLastOrigin = 0x7fff;

// A code is 0, or a bound's leading 13 bits and a format, or kOpenCode and a format, or kUndefinedCode and an origin.
inline constexpr std::uint32_t kCodeMask = 0xffff;
inline constexpr std::uint32_t kOpenCode = 0x7f80;
inline constexpr std::uint32_t kUndefinedCode = 0x8000;
inline constexpr std::uint32_t kFormatMask = 3;

// What the 16 bits under a code are. The code of an f32's low half has further bits of the bound.
enum class CodeFormat : std::uint32_t { kBits, kF16, kBF16, kHighHalfOfF32 };

constexpr std::uint32_t low_code(Doubt doubt) { return doubt & kCodeMask; }
constexpr std::uint32_t high_code(Doubt doubt) { return doubt >> 16; }
constexpr Doubt from_codes(std::uint32_t low, std::uint32_t high) { return low | high << 16; }
constexpr CodeFormat format_of_code(std::uint32_t code) {
  return code < kUndefinedCode ? CodeFormat{code & kFormatMask} : CodeFormat::kBits;
}

// These three mean the same in both forms.
inline constexpr Doubt kExact = 0;
inline constexpr Doubt kOpen = from_codes(kOpenCode, kOpenCode);
constexpr Doubt undefined_by(Origin origin) { return from_codes(kUndefinedCode | origin, kUndefinedCode | origin); }

// Marks the low word of an inexact f64, whose high word has the bound as an f32 would.
inline constexpr Doubt kLowWordOfF64 = from_codes(kOpenCode + 4, kOpenCode + 4);

// These are for number form, and for what spread() returns.
constexpr bool is_bounded(Doubt doubt) { return high_code(doubt) < kOpenCode; }
constexpr bool is_undefined(Doubt doubt) { return high_code(doubt) >= kUndefinedCode; }
constexpr Origin origin_of(Doubt doubt) { return doubt & kLastOrigin; }
constexpr float bound_of(Doubt doubt) { return std::bit_cast<float>(doubt); }

// A bound that is infinite or NaN gives kOpen.
constexpr Doubt doubt_of(float bound) {
  const auto bits = std::bit_cast<Doubt>(bound);
  return is_bounded(bits) ? bits : kOpen;
}

// The doubt of anything that is computed from all of a value in bit form: exact, open or undefined.
constexpr Doubt spread(Doubt bits) {
  const std::uint32_t low = low_code(bits);
  const std::uint32_t high = high_code(bits);
  const std::uint32_t worst = low > high ? low : high;
  const Doubt defined = worst > kFormatMask ? kOpen : kExact;
  return worst >= kUndefinedCode ? from_codes(worst, worst) : defined;
}

// Of two doubts in number form, or two that are spread. Unlike std::max it takes no references, which hinder vectors.
constexpr Doubt worse(Doubt a, Doubt b) { return a > b ? a : b; }

// From number form to the code of a 16-bit float.
constexpr Doubt half_to_bit_form(Doubt number, CodeFormat format) {
  constexpr Doubt kDropped = from_codes(kCodeMask, kFormatMask);
  const std::uint32_t bound = is_bounded(number) ? high_code((number + kDropped) & ~kDropped) : kOpenCode;
  return is_undefined(number) ? high_code(number) : bound | static_cast<std::uint32_t>(format);
}

constexpr Doubt half_to_number_form(Doubt bits, CodeFormat format) {
  const std::uint32_t code = low_code(bits);
  const bool is_bound = code < kOpenCode && CodeFormat{code & kFormatMask} == format;
  return is_bound ? from_codes(0, code & ~kFormatMask) : spread(code);
}

// The low code of an inexact f32 has this bit, and below it the next 11 bits of the bound.
inline constexpr std::uint32_t kLowHalfOfF32 = 0x2000;
inline constexpr std::uint32_t kLowBoundMask = 0x1ffc;
inline constexpr int kLowBoundShift = 5;

constexpr Doubt f32_to_bit_form(Doubt number) {
  constexpr Doubt kDropped = 0x7f;
  constexpr auto kFormat = static_cast<std::uint32_t>(CodeFormat::kHighHalfOfF32);
  const Doubt rounded = number + kDropped;
  const std::uint32_t low = number == kExact ? 0 : kLowHalfOfF32 | (rounded >> kLowBoundShift & kLowBoundMask);
  const Doubt bounded = from_codes(low, high_code(rounded) | kFormat);
  const Doubt defined = is_bounded(rounded) ? bounded : from_codes(kOpenCode, kOpenCode | kFormat);
  return is_undefined(number) ? number : defined;
}

constexpr Doubt f32_to_number_form(Doubt bits) {
  const std::uint32_t high = high_code(bits);
  const std::uint32_t low = low_code(bits);
  const bool high_fits = high < kOpenCode && CodeFormat{high & kFormatMask} == CodeFormat::kHighHalfOfF32;
  const bool low_fits = (low & ~kLowBoundMask) == kLowHalfOfF32;
  const Doubt bound = from_codes(0, high & ~kFormatMask) | (low & kLowBoundMask) << kLowBoundShift;
  return high_fits && low_fits ? bound : spread(bits);
}

}  // namespace vkvet::reference
