#pragma once

// The binary form of everything that vkvet stores, from each struct's list of fields (fields.hpp).
//
// A value starts with a base-128 number whose low three bits are its Wire kind, so a reader can skip a value that it
// does not know. A struct is its fields, each after its name. A reader skips unknown names and leaves absent fields at
// their defaults, so older and newer programs read each other's records. Text is written out once, and later by its
// number, which makes a name cost a byte or two.

#include <array>
#include <bit>
#include <cstdint>
#include <limits>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "base/core/fields.hpp"
#include "base/core/format_error.hpp"
#include "base/core/varint.hpp"

namespace vkvet {
namespace codec {

// What the rest of the first number means, and what follows it.
enum class Wire : std::uint8_t {
  kNumber,        // The value itself.
  kEightBytes,    // Nothing. A double or a large integer follows, little-endian.
  kText,          // A length. That many bytes follow.
  kRepeatedText,  // The index of an earlier kText that was not empty.
  kList,          // A count. That many values follow; in a map, keys and values take turns.
  kRecord,        // Nothing. Names and values take turns until kEnd.
  kEnd,
};

inline constexpr int kWireBits = 3;
inline constexpr std::uint64_t kWireMask = (1U << kWireBits) - 1;

class Writer {
 public:
  // What is written must outlive the writer.
  template <class T>
  void write(const T& value) {
    if constexpr (field_kinds::Listed<T>) {
      write_header(Wire::kRecord);
      Fields<T>::list(value, [this](const char* name, const auto& field, bool /*required*/ = false) {
        this->write_field(name, field);
      });
      write_header(Wire::kEnd);
    } else if constexpr (field_kinds::Map<T>) {
      write_header(Wire::kList, 2 * value.size());
      for (const auto& [key, item] : value) {
        write(key);
        write(item);
      }
    } else if constexpr (std::convertible_to<T, std::string_view>) {
      write_text(value);
    } else if constexpr (field_kinds::Sequence<T>) {
      write_header(Wire::kList, value.size());
      for (const auto& item : value) {
        write(item);
      }
    } else if constexpr (std::floating_point<T>) {
      write_eight_bytes(std::bit_cast<std::uint64_t>(static_cast<double>(value)));
    } else {
      write_number(static_cast<std::uint64_t>(value));
    }
  }

  std::string take_bytes() { return std::move(bytes_); }

 private:
  // An empty optional is left out.
  template <class T>
  void write_field(const char* name, const T& field) {
    if constexpr (field_kinds::Optional<T>) {
      if (field) {
        write_field(name, *field);
      }
    } else {
      write_name(name);
      write(field);
    }
  }

  void write_header(Wire wire, std::uint64_t number = 0);
  void write_number(std::uint64_t value);
  void write_eight_bytes(std::uint64_t bits);
  void write_name(const char* name);
  // Returns the index by which it can be repeated.
  std::size_t write_text(std::string_view text);

  struct KnownName {
    const char* address = nullptr;
    std::size_t index = 0;
  };

  std::string bytes_;
  std::unordered_map<std::string_view, std::size_t> text_indices_;
  std::array<KnownName, 509> known_names_;  // By the literal's address, which is much cheaper than hashing its text.
};

// Throws FormatError for bytes that a Writer cannot have made.
class Reader {
 public:
  // A short record can repeat a long text many times: `most_bytes` bounds the memory of the decoded value.
  Reader(std::string_view bytes, std::size_t most_bytes) : rest_(bytes), bytes_left_(most_bytes) {}

