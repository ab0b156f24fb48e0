#pragma once

// How each value of the binary form (codec.hpp) starts: with a base-128 number, whose low bits are its kind.

#include <cstddef>
#include <cstdint>

namespace vkvet::codec {

// What the rest of the first number means, and what follows it.
enum class Wire : std::uint8_t {
  kNumber,        // The value itself.
  kEightBytes,    // Nothing. A double or a large integer follows, little-endian.
  kText,          // A length. That many bytes follow.
  kRepeatedText,  // The index of an earlier kText that was not empty.
  kList,          // A count. That many values follow; in a map, keys and values take turns.
  kRecord,        // Nothing. Names and values take turns until kEnd.
  kEnd,
  kRepeatedNames,  // The index of an earlier kRecord, in the order of their ends. A value follows for each of its
                   // names.
};

inline constexpr int kWireBits = 3;
inline constexpr std::uint64_t kWireMask = (1U << kWireBits) - 1;

// A bit for each field of a struct, in the order of its list, that is set if a record has that field.
using FieldMask = std::uint64_t;
inline constexpr std::size_t kMostFields = 64;

// Its address stands for the type.
template <class T>
inline constexpr char kTypeTag = 0;

}  // namespace vkvet::codec
