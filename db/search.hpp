#pragma once

// Which devices and drivers advertise something. docs/reports.md describes the terms.

#include <vector>

#include "db/devices.hpp"
#include "quirks/json.hpp"

namespace vkvet {

inline constexpr std::size_t kMostSearchTerms = 12;

struct Search {
  std::string terms;          // All must hold: "coopmat maxBufferSize>=4GiB radv".
  bool all_versions = false;  // An item for each driver build, not only each GPU's newest that matches.
  std::size_t offset = 0;
  std::size_t limit = 50;
};

// {"terms": [{"term", "meaning"}], "columns": [LIMIT], "total", "matching_builds", "stored_builds",
//  "devices": [{"key", "device", "values": [VALUE], "builds", "since", "newest_lacks"}]}
//
// Throws InputError for a term that names nothing in any stored report, and lists the nearest names.
Json search_capabilities(Connection& db, const Search& search);

}  // namespace vkvet
