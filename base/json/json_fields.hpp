#pragma once

// Writes and reads a struct as JSON, from the list of its fields (base/core/fields.hpp).
//
// Reading checks the kind and range of every value, which nlohmann's get<T>() does not, and names the place of an
// error.

#include <nlohmann/json.hpp>
#include <optional>
#include <utility>

#include "base/core/fields.hpp"
#include "base/json/json.hpp"

namespace vkvet {

// Thrown where a value is found to be bad, and given its path on the way out.
struct BadJsonValue : std::exception {
  explicit BadJsonValue(std::string what_is_wanted) : wanted(std::move(what_is_wanted)) {}
  std::string wanted;
  std::string path;
};

[[noreturn]] void throw_input_error(const BadJsonValue& error);

namespace json_fields {

using field_kinds::Listed;
using field_kinds::Map;
using field_kinds::Optional;
using field_kinds::Sequence;

// Integers beyond 2^53 are strings of digits, since JavaScript would round them.
Json write_unsigned(std::uint64_t value);
std::uint64_t read_unsigned(const Json& json, std::uint64_t most);

inline void expect(bool holds, const char* wanted) {
  if (!holds) {
    throw BadJsonValue(wanted);
  }
}

// These are static because a type has its Fields in some files, and only its to_json() in others.
template <class T>
static Json write(const T& value) {
  if constexpr (Listed<T>) {
    Json object = Json::object();
    Fields<T>::list(value, [&](const char* key, const auto& field, bool required = false) {
      Json written = write(field);
      const bool is_empty = written.is_string() ? written.get_ref<const std::string&>().empty() : written.empty();
      if (required || !is_empty) {
        object[key] = std::move(written);
      }
    });
    return object;
  } else if constexpr (Optional<T>) {
    return value ? write(*value) : Json();
  } else if constexpr (Map<T>) {
    Json object = Json::object();
    for (const auto& [key, item] : value) {
      object[key] = write(item);
    }
    return object;
  } else if constexpr (Sequence<T>) {
    Json array = Json::array();
    for (const auto& item : value) {
      array.push_back(write(item));
    }
    return array;
  } else if constexpr (std::same_as<T, std::uint64_t>) {
    return write_unsigned(value);
  } else {
    return Json(value);
  }
}

// A reader takes a Json, or anything else that has these three functions and is_object(), is_array() and is_null().
inline const Json& scalar_of(const Json& json) { return json; }
const Json& scalar_of(Json&& json) = delete;

inline const Json* member_of(const Json& object, std::string_view key) {
  const auto found = object.find(key);
  return found != object.end() ? &*found : nullptr;
}

// `visit` gets a key and its value, or for an array an empty key.
void for_each_item(const Json& json, auto visit) {
  for (auto item = json.begin(); item != json.end(); ++item) {
    visit(json.is_object() ? std::string_view(item.key()) : "", *item);
  }
}

template <class T>
static void read(const auto& json, T& value);

template <class T>
static void read_at(std::string_view place, const auto& json, T& value) {
  try {
    read(json, value);
  } catch (BadJsonValue& error) {
    error.path = "/" + std::string(place) + error.path;
    throw;
  }
}

template <class T>
static void read_scalar(const Json& json, T& value) {
  if constexpr (std::same_as<T, bool>) {
    expect(json.is_boolean(), "true or false");
  } else if constexpr (std::unsigned_integral<T>) {
    value = static_cast<T>(read_unsigned(json, std::numeric_limits<T>::max()));
    return;
  } else if constexpr (std::signed_integral<T>) {
    expect(json.is_number_integer() && (!json.is_number_unsigned() || std::in_range<T>(json.get<std::uint64_t>())),
           "a whole number");
  } else if constexpr (std::floating_point<T>) {
    expect(json.is_number() && json.get<T>() >= 0, "a number that is not negative");
  } else if constexpr (std::same_as<T, std::string>) {
    expect(json.is_string(), "a string");
  }
  json.get_to(value);
}

template <class T>
static void read(const auto& json, T& value) {
  if constexpr (Listed<T>) {
    expect(json.is_object(), "an object");
    Fields<T>::list(value, [&](std::string_view key, auto& field, bool required = false) {
      if (const auto found = member_of(json, key); found && !found->is_null()) {
        read_at(key, *found, field);
      } else if (required) {
        read_at(key, Json(), field);
      }
    });
  } else if constexpr (Optional<T>) {
    if (!json.is_null()) {
      read(json, value.emplace());
    }
  } else if constexpr (Map<T>) {
    expect(json.is_object(), "an object");
    for_each_item(json,
                  [&](std::string_view key, const auto& item) { read_at(key, item, value[std::string(key)] = {}); });
  } else if constexpr (Sequence<T>) {
    expect(json.is_array(), "an array");
    std::size_t index = 0;
    for_each_item(json, [&](std::string_view, const auto& given) {
      typename T::value_type item{};
      read_at(std::to_string(index++), given, item);
      value.insert(value.end(), std::move(item));
    });
  } else {
    read_scalar(scalar_of(json), value);
  }
}

}  // namespace json_fields

// Throws InputError, which names the bad value's path.
template <class T>
static T read_json(const auto& json) {
  try {
    T value{};
    json_fields::read(json, value);
    return value;
  } catch (const BadJsonValue& error) {
    throw_input_error(error);
  }
}

}  // namespace vkvet
