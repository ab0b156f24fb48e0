#pragma once

// Which devices and drivers advertise something. docs/reports.md describes the terms.

#include <vector>

#include "base/json/json.hpp"
#include "db/runs/devices.hpp"

namespace vkvet {

inline constexpr std::size_t kMostSearchTerms = 12;

struct Search {
  std::string terms;          // All must hold: "coopmat maxBufferSize>=4GiB radv".
  bool all_versions = false;  // An item for each driver build, not only each GPU's newest that matches.
  std::size_t offset = 0;
  std::size_t limit = 50;
};

// What a search reads of every device, which a server can keep between searches.
struct SearchIndex {
  struct Entry {
    std::size_t row = 0;
    std::string name;  // In lower case.
    std::string driver;
    std::string version;
  };
  std::vector<std::vector<Entry>> models;  // By name; in each, the newest driver first.
  std::size_t rows = 0;                    // One more than the last row of `devices`.
};

SearchIndex load_search_index(Connection& db);

// Changes whenever the index, or a device's stored capabilities, would.
std::int64_t reports_generation(Connection& db);

// {"terms": [{"term", "meaning"}], "columns": [LIMIT], "total", "matching_builds", "stored_builds",
//  "devices": [{"key", "device", "values": [VALUE], "builds", "since", "newest_lacks"}]}
//
// Throws InputError for a term that names nothing in any stored report, and lists the nearest names.
Json search_capabilities(Connection& db, const Search& search);
Json search_capabilities(Connection& db, const Search& search, const SearchIndex& index);

}  // namespace vkvet
