#pragma once

// Which devices and drivers advertise something. docs/reports.md describes the terms.

#include "base/json/json.hpp"
#include "db/search/terms.hpp"

namespace vkvet {

struct Search {
  std::string terms;          // All must hold: "coopmat maxBufferSize>=4GiB radv".
  bool all_versions = false;  // An item for each driver build, not only each GPU's newest that matches.
  std::size_t offset = 0;
  std::size_t limit = 50;
  bool unreported = false;  // In place of the builds that match, those whose reports do not say.
};

// A driver build that matches, or a GPU's newest one that does.
struct SearchHit {
  StoredDevice device;
  std::vector<std::optional<std::uint64_t>> values;  // Of the answer's columns.
  bool by_extension = false;                         // See Advertised::kByExtension.
  std::size_t builds = 1;                            // How many of the GPU's match.
  std::string since;                                 // The oldest version that does.
  std::string newest_lacks;                          // The newest version, if it is known not to match.
  std::string newest_unreported;                     // The newest version, if its reports do not say.
};

struct SearchAnswer {
  std::vector<TermMeaning> terms;
  std::vector<std::string> columns;  // The limits that the terms name.
  std::vector<SearchHit> hits;       // One page of them.
  std::size_t total = 0;             // On all pages.
  std::size_t matching_builds = 0;
  std::size_t unreported_builds = 0;  // Nothing rules them out, and their reports do not say.
  std::size_t stored_builds = 0;
};

// These throw InputError as read_search_terms() does.
SearchAnswer search_capabilities(Connection& db, const Search& search);
SearchAnswer search_capabilities(Connection& db, const Search& search, const SearchIndex& index);

// The rows of `devices` of the hits on all pages, in their order.
std::vector<std::int64_t> matching_rows(Connection& db, const Search& search, const SearchIndex& index);

void to_json(Json& json, const SearchAnswer& answer);

}  // namespace vkvet
