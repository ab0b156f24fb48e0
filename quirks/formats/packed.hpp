#pragma once

// A binary form of anything that has a list of Fields (json_fields.hpp), several times faster to write and read than
// JSON. Integers and lengths are LEB128, doubles are little-endian, and a struct is its fields in the list's order,
// each after its name, then an empty name. A field that is absent keeps its default, so adding one needs no migration.

#include <bit>

#include "base/core/error.hpp"
#include "base/json/json_fields.hpp"

namespace vkvet {
namespace packed {

static_assert(std::endian::native == std::endian::little);

inline void write_number(std::string& out, std::uint64_t value) {
  for (; value >= 0x80; value >>= 7) {
    out.push_back(static_cast<char>(value | 0x80));
  }
  out.push_back(static_cast<char>(value));
}

inline void write_text(std::string& out, std::string_view text) {
  write_number(out, text.size());
  out.append(text);
}

inline void expect(bool holds) {
  if (!holds) {
    throw InputError("a stored record is damaged, or from a newer vkvet");
  }
}

inline std::string_view take(std::string_view& in, std::uint64_t count) {
  expect(count <= in.size());
  const std::string_view taken = in.substr(0, count);
  in.remove_prefix(count);
  return taken;
}

inline std::uint64_t read_number(std::string_view& in) {
  std::uint64_t value = 0;
  for (int shift = 0;; shift += 7) {
    expect(shift < 64);
    const auto byte = static_cast<std::uint8_t>(take(in, 1).front());
    value |= std::uint64_t{byte & 0x7fU} << shift;
    if (byte < 0x80) {
      return value;
    }
  }
}

inline std::string_view read_text(std::string_view& in) { return take(in, read_number(in)); }

template <class T>
void write(std::string& out, const T& value) {
  if constexpr (json_fields::Listed<T>) {
    Fields<T>::list(value, [&](std::string_view key, const auto& field, bool /*required*/ = false) {
      write_text(out, key);
      write(out, field);
    });
    write_text(out, "");
  } else if constexpr (json_fields::Optional<T>) {
    write_number(out, value.has_value());
    if (value) {
      write(out, *value);
    }
  } else if constexpr (json_fields::Map<T>) {
    write_number(out, value.size());
    for (const auto& [key, item] : value) {
      write(out, key);
      write(out, item);
    }
  } else if constexpr (json_fields::Sequence<T>) {
    write_number(out, value.size());
    for (const auto& item : value) {
      write(out, item);
    }
  } else if constexpr (std::same_as<T, std::string>) {
    write_text(out, value);
  } else if constexpr (std::floating_point<T>) {
    out.append(reinterpret_cast<const char*>(&value), sizeof value);
  } else {
    write_number(out, static_cast<std::uint64_t>(value));
  }
}

template <class T>
void read(std::string_view& in, T& value) {
  if constexpr (json_fields::Listed<T>) {
    std::string_view next = read_text(in);
    Fields<T>::list(value, [&](std::string_view key, auto& field, bool /*required*/ = false) {
      if (key == next) {
        read(in, field);
        next = read_text(in);
      }
    });
    expect(next.empty());
  } else if constexpr (json_fields::Optional<T>) {
    if (read_number(in) != 0) {
      read(in, value.emplace());
    }
  } else if constexpr (json_fields::Map<T>) {
    for (std::uint64_t left = read_number(in); left > 0; --left) {
      typename T::key_type key{};
      read(in, key);
      read(in, value.try_emplace(value.end(), std::move(key))->second);
    }
  } else if constexpr (json_fields::Sequence<T>) {
    for (std::uint64_t left = read_number(in); left > 0; --left) {
      typename T::value_type item{};
      read(in, item);
      value.insert(value.end(), std::move(item));
    }
  } else if constexpr (std::same_as<T, std::string>) {
    value = read_text(in);
  } else if constexpr (std::floating_point<T>) {
    take(in, sizeof value).copy(reinterpret_cast<char*>(&value), sizeof value);
  } else {
    value = static_cast<T>(read_number(in));
  }
}

}  // namespace packed

template <class T>
std::string pack(const T& value) {
  std::string bytes;
  packed::write(bytes, value);
  return bytes;
}

// Throws InputError unless the bytes are a whole T. Enumerations are not checked against their range.
template <class T>
T unpack(std::string_view bytes) {
  T value{};
  packed::read(bytes, value);
  packed::expect(bytes.empty());
  return value;
}

}  // namespace vkvet