  // False, with `value` unchanged, for an enumerator that a newer program added.
  template <class T>
  bool read(T& value) {
    if constexpr (field_kinds::Listed<T>) {
      read_record(value);
    } else if constexpr (field_kinds::Optional<T>) {
      if (!read(value.emplace())) {
        value.reset();
      }
    } else if constexpr (field_kinds::Map<T>) {
      read_map(value);
    } else if constexpr (std::same_as<T, std::string>) {
      value = read_text(read_header());
      spend(value.size());
    } else if constexpr (field_kinds::Sequence<T>) {
      read_sequence(value);
    } else if constexpr (std::floating_point<T>) {
      value = static_cast<T>(std::bit_cast<double>(read_number()));
    } else if constexpr (std::is_enum_v<T>) {
      static_assert(kEnumeratorCount<T> > 0, "a stored enumeration needs its kEnumeratorCount");
      const std::uint64_t number = read_number();
      if (number >= kEnumeratorCount<T>) {
        return false;
      }
      value = static_cast<T>(number);
    } else {
      const std::uint64_t number = read_number();
      value = static_cast<T>(number);
      expect(static_cast<std::uint64_t>(value) == number);
    }
    return true;
  }

  void expect_end() const { expect(rest_.empty()); }

 private:
  struct Header {
    Wire wire = Wire::kEnd;
    std::uint64_t number = 0;
  };

  // Fields that come in the order of the list take one pass over it. An unknown one costs two more.
  template <class T>
  void read_record(T& record) {
    expect(read_header().wire == Wire::kRecord);
    std::string_view next = read_name();
    while (!next.empty()) {
      bool any_known = false;
      Fields<T>::list(record, [&](std::string_view name, auto& field, bool /*required*/ = false) {
        if (name == next) {
          this->read(field);
          any_known = true;
          next = read_name();
        }
      });
      if (!any_known) {
        skip_value(read_header());
        next = read_name();
      }
    }
  }

  template <class T>
  void read_map(T& map) {
    const std::size_t count = read_count(sizeof(typename T::value_type));
    expect(count % 2 == 0);
    for (std::size_t entry = 0; entry < count / 2; ++entry) {
      typename T::key_type key{};
      read(key);
      read(map.try_emplace(map.end(), std::move(key))->second);
    }
  }

  template <class T>
  void read_sequence(T& items) {
    const std::size_t count = read_count(sizeof(typename T::value_type));
    if constexpr (requires { items.resize(count); }) {
      items.resize(count);
    }
    if constexpr (std::ranges::random_access_range<T>) {
      expect(items.size() == count);
      for (auto& item : items) {
        read(item);
      }
    } else {
      for (std::size_t index = 0; index < count; ++index) {
        typename T::value_type item{};
        read(item);
        items.insert(items.end(), std::move(item));
      }
    }
  }

  static void expect(bool holds) {
    if (!holds) {
      throw_damaged_record();
    }
  }

  Header read_header() {
    const std::uint64_t header = take_varint(rest_);
    return {static_cast<Wire>(header & kWireMask), header >> kWireBits};
  }

  std::uint64_t read_number() {
    const Header header = read_header();
    return header.wire == Wire::kNumber ? header.number : read_eight_bytes(header);
  }

  std::string_view read_text(Header header) {
    const bool is_repeated = header.wire == Wire::kRepeatedText && header.number < texts_.size();
    return is_repeated ? texts_[header.number] : read_new_text(header);
  }

  // Empty at the end of a record.
  std::string_view read_name() {
    const Header header = read_header();
    if (header.wire == Wire::kEnd) {
      return {};
    }
    const std::string_view name = read_text(header);
    expect(!name.empty());
    return name;
  }

  std::uint64_t read_eight_bytes(Header header);
  std::string_view read_new_text(Header header);
  std::size_t read_count(std::size_t item_bytes);
  void skip_value(Header header);
  std::string_view take(std::uint64_t count);
  void spend(std::size_t bytes);

  std::string_view rest_;
  std::size_t bytes_left_;
  std::vector<std::string_view> texts_;
};

}  // namespace codec

// Equal values give equal bytes.
template <class T>
std::string encode(const T& value) {
  codec::Writer writer;
  writer.write(value);
  return writer.take_bytes();
}

// Throws FormatError unless the bytes are one whole T.
template <class T>
T decode(std::string_view bytes, std::size_t most_bytes = std::numeric_limits<std::size_t>::max()) {
  codec::Reader reader(bytes, most_bytes);
  T value{};
  reader.read(value);
  reader.expect_end();
  return value;
}

}  // namespace vkvet
