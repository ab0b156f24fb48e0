#pragma once

// A struct that is stored or sent lists its fields once. JSON (base/json/json_fields.hpp) and the binary codec
// (base/core/codec.hpp) are both written and read from that list:
//
//   template <>
//   struct Fields<Size> {
//     static void list(auto& size, auto field) {
//       field("bytes", size.bytes, kRequired);
//       field("columns", size.columns);
//     }
//   };
//
// Stored data relies on the names. Add a field anywhere, but never rename one or change its type.

#include <concepts>
#include <optional>
#include <ranges>
#include <string>

namespace vkvet {

template <class T>
struct Fields;

// JSON must have the field, and always gets it.
inline constexpr bool kRequired = true;

// An enumeration is stored by its number, so only append to one. This says how many numbers this program knows.
template <class Enumeration>
inline constexpr std::size_t kEnumeratorCount = 0;

// The kinds of value that a field may hold, besides numbers, enumerations and strings.
namespace field_kinds {

template <class T>
concept Listed = requires { sizeof(Fields<T>); };
template <class T>
concept Optional = std::same_as<T, std::optional<typename T::value_type>>;
template <class T>
concept Map = requires { typename T::mapped_type; };
template <class T>
concept Sequence = std::ranges::range<T> && !Map<T> && !std::same_as<T, std::string>;

}  // namespace field_kinds
}  // namespace vkvet
