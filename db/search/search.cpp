#include "db/search/search.hpp"

#include <algorithm>

#include "base/json/json_fields.hpp"
#include "quirks/formats/run_json.hpp"

namespace vkvet {
namespace {

using Entry = SearchIndex::Entry;

// A SearchHit before its device is loaded.
struct Found {
  bool is_named = false;  // The words are its GPU's whole name.
  const Entry* entry = nullptr;
  std::size_t builds = 1;
  std::string_view since;
  const Entry* newer = nullptr;  // The GPU's newest build, if its version is newer than any that matches.
};

class Finder {
 public:
  Finder(Connection& db, const Search& search, const SearchIndex& index)
      : terms(read_search_terms(db, search.terms, index)), search_(&search) {
    for (const SearchIndex::Model& model : index.models) {
      stored_builds += model.entries.size();
      if (terms.driver.empty() || terms.driver == model.driver) {
        add_model(model);
      }
    }
    std::ranges::stable_partition(found, &Found::is_named);
  }

  Advertised answer_of(const Entry& entry) const {
    Advertised lowest = Advertised::kYes;
    for (const CapabilityTerm& term : terms.capabilities) {
      lowest = std::min(lowest, term.answers[entry.row]);
    }
    return lowest;
  }

  SearchTerms terms;
  std::vector<Found> found;
  std::size_t matching_builds = 0;
  std::size_t unreported_builds = 0;
  std::size_t stored_builds = 0;

 private:
  void add_model(const SearchIndex::Model& model) {
    const bool is_named = model.has_name(terms.name);
    const Entry* newest = nullptr;
    bool is_listed = false;
    for (const Entry& entry : model.entries) {
      const bool can_answer = entry.has_report || terms.capabilities.empty();
      if (!can_answer || !terms.words.matches({entry.name, entry.keywords, entry.version})) {
        continue;
      }
      newest = newest != nullptr ? newest : &entry;
      const Advertised answer = answer_of(entry);
      const bool matches = answer > Advertised::kUnreported;
      const bool is_unreported = answer == Advertised::kUnreported;
      matching_builds += matches ? 1 : 0;
      unreported_builds += is_unreported ? 1 : 0;
      if (search_->unreported ? !is_unreported : !matches) {
        continue;
      }
      if (is_listed) {
        Found& hit = found.back();
        ++hit.builds;
        hit.since = entry.version.empty() ? hit.since : entry.version;
      } else {
        const bool is_newest = search_->all_versions || search_->unreported || entry.version == newest->version;
        found.push_back(
            {.is_named = is_named, .entry = &entry, .since = entry.version, .newer = is_newest ? nullptr : newest});
        is_listed = !search_->all_versions;
      }
    }
  }

  const Search* search_;
};

SearchHit load_hit(Connection& db, const Finder& finder, const Found& found) {
  SearchHit hit{.device = load_device(db, static_cast<std::int64_t>(found.entry->row)),
                .by_extension = finder.answer_of(*found.entry) == Advertised::kByExtension,
                .builds = found.builds,
                .since = std::string(found.since)};
  for (const CapabilityTerm& term : finder.terms.capabilities) {
    if (!term.limit.empty()) {
      hit.values.push_back(term.values[found.entry->row]);
    }
  }
  if (found.newer != nullptr) {
    const bool lacks_it = finder.answer_of(*found.newer) == Advertised::kNo;
    (lacks_it ? hit.newest_lacks : hit.newest_unreported) = found.newer->version;
  }
  return hit;
}

Json hit_json(const SearchHit& hit) {
  const auto unless_empty = [](const std::string& text) { return text.empty() ? Json() : Json(text); };
  Json values = Json::array();
  for (const auto& value : hit.values) {
    values.push_back(value ? json_fields::write_unsigned(*value) : Json());
  }
  return {{"key", hit.device.key},
          {"device", hit.device.device},
          {"setup", hit.device.setup},
          {"values", values},
          {"by_extension", hit.by_extension},
          {"builds", hit.builds},
          {"since", unless_empty(hit.since)},
          {"newest_lacks", unless_empty(hit.newest_lacks)},
          {"newest_unreported", unless_empty(hit.newest_unreported)}};
}

}  // namespace

SearchAnswer search_capabilities(Connection& db, const Search& search) {
  return search_capabilities(db, search, load_search_index(db));
}

SearchAnswer search_capabilities(Connection& db, const Search& search, const SearchIndex& index) {
  const Finder finder(db, search, index);
  SearchAnswer answer{.terms = finder.terms.meanings,
                      .total = finder.found.size(),
                      .matching_builds = finder.matching_builds,
                      .unreported_builds = finder.unreported_builds,
                      .stored_builds = finder.stored_builds};
  for (const CapabilityTerm& term : finder.terms.capabilities) {
    if (!term.limit.empty()) {
      answer.columns.push_back(term.limit);
    }
  }
  for (std::size_t i = search.offset; i < finder.found.size() && answer.hits.size() < search.limit; ++i) {
    answer.hits.push_back(load_hit(db, finder, finder.found[i]));
  }
  return answer;
}

std::vector<std::int64_t> matching_rows(Connection& db, const Search& search, const SearchIndex& index) {
  const Finder finder(db, search, index);
  std::vector<std::int64_t> rows;
  rows.reserve(finder.found.size());
  for (const Found& found : finder.found) {
    rows.push_back(static_cast<std::int64_t>(found.entry->row));
  }
  return rows;
}

void to_json(Json& json, const SearchAnswer& answer) {
  json = {{"terms", Json::array()},
          {"columns", answer.columns},
          {"devices", Json::array()},
          {"total", answer.total},
          {"matching_builds", answer.matching_builds},
          {"unreported_builds", answer.unreported_builds},
          {"stored_builds", answer.stored_builds}};
  for (const TermMeaning& term : answer.terms) {
    json["terms"].push_back({{"term", term.term}, {"meaning", term.meaning}});
  }
  std::ranges::transform(answer.hits, std::back_inserter(json["devices"]), hit_json);
}

}  // namespace vkvet
