#pragma once

// Writes the binary form that codec.hpp describes.

#include <array>
#include <bit>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "base/core/fields.hpp"
#include "base/core/wire.hpp"

namespace vkvet::codec {

class Writer {
 public:
  // What is written must outlive the writer.
  template <class T>
  void write(const T& value) {
    if constexpr (field_kinds::Listed<T>) {
      write_record(value);
    } else if constexpr (field_kinds::Optional<T>) {
      write(*value);  // Only a field can be optional, and an empty one is left out.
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
  // What tells the names of one record from those of another.
  struct Layout {
    const void* type = nullptr;
    FieldMask fields = 0;

    bool operator==(const Layout&) const = default;
  };

  template <class T>
  static bool is_present(const T& field) {
    if constexpr (field_kinds::Optional<T>) {
      return field.has_value();
    }
    return true;
  }

  template <class T>
  void write_record(const T& record) {
    Layout layout{&kTypeTag<T>};
    std::size_t fields = 0;
    Fields<T>::list(record, [&](const char* /*name*/, const auto& field, bool /*required*/ = false) {
      layout.fields |= FieldMask{is_present(field)} << (fields++ % kMostFields);
    });
    const bool needs_names = start_record(layout, fields);
    Fields<T>::list(record, [&](const char* name, const auto& field, bool /*required*/ = false) {
      if (!is_present(field)) {
        return;
      }
      if (needs_names) {
        this->write_text(name);
      }
      this->write(field);
    });
    if (needs_names) {
      write_header(Wire::kEnd);
      layouts_.push_back(layout);
    }
  }

  // Returns whether it is the first of its layout.
  bool start_record(Layout layout, std::size_t fields);

  void write_header(Wire wire, std::uint64_t number = 0);
  void write_number(std::uint64_t value);
  void write_eight_bytes(std::uint64_t bits);
  void write_text(std::string_view text);

  std::string bytes_;
  std::unordered_map<std::string_view, std::size_t> text_indices_;
  std::vector<Layout> layouts_;
};

}  // namespace vkvet::codec
