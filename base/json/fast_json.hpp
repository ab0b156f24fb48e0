#pragma once

// Lets json_fields.hpp read from simdjson, which parses several times as fast as nlohmann_json.

#include <simdjson.h>

#include "base/json/json_fields.hpp"

namespace vkvet {

// It points into its parser.
struct FastJson {
  simdjson::dom::element element;

  bool is_object() const { return element.is_object(); }
  bool is_array() const { return element.is_array(); }
  bool is_null() const { return element.is_null(); }
};

inline Json scalar_of(const FastJson& json) {
  using enum simdjson::dom::element_type;
  switch (json.element.type()) {
    case INT64:
      return static_cast<std::int64_t>(json.element);
    case UINT64:
      return static_cast<std::uint64_t>(json.element);
    case DOUBLE:
      return static_cast<double>(json.element);
    case STRING:
      return static_cast<std::string_view>(json.element);
    case BOOL:
      return static_cast<bool>(json.element);
    default:
      return nullptr;
  }
}

// Of two with the same key the last counts, as in a Json.
inline std::optional<FastJson> member_of(const FastJson& object, std::string_view key) {
  std::optional<FastJson> found;
  for (const auto [name, value] : simdjson::dom::object(object.element)) {
    if (name == key) {
      found = {value};
    }
  }
  return found;
}

void for_each_item(const FastJson& json, auto visit) {
  if (json.is_object()) {
    for (const auto [name, value] : simdjson::dom::object(json.element)) {
      visit(name, FastJson{value});
    }
  } else {
    for (const simdjson::dom::element value : simdjson::dom::array(json.element)) {
      visit("", FastJson{value});
    }
  }
}

}  // namespace vkvet
