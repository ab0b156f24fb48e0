#pragma once

// The types of numbers that a case can give a shader.

#include <array>
#include <optional>
#include <string_view>

#include "compute/reference/values/scalar_type.hpp"

namespace vkvet {

struct NumberType {
  std::string_view name;
  reference::ScalarType scalar;
  bool is_signed = false;  // Of an integer.

  bool is_float() const { return reference::is_float(scalar); }
  std::uint32_t bytes() const { return reference::bytes_in(scalar); }
  // Of an integer. Those of 64 bits end where a double stops counting exactly.
  double least() const;
  double most() const;

  // Empty for a fraction, or a number out of range, as an integer.
  std::optional<std::uint64_t> bits_of(double value) const;
  double value_of(std::uint64_t bits) const;
};

inline constexpr auto kNumberTypes = std::to_array<NumberType>({
    {"f32", reference::ScalarType::kF32},
    {"f16", reference::ScalarType::kF16},
    {"bf16", reference::ScalarType::kBF16},
    {"f64", reference::ScalarType::kF64},
    {"u8", reference::ScalarType::kInt8},
    {"i8", reference::ScalarType::kInt8, true},
    {"u16", reference::ScalarType::kInt16},
    {"i16", reference::ScalarType::kInt16, true},
    {"u32", reference::ScalarType::kInt32},
    {"i32", reference::ScalarType::kInt32, true},
    {"u64", reference::ScalarType::kInt64},
    {"i64", reference::ScalarType::kInt64, true},
    {"bool", reference::ScalarType::kBool},
});

// The largest whole number up to which a double holds them all.
inline constexpr std::uint64_t kMostExactNumber = std::uint64_t{1} << 53;

// Null for any other name.
const NumberType* find_number_type(std::string_view name);

}  // namespace vkvet
