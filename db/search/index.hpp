#pragma once

#include <algorithm>
#include <map>
#include <vector>

#include "db/reports/capabilities.hpp"

namespace vkvet {

// What a search reads of every device, which a server can keep between searches. Its texts are normalised().
struct SearchIndex {
  // A row of `devices`.
  struct Entry {
    std::size_t row = 0;
    std::string name;
    std::string version;
    std::string keywords;     // Its driver, its vendor, its ids and its OS.
    bool has_report = false;  // A build that was probed only under a set-up has none.
  };

  // A GPU under one driver.
  struct Model {
    std::string driver;
    std::vector<Entry> entries;  // The newest driver first.

    // Under any of its drivers.
    bool has_name(std::string_view name) const { return std::ranges::count(entries, name, &Entry::name) > 0; }
  };

  struct FactName {
    std::string name;
    FactKind kind = FactKind::kExtension;
  };

  std::vector<Model> models;                           // By name.
  std::size_t rows = 0;                                // One more than the last row of `devices`.
  std::vector<bool> lists_extensions;                  // By row. A summary lists none, which says nothing of any.
  std::vector<bool> lists_shapes;                      // By row. Only a probe does.
  std::map<std::string, FactName, std::less<>> names;  // Of extensions, features and limits, by their lower case.
};

SearchIndex load_search_index(Connection& db);

// Changes whenever the index, or a device's stored capabilities, would.
std::int64_t reports_generation(Connection& db);

}  // namespace vkvet
