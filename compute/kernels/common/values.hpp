#pragma once

// Input values as a function of the index, and the number formats. All of it is branch-free, so that loops vectorise.

#include <algorithm>
#include <bit>
#include <cstdint>
#include <span>
#include <string_view>

#include "base/text/text.hpp"
#include "quirks/model/result.hpp"

namespace vkvet {

// A permutation of 32-bit numbers that looks random.
constexpr std::uint32_t mix(std::uint32_t x) {
  x = (x ^ (x >> 16)) * 0x7feb352dU;
  x = (x ^ (x >> 15)) * 0x846ca68bU;
  return x ^ (x >> 16);
}

// Starts a stream of noise for one row of one tensor: element i is mix(key + i).
constexpr std::uint32_t stream_key(std::uint32_t seed, std::size_t tensor, std::uint64_t row = 0) {
  return mix(mix(mix(seed) + static_cast<std::uint32_t>((tensor << 24) + (row >> 32))) +
             static_cast<std::uint32_t>(row));
}

// The bits of an f16.
enum class Half : std::uint16_t {};

template <class T>
inline constexpr int kFractionBits = std::same_as<T, Half> ? 10 : 23;

// Rounds toward zero. For zero and f16's normal range only.
template <class T>
constexpr T narrow(float value) {
  if constexpr (std::same_as<T, Half>) {
    const auto bits = std::bit_cast<std::uint32_t>(value);
    const std::uint32_t magnitude = std::max((bits & 0x7fffffffU) >> 13, 112U << 10) - (112U << 10);
    return static_cast<Half>(((bits >> 16) & 0x8000U) | magnitude);
  } else {
    return value;
  }
}

constexpr float widen(float value) { return value; }

constexpr float widen(Half value) {
  const std::uint32_t bits = static_cast<std::uint16_t>(value);
  const std::uint32_t special = (bits & 0x7c00U) == 0x7c00U ? 0x7f800000U : 0;
  return std::bit_cast<float>(((bits & 0x8000U) << 16) | ((bits & 0x7fffU) << 13) | special) * 0x1p112F;
}

// A value of either sign with a magnitude in [1/4, 4), which uses all of T's precision and no more.
template <class T>
constexpr float real_value(std::uint32_t noise) {
  constexpr std::uint32_t kKept = 0x81ffffffU & (~0U << (23 - kFractionBits<T>));
  return std::bit_cast<float>((noise & kKept) + (125U << 23));
}

// 1 or 2 of either sign, so that no product of two exceeds 4.
constexpr float exact_value(std::uint32_t noise) { return std::bit_cast<float>((noise & 0x80800000U) + (127U << 23)); }

// Whether `actual` is `exact`, or one of the two values of type T around it. For T's normal range and zero.
template <class T>
constexpr bool is_rounding_of(double exact, float actual) {
  constexpr std::uint64_t kDropped = (std::uint64_t{1} << (52 - kFractionBits<T>)) - 1;
  const auto bits = std::bit_cast<std::uint64_t>(exact);
  const double wide = actual;
  return static_cast<int>(wide == std::bit_cast<double>(bits & ~kDropped)) |
         static_cast<int>(wide == std::bit_cast<double>((bits + kDropped) & ~kDropped));
}

// The distance between values of type T at `exact`, in T's normal range.
template <class T>
constexpr double ulp_at(double exact) {
  return std::bit_cast<double>(std::bit_cast<std::uint64_t>(exact) & (std::uint64_t{0x7ff} << 52)) /
         static_cast<double>(1U << kFractionBits<T>);
}

constexpr std::uint32_t bytes_of(std::string_view type) { return type == "f32" ? 4 : 2; }

// Calls `body` with a value of the host's type for "f16" or "f32".
template <class Body>
auto with_type(std::string_view type, Body body) {
  return type == "f16" ? body(Half{}) : body(float{});
}

template <class T, class Byte>
auto elements_of(std::span<Byte> bytes) {
  using Element = std::conditional_t<std::is_const_v<Byte>, const T, T>;
  return std::span(reinterpret_cast<Element*>(bytes.data()), bytes.size() / sizeof(T));
}

inline Mismatch wrong_value(std::uint64_t index, double expected, double actual) {
  return {"wrong", static_cast<std::int64_t>(index), formatted("{:.9g}", expected), formatted("{:.9g}", actual)};
}

// Cuts `count` elements from `first` at the ends of rows: body(row, first column, elements done so far, length).
template <class Body>
void for_each_row(std::uint64_t first, std::uint64_t count, std::uint64_t row_length, Body body) {
  for (std::uint64_t done = 0; done < count;) {
    const std::uint64_t column = (first + done) % row_length;
    const std::uint64_t length = std::min(count - done, row_length - column);
    body((first + done) / row_length, static_cast<std::uint32_t>(column), done, static_cast<std::uint32_t>(length));
    done += length;
  }
}

}  // namespace vkvet
