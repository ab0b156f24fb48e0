#pragma once

// Reads TOML strictly, with errors that name the file and the line.

#include <toml++/toml.h>

#include <algorithm>
#include <filesystem>
#include <set>
#include <utility>

#include "base/core/error.hpp"
#include "base/text/table.hpp"
#include "base/text/text.hpp"
#include "quirks/model/driver.hpp"

namespace vkvet {

using Choices = std::span<const std::string_view>;

[[noreturn]] inline void refuse(const toml::source_region& place, std::string_view problem) {
  throw InputError(
      printable(formatted("{}:{}: {}", place.path ? *place.path : "", std::max(place.begin.line, 1U), problem)));
}

inline void expect(bool holds, const toml::node& node, std::string_view problem) {
  if (!holds) {
    refuse(node.source(), problem);
  }
}

// A TOML table whose every key must be asked for: a misspelt one would widen a rule without a word.
class TomlSection {
 public:
  TomlSection(const toml::node& node, std::string_view name) : table_(node.as_table()) {
    expect(table_ != nullptr, node, concat(name, " must be a table"));
  }

  const toml::node* find(std::string_view key) {
    asked_.insert(key);
    return table_->get(key);
  }

  void require(std::string_view key) { expect(find(key) != nullptr, *table_, concat(key, " is missing")); }

  // Leaves `value` as it is if the key is absent. Strings must be among `choices`, if there are any.
  template <class T>
  void get(std::string_view key, T& value, Choices choices = {}) {
    if (const toml::node* node = find(key)) {
      read(*node, key, value, choices);
    }
  }

  // Calls `visit` with each table of [[key]].
  void each(std::string_view key, auto visit) {
    if (const toml::node* node = find(key)) {
      expect(node->is_array(), *node, formatted("write [[{}]], with two brackets", key));
      for (const toml::node& item : *node->as_array()) {
        visit(TomlSection(item, key));
      }
    }
  }

  void check(bool holds, std::string_view key, std::string_view problem) {
    expect(holds, table_->contains(key) ? *table_->get(key) : *table_, problem);
  }

  void finish() const {
    for (const auto& [key, node] : *table_) {
      if (!asked_.contains(key.str())) {
        refuse(key.source(), formatted("unknown key {}; the keys here are {}", key.str(), join(asked_)));
      }
    }
  }

  std::uint32_t line() const { return table_->source().begin.line; }

 private:
  template <class T>
  static void read(const toml::node& node, std::string_view key, T& value, Choices choices) {
    if constexpr (std::same_as<T, std::string>) {
      value = node.value_exact<std::string>().value_or("");
      expect(!value.empty(), node, concat(key, " takes text in quotes"));
      expect(choices.empty() || std::ranges::count(choices, value) > 0, node,
             formatted("{} cannot be \"{}\"; the choices are {}", key, value, join(choices)));
    } else if constexpr (std::same_as<T, bool>) {
      expect(node.is_boolean(), node, concat(key, " takes true or false"));
      value = node.value_or(false);
    } else if constexpr (std::integral<T>) {
      const std::int64_t number = node.value_exact<std::int64_t>().value_or(-1);
      expect(std::in_range<T>(number), node,
             formatted("{} takes a whole number from 0 to {}", key, std::numeric_limits<T>::max()));
      value = static_cast<T>(number);
    } else if constexpr (std::floating_point<T>) {
      value = node.value_or(0.0);
      expect(value > 0 && value < 1e6, node, concat(key, " takes a number above 0"));
    } else if constexpr (std::same_as<T, Version>) {
      const std::string text = node.value_exact<std::string>().value_or("");
      value = parse_version(text).value_or(Version{});
      expect(!text.empty() && value.text == text, node, concat(key, " takes a version in quotes, such as \"25.3.0\""));
    } else if constexpr (requires { value.has_value(); }) {
      read(node, key, value.emplace(), choices);
    } else if constexpr (requires { typename T::mapped_type; }) {
      expect(node.is_table(), node, concat(key, " takes a table, such as { name = value }"));
      for (const auto& [name, item] : *node.as_table()) {
        expect(choices.empty() || std::ranges::count(choices, name.str()) > 0, item,
               formatted("{} cannot have {}; the choices are {}", key, name.str(), join(choices)));
        read(item, name.str(), value[std::string(name.str())], {});
      }
    } else {
      expect(node.is_array() && !node.as_array()->empty(), node, concat(key, " takes a list in brackets, not empty"));
      for (const toml::node& item : *node.as_array()) {
        read(item, key, value.emplace_back(), choices);
      }
    }
  }

  const toml::table* table_;
  std::set<std::string_view> asked_;
};

inline toml::table parse_toml(std::string_view text, const std::filesystem::path& path) {
  constexpr std::size_t kMostLineDots = 256;
  // toml++ recurses once for each part of a dotted key, with no limit.
  std::uint32_t line = 0;
  for (const std::string_view content : split(text, '\n')) {
    ++line;
    if (std::cmp_greater(std::ranges::count(content, '.'), kMostLineDots)) {
      throw InputError(formatted("{}:{}: a line may hold at most {} dots", path.string(), line, kMostLineDots));
    }
  }
  try {
    return toml::parse(text, path.string());
  } catch (const toml::parse_error& error) {
    refuse(error.source(), error.description());
  }
}

}  // namespace vkvet
