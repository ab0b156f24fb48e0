#pragma once

// The bytes of a stored record that are still to be read. Numbers in them are base-128 (LEB128): seven bits to a byte,
// the lowest first, with the top bit set on all but the last byte.

#include <cstdint>
#include <limits>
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

// Each function throws FormatError if the bytes do not hold what it takes.
class RecordBytes {
 public:
  // A short record can repeat a long text many times: `most_decoded` bounds the memory of the decoded value.
  explicit RecordBytes(std::string_view bytes, std::size_t most_decoded = std::numeric_limits<std::size_t>::max())
      : next_(bytes.data()), end_(bytes.data() + bytes.size()), memory_left_(most_decoded) {}

  std::uint64_t take_varint() {
    // Nearly all have one byte or two, and decoding them is much of what opening a policy costs.
    if (bytes_left() >= 2) {
      const std::uint64_t first = static_cast<unsigned char>(next_[0]);
      const std::uint64_t second = static_cast<unsigned char>(next_[1]);
      if (first < 0x80) {
        next_ += 1;
        return first;
      }
      if (second < 0x80) {
        next_ += 2;
        return (first & 0x7fU) | second << 7;
      }
    }
    return take_long_varint();
  }

  std::string_view take(std::uint64_t count) {
    expect_sound_record(count <= bytes_left());
    const std::string_view taken(next_, count);
    next_ += count;
    return taken;
  }

  // Counts memory that the decoded value is about to use.
  void spend(std::size_t bytes) {
    expect_sound_record(bytes <= memory_left_);
    memory_left_ -= bytes;
  }

  // The same for a container, each of whose items takes at least a byte of the record.
  void spend_on_items(std::uint64_t count, std::size_t item_bytes) {
    expect_sound_record(count <= bytes_left());
    spend(count * item_bytes);
  }

  void expect_end() const { expect_sound_record(next_ == end_); }

 private:
  [[gnu::noinline]] std::uint64_t take_long_varint() {
    constexpr std::size_t kLongest = 10;
    std::uint64_t value = 0;
    for (std::size_t index = 0; index < kLongest && index < bytes_left(); ++index) {
      const auto byte = static_cast<unsigned char>(next_[index]);
      value |= std::uint64_t{byte & 0x7fU} << (7 * index);
      if (byte < 0x80) {
        next_ += index + 1;
        return value;
      }
    }
    throw_damaged_record();
  }

  std::size_t bytes_left() const { return static_cast<std::size_t>(end_ - next_); }

  const char* next_;
  const char* end_;
  std::size_t memory_left_;
};

}  // namespace vkvet
