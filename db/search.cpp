#include "db/search.hpp"

#include <algorithm>

#include "db/search_terms.hpp"
#include "quirks/driver.hpp"
#include "quirks/json_fields.hpp"
#include "quirks/run_json.hpp"
#include "quirks/text.hpp"

namespace vkvet {
namespace {

// A driver build that matches, or a GPU's newest one that does.
struct Hit {
  std::size_t row = 0;
  std::string name;
  std::size_t builds = 1;
  std::string since;         // The oldest version that matches.
  std::string newest_lacks;  // The newest version, if it is newer than any that matches.
};

struct Hits {
  std::vector<Hit> hits;
  std::size_t matching_builds = 0;
  std::size_t stored_builds = 0;
};

enum Column { kRow, kModel, kName, kDriver, kVersion };

bool has_part(std::string_view text, std::string_view lower_case_part) {
  const auto same = [](unsigned char left, char right) { return std::tolower(left) == right; };
  return !std::ranges::search(text, lower_case_part, same).empty();
}

// A word that is a driver's name means that driver: "nvidia" leaves out NVK.
std::function<bool(const Query&)> word_test(const std::string& word) {
  if (driver_id_named(word)) {
    return [word](const Query& device) {
      return device.is_null(kDriver) ? has_part(device.blob(kName), word) : device.blob(kDriver) == word;
    };
  }
  return [word](const Query& device) {
    return has_part(device.blob(kName), word) || device.blob(kVersion).starts_with(word);
  };
}

// One pass over the index, in which each GPU's builds are together, the newest first.
Hits find_hits(Connection& db, const std::vector<SearchTerm>& terms, std::size_t rows, bool all_versions) {
  std::vector<std::function<bool(const Query&)>> words;
  for (const SearchTerm& term : terms) {
    if (!term.word.empty()) {
      words.push_back(word_test(term.word));
    }
  }
  const std::vector<bool> reported = reported_rows(db, rows);
  Hits found;
  std::string model;
  std::string newest;
  bool model_is_listed = false;
  for (Query device = db.query("SELECT row, model, name, driver, version FROM devices INDEXED BY devices_by_model "
                               "ORDER BY model DESC, version_order DESC");
       device.next();) {
    const auto row = static_cast<std::size_t>(device.integer(kRow));
    found.stored_builds += reported[row] ? 1 : 0;
    if (!reported[row] || !std::ranges::all_of(words, [&](const auto& fits) { return fits(device); })) {
      continue;
    }
    if (device.blob(kModel) != model) {
      model = device.blob(kModel);
      newest = device.blob(kVersion);
      model_is_listed = false;
    }
    if (!std::ranges::all_of(terms, [&](const SearchTerm& term) { return !term.word.empty() || term.holds[row]; })) {
      continue;
    }
    ++found.matching_builds;
    const std::string_view version = device.blob(kVersion);
    if (model_is_listed && !all_versions) {
      Hit& hit = found.hits.back();
      ++hit.builds;
      hit.since = version.empty() ? hit.since : version;
    } else {
      found.hits.push_back(
          {row, device.text(kName), 1, std::string(version), all_versions || version == newest ? "" : newest});
      model_is_listed = true;
    }
  }
  std::ranges::stable_sort(found.hits, {}, &Hit::name);
  return found;
}

Json hit_json(Connection& db, const Hit& hit, const std::vector<SearchTerm>& terms) {
  const auto unless_empty = [](const std::string& text) { return text.empty() ? Json() : Json(text); };
  const StoredDevice stored = load_device(db, static_cast<std::int64_t>(hit.row));
  Json values = Json::array();
  for (const SearchTerm& term : terms) {
    if (!term.limit.empty()) {
      values.push_back(json_fields::write_unsigned(*term.values[hit.row]));
    }
  }
  return {{"key", stored.key},    {"device", stored.device},          {"values", values},
          {"builds", hit.builds}, {"since", unless_empty(hit.since)}, {"newest_lacks", unless_empty(hit.newest_lacks)}};
}

}  // namespace

Json search_capabilities(Connection& db, const Search& search) {
  const auto rows = static_cast<std::size_t>(db.integer("SELECT max(row) FROM devices").value_or(0)) + 1;
  const std::vector<SearchTerm> terms = read_search_terms(db, search.terms, rows);
  const Hits found = find_hits(db, terms, rows, search.all_versions);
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
