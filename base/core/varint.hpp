#pragma once

// Base-128 numbers (LEB128): seven bits to a byte, the lowest first, with the top bit set on all but the last byte.

#include <cstdint>
#include <string>
#include <string_view>

#include "base/core/format_error.hpp"

namespace vkvet {

inline void append_varint(std::string& bytes, std::uint64_t value) {
  for (; value >= 0x80; value >>= 7) {
    bytes += static_cast<char>(value | 0x80);
  }
  bytes += static_cast<char>(value);
}

inline std::uint64_t take_long_varint(std::string_view& bytes) {
  std::uint64_t value = 0;
  for (int shift = 0; shift < 64 && !bytes.empty(); shift += 7) {
    const auto byte = static_cast<unsigned char>(bytes.front());
    bytes.remove_prefix(1);
    value |= std::uint64_t{byte & 0x7fU} << shift;
    if (byte < 0x80) {
      return value;
    }
  }
  throw_damaged_record();
}

// Takes a number off the front of `bytes`. Throws FormatError if there is none.
inline std::uint64_t take_varint(std::string_view& bytes) {
  // Nearly all have one byte or two, and decoding them is much of what opening a policy costs.
  if (bytes.size() >= 2) {
    const std::uint64_t first = static_cast<unsigned char>(bytes[0]);
    const std::uint64_t second = static_cast<unsigned char>(bytes[1]);
    if (first < 0x80) {
      bytes.remove_prefix(1);
      return first;
    }
    if (second < 0x80) {
      bytes.remove_prefix(2);
      return (first & 0x7fU) | second << 7;
    }
  }
  return take_long_varint(bytes);
}

}  // namespace vkvet
