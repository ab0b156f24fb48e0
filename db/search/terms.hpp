#pragma once

// Reads the text of a search. docs/reports.md describes the terms.

#include "base/text/word_filter.hpp"
#include "db/search/index.hpp"

namespace vkvet {

// What a device's reports say of a term. Of several terms, the lowest answer counts.
enum class Advertised : char {
  kNo,
  kUnreported,
  kByExtension,  // It lists a feature's extension, and leaves out the feature's bit.
  kYes,
};

// For each row of `devices`, what it reports.
using DeviceValues = std::vector<std::optional<std::uint64_t>>;

// A term about what devices advertise, looked up among the stored facts.
struct CapabilityTerm {
  std::vector<Advertised> answers;  // For each row of `devices`.
  std::string limit;                // If the term is about a limit, its name and values.
  DeviceValues values;
};

// How a term was read, for the user.
struct TermMeaning {
  std::string term;
  std::string meaning;
};

struct SearchTerms {
  std::vector<TermMeaning> meanings;
  std::vector<CapabilityTerm> capabilities;
  WordFilter words{""};  // The rest, for a device's name, driver, version, vendor, ids and OS.
  std::string name;      // Those words, normalised(). The GPUs with this very name come first.
  std::string driver;    // From "driver=NAME".
};

// Throws InputError for a term that names nothing in any stored report, and lists the nearest names.
SearchTerms read_search_terms(Connection& db, std::string_view text, const SearchIndex& index);

}  // namespace vkvet
