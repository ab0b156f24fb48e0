#include "db/reports/search.hpp"

#include <algorithm>

#include "base/json/json_fields.hpp"
#include "base/text/text.hpp"
#include "db/reports/search_terms.hpp"
#include "db/runs/purge.hpp"
#include "quirks/formats/run_json.hpp"

namespace vkvet {
namespace {

using Entry = SearchIndex::Entry;

// A driver build that matches, or a GPU's newest one that does.
struct Hit {
  const Entry* entry = nullptr;
  std::size_t builds = 1;
  std::string_view since;         // The oldest version that matches.
  std::string_view newest_lacks;  // The newest version, if it is newer than any that matches.
};

struct Hits {
  std::vector<Hit> hits;
  std::size_t matching_builds = 0;
  std::size_t stored_builds = 0;
};

// A word that is a driver's name means that driver: "nvidia" leaves out NVK.
bool fits_word(const Entry& entry, const SearchTerm& term) {
  if (term.is_driver && !entry.driver.empty()) {
    return entry.driver == term.word;
  }
  return entry.name.find(term.word) != std::string::npos || entry.version.starts_with(term.word);
}

void add_hits(Hits& found, std::span<const Entry> model, const std::vector<SearchTerm>& terms, bool all_versions) {
  const Entry* newest = nullptr;
  bool is_listed = false;
  for (const Entry& entry : model) {
    if (!std::ranges::all_of(terms,
                             [&](const SearchTerm& term) { return term.word.empty() || fits_word(entry, term); })) {
      continue;
    }
    newest = newest != nullptr ? newest : &entry;
    if (!std::ranges::all_of(terms,
                             [&](const SearchTerm& term) { return !term.word.empty() || term.holds[entry.row]; })) {
      continue;
    }
    ++found.matching_builds;
    if (is_listed && !all_versions) {
      Hit& hit = found.hits.back();
      ++hit.builds;
      hit.since = entry.version.empty() ? hit.since : entry.version;
    } else {
      const bool is_newest = all_versions || entry.version == newest->version;
      found.hits.push_back({&entry, 1, entry.version, is_newest ? std::string_view() : newest->version});
      is_listed = true;
    }
  }
  found.stored_builds += model.size();
}

Json hit_json(Connection& db, const Hit& hit, const std::vector<SearchTerm>& terms) {
  const auto unless_empty = [](std::string_view text) { return text.empty() ? Json() : Json(text); };
  const StoredDevice stored = load_device(db, static_cast<std::int64_t>(hit.entry->row));
  Json values = Json::array();
  for (const SearchTerm& term : terms) {
    if (!term.limit.empty()) {
      values.push_back(json_fields::write_unsigned(*term.values[hit.entry->row]));
    }
  }
  return {{"key", stored.key},    {"device", stored.device},          {"values", values},
          {"builds", hit.builds}, {"since", unless_empty(hit.since)}, {"newest_lacks", unless_empty(hit.newest_lacks)}};
}

}  // namespace

SearchIndex load_search_index(Connection& db) {
  SearchIndex index{.rows = static_cast<std::size_t>(db.integer("SELECT max(row) FROM devices").value_or(0)) + 1};
  const std::vector<bool> reported = reported_rows(db, index.rows);
  std::string model;
  for (Query device = db.query("SELECT row, model, name, driver, version FROM devices INDEXED BY devices_by_model "
                               "ORDER BY model DESC, version_order DESC");
       device.next();) {
    const auto row = static_cast<std::size_t>(device.integer(0));
    if (!reported[row]) {
      continue;
    }
    if (const std::string_view key = device.blob(1); key != model) {
      model = key;
      index.models.emplace_back();
    }
    index.models.back().push_back({row, lower_case(device.blob(2)), device.text(3), device.text(4)});
  }
  std::ranges::stable_sort(index.models, {},
                           [](const auto& entries) -> std::string_view { return entries.front().name; });
  return index;
}

std::int64_t reports_generation(Connection& db) {
  const auto stored = db.integer("SELECT (SELECT count(*) FROM reports) + coalesce(max(row), 0) FROM devices");
  return with_purges(db, stored.value_or(0));
}

Json search_capabilities(Connection& db, const Search& search) {
  return search_capabilities(db, search, load_search_index(db));
}

Json search_capabilities(Connection& db, const Search& search, const SearchIndex& index) {
  const std::vector<SearchTerm> terms = read_search_terms(db, search.terms, index.rows);
  Hits found;
  for (const std::vector<Entry>& model : index.models) {
    add_hits(found, model, terms, search.all_versions);
  }
  Json answer{{"terms", Json::array()},     {"columns", Json::array()},
              {"devices", Json::array()},   {"matching_builds", found.matching_builds},
              {"total", found.hits.size()}, {"stored_builds", found.stored_builds}};
  for (const SearchTerm& term : terms) {
    answer["terms"].push_back({{"term", term.text}, {"meaning", term.meaning}});
    if (!term.limit.empty()) {
      answer["columns"].push_back(term.limit);
    }
  }
  for (std::size_t i = search.offset; i < found.hits.size() && i - search.offset < search.limit; ++i) {
    answer["devices"].push_back(hit_json(db, found.hits[i], terms));
  }
  return answer;
}

}  // namespace vkvet
