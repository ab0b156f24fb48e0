#pragma once

// The types of scalars, and the 16-bit floating-point formats.

#include <bit>
#include <cstdint>

namespace vkvet::reference {

// Integers have no sign: the instruction says how to read them.
enum class ScalarType { kBool, kInt8, kInt16, kInt32, kInt64, kF16, kBF16, kF32, kF64 };

constexpr bool is_float(ScalarType type) { return type >= ScalarType::kF16; }

// A boolean takes a word in shared memory.
constexpr std::uint32_t bits_in(ScalarType type) {
  switch (type) {
    case ScalarType::kInt8:
      return 8;
    case ScalarType::kInt16:
    case ScalarType::kF16:
    case ScalarType::kBF16:
      return 16;
    case ScalarType::kInt64:
    case ScalarType::kF64:
      return 64;
    default:
      return 32;
  }
}

constexpr std::uint32_t bytes_in(ScalarType type) { return bits_in(type) / 8; }
constexpr bool is_64_bit(ScalarType type) { return bits_in(type) == 64; }
constexpr std::uint64_t mask_of(ScalarType type) { return ~std::uint64_t{0} >> (64 - bits_in(type)); }

constexpr ScalarType integer_type(std::uint32_t bits) {
  return ScalarType{static_cast<int>(ScalarType::kInt8) + std::countr_zero(bits / 8)};
}

constexpr std::int64_t sign_extended(std::uint64_t value, ScalarType type) {
  const std::uint32_t unused = 64 - bits_in(type);
  return static_cast<std::int64_t>(value << unused) >> unused;
}

inline constexpr std::uint32_t kF32Sign = 0x80000000;
inline constexpr std::uint32_t kF32Infinity = 0x7f800000;

constexpr float from_f16(std::uint32_t half) {
  constexpr std::uint32_t kExponent = 0x7c00;
  constexpr std::uint32_t kRebias = (127 - 15) << 23;
  const std::uint32_t magnitude = half & 0x7fff;
  const auto denormal = std::bit_cast<std::uint32_t>(static_cast<float>(static_cast<int>(magnitude)) * 0x1p-24F);
  const std::uint32_t normal = (magnitude << 13) + (magnitude >= kExponent ? 2 * kRebias : kRebias);
  return std::bit_cast<float>((half & 0x8000) << 16 | ((half & kExponent) == 0 ? denormal : normal));
}

// Rounds to the nearest, ties to even.
constexpr std::uint32_t to_f16(float value) {
  constexpr std::uint32_t kRebias = (127 - 15) << 23;
  constexpr std::uint32_t kSmallestNormal = (127 - 14) << 23;
  constexpr std::uint32_t kOverflow = (127 + 16) << 23;
  const auto bits = std::bit_cast<std::uint32_t>(value);
  const std::uint32_t magnitude = bits & ~kF32Sign;
  // Adding a half leaves the multiples of 2^-24 in the low bits, rounded.
  const std::uint32_t denormal = std::bit_cast<std::uint32_t>(std::bit_cast<float>(magnitude) + 0.5F) & 0x7ff;
  const std::uint32_t normal = (magnitude - kRebias + 0xfff + (magnitude >> 13 & 1)) >> 13;
  const std::uint32_t finite = magnitude < kSmallestNormal ? denormal : normal;
  const std::uint32_t special = magnitude > kF32Infinity ? 0x7e00 : 0x7c00;
  return (bits & kF32Sign) >> 16 | (magnitude >= kOverflow ? special : finite);
}

constexpr float from_bf16(std::uint32_t half) { return std::bit_cast<float>(half << 16); }

// Rounds to the nearest, ties to even.
constexpr std::uint32_t to_bf16(float value) {
  constexpr std::uint32_t kQuiet = 0x40;
  const auto bits = std::bit_cast<std::uint32_t>(value);
  return (bits & ~kF32Sign) > kF32Infinity ? bits >> 16 | kQuiet : (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
}

constexpr double float_value(std::uint64_t bits, ScalarType type) {
  const auto word = static_cast<std::uint32_t>(bits);
  if (bits_in(type) == 16) {
    return type == ScalarType::kF16 ? from_f16(word) : from_bf16(word);
  }
  return type == ScalarType::kF32 ? std::bit_cast<float>(word) : std::bit_cast<double>(bits);
}

constexpr std::uint64_t float_bits(double value, ScalarType type) {
  const auto single = static_cast<float>(value);
  if (bits_in(type) == 16) {
    return type == ScalarType::kF16 ? to_f16(single) : to_bf16(single);
  }
  return type == ScalarType::kF32 ? std::bit_cast<std::uint32_t>(single) : std::bit_cast<std::uint64_t>(value);
}

}  // namespace vkvet::reference
