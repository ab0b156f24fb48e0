#pragma once

#include <vector>

#include "db/store/sql.hpp"

namespace vkvet {

// For each row of `devices`, what it reports.
using DeviceValues = std::vector<std::optional<std::uint64_t>>;

// One term of a search, looked up among the stored facts.
struct SearchTerm {
  std::string text;
  std::string meaning;      // How it was read, for the user.
  std::string word;         // If not empty, a part of the name or version, or the driver, in lower case; otherwise:
  std::vector<bool> holds;  // For each row of `devices`.
  bool is_driver = false;   // Whether the word is a driver's name.
  std::string limit;        // If the term is about a limit, its name and values.
  DeviceValues values;
};

// Splits at spaces, except around a comparison. `rows` is one more than the last row of `devices`.
std::vector<SearchTerm> read_search_terms(Connection& db, std::string_view terms, std::size_t rows);

// The rows of `devices` that have a stored report.
std::vector<bool> reported_rows(Connection& db, std::size_t rows);

}  // namespace vkvet
