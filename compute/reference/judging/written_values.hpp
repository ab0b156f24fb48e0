#pragma once

// Reads written bytes as the values that they are. Their doubts say which of them are floats.

#include <functional>

#include "compute/reference/execution.hpp"
#include "compute/reference/values/scalar_type.hpp"

namespace vkvet::reference {

struct WrittenValue {
  std::uint64_t offset = 0;  // In the buffer.
  std::uint32_t bytes = 0;
  std::optional<ScalarType> float_type;  // Nothing for plain bits.
  std::uint64_t bits = 0;
  std::optional<float> bound;  // 0 if it is exact, and nothing if it is open or undefined.

  double number() const { return float_value(bits, *float_type); }
  // What other bytes hold at the same place. They start at the start of the buffer.
  std::uint64_t bits_in(std::span<const std::byte> buffer) const;
  // Bits of this value's type, as a number or in hexadecimal.
  std::string text_of(std::uint64_t some_bits) const;
};

void for_each_value(const WrittenBytes& run, const std::function<void(const WrittenValue&)>& visit);

}  // namespace vkvet::reference
