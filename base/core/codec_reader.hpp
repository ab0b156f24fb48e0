#pragma once

// Reads the binary form that codec.hpp describes.

#include <bit>
#include <vector>

#include "base/core/fields.hpp"
#include "base/core/record_bytes.hpp"
#include "base/core/shared_text.hpp"
#include "base/core/wire.hpp"

namespace vkvet::codec {

// Throws FormatError for bytes that a Writer cannot have made.
class Reader {
 public:
  explicit Reader(RecordBytes bytes) : bytes_(bytes) {}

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
      value = read_text(read_header()).bytes;
      bytes_.spend(value.size());
    } else if constexpr (std::same_as<T, SharedText>) {
      value = read_shared_text();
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
      expect_sound_record(static_cast<std::uint64_t>(value) == number);
    }
    return true;
  }

  void expect_end() const { bytes_.expect_end(); }

 private:
  struct Header {
    Wire wire = Wire::kEnd;
    std::uint64_t number = 0;
  };

  struct Text {
    std::string_view bytes;
    SharedText shared;  // Made when it is first read as one.
  };

  // The names of a kRecord.
  struct Layout {
    std::vector<std::string_view> names;
    const void* type = nullptr;  // If not null, the names are the `fields` of that type, in the order of its list.
    FieldMask fields = 0;
  };

  // The names of a record that is being read, from the bytes or from an earlier layout.
  struct Names {
    std::optional<std::size_t> repeated_layout;
    std::size_t taken = 0;
    Layout fresh;
  };

  template <class T>
  void read_record(T& record) {
    const Header header = read_header();
    const bool is_repeated = header.wire == Wire::kRepeatedNames && header.number < layouts_.size();
    if (!is_repeated || layouts_[header.number].type != &kTypeTag<T>) {
      read_by_names(record, start_names(header));
      return;
    }
    FieldMask fields = layouts_[header.number].fields;
    Fields<T>::list(record, [&](const char* /*name*/, auto& field, bool /*required*/ = false) {
      if ((fields & 1) != 0) {
        this->read(field);
      }
      fields >>= 1;
    });
  }

  // Fields that come in the order of the list take one pass over it. An unknown one costs two more.
  template <class T>
  void read_by_names(T& record, Names names) {
    std::string_view next = take_name(names);
    for (bool is_first_pass = true; !next.empty(); is_first_pass = false) {
      FieldMask found = 0;
      FieldMask bit = 1;
      Fields<T>::list(record, [&](std::string_view name, auto& field, bool /*required*/ = false) {
        if (name == next) {
          this->read(field);
          found |= bit;
          next = take_name(names);
        }
        bit <<= 1;
      });
      if (found == 0) {
        skip_value();
        next = take_name(names);
      } else if (is_first_pass && next.empty()) {
        names.fresh.type = &kTypeTag<T>;
        names.fresh.fields = found;
      }
    }
    finish_names(names);
  }

  template <class T>
  void read_map(T& map) {
    const std::size_t count = read_count(sizeof(typename T::value_type));
    expect_sound_record(count % 2 == 0);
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
      expect_sound_record(items.size() == count);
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

  Header read_header() {
    const std::uint64_t header = bytes_.take_varint();
    return {static_cast<Wire>(header & kWireMask), header >> kWireBits};
  }

  std::uint64_t read_number() {
    const Header header = read_header();
    return header.wire == Wire::kNumber ? header.number : read_eight_bytes(header);
  }

  std::uint64_t read_eight_bytes(Header header);
  std::size_t read_count(std::size_t item_bytes);

  // Valid until the next text is read.
  Text& read_text(Header header);
  const SharedText& read_shared_text();

  Names start_names(Header header) const;
  // Empty at the end of the record, after which it must not be called again.
  std::string_view take_name(Names& names);
  void finish_names(Names& names);

  void skip_value();

  RecordBytes bytes_;
  Text empty_text_;
  std::vector<Text> texts_;
  std::vector<Layout> layouts_;
};

}  // namespace vkvet::codec
