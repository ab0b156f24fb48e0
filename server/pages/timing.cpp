#include "server/pages/timing.hpp"

#include <nlohmann/json.hpp>

#include "base/text/text.hpp"

namespace vkvet {
namespace {

constexpr std::size_t kMostSeries = 64;

using Cases = std::map<std::string, CaseVariants>;

// Of the cases that are timed on the build, or else of all, the one with the most versions and then variants to
// compare, and of those the longest. Empty if none is timed.
std::string default_case(const Cases& cases, const Build& build) {
  const auto best = std::ranges::max_element(cases, {}, [&](const Cases::value_type& item) {
    const CaseVariants& listed = item.second;
    return std::tuple{listed.timed_on.contains(build.row), listed.timed_on.size(), listed.variants.size(),
                      listed.longest_us};
  });
  return best != cases.end() && !best->second.timed_on.empty() ? best->first : "";
}

// Times of different shaders say nothing about the driver.
std::optional<double> time_factor(const ResultPoint& before, const ResultPoint& after) {
  if (!before.median_us || !after.median_us || *before.median_us <= 0 || before.shader_hash != after.shader_hash) {
    return std::nullopt;
  }
  return *after.median_us / *before.median_us;
}

// A point for each version, or null where the result was not measured. Its factor is over the point before it.
Json points_json(Connection& db, std::span<const Build> versions, const std::string& result_id) {
  const std::vector<ResultPoint> points = result_across_versions(db, versions.front().lineage, result_id);
  Json shown = Json::array();
  const ResultPoint* previous = nullptr;
  for (const Build& version : versions) {
    const auto point = std::ranges::find(points, version.key, &ResultPoint::build);
    if (point == points.end()) {
      shown.push_back(nullptr);
      continue;
    }
    shown.emplace_back(*point)["factor"] = previous != nullptr ? time_factor(*previous, *point) : std::nullopt;
    previous = &*point;
  }
  return shown;
}

}  // namespace

Json timing_json(const PageContext& context, const Build& build, std::span<const Build> versions) {
  const std::string span_key = concat(versions.front().key, " ", versions.back().key);
  const auto cases = context.memos.cases.get(span_key, lineage_stamp(context.db, versions.front().lineage),
                                             [&] { return list_cases(context.db, versions); });
  const std::string wanted = context.request.text("case");
  const std::string chosen = wanted.empty() ? default_case(*cases, build) : wanted;
  Json timing{{"cases", Json::array()},
              {"case", chosen.empty() ? Json() : Json(chosen)},
              {"series", Json::array()},
              {"variants_left_out", 0}};
  for (const auto& [id, listed] : *cases) {
    if (!listed.timed_on.empty() || id == chosen) {
      timing["cases"].push_back(id);
    }
  }
  if (const auto found = cases->find(chosen); found != cases->end()) {
    const std::span variants = found->second.variants;
    const std::span shown = variants.first(std::min(variants.size(), kMostSeries));
    for (const std::string& variant : shown) {
      const Json points = points_json(context.db, versions, ResultId{chosen, variant}.text());
      timing["series"].push_back({{"variant", variant}, {"points", points}});
    }
    timing["variants_left_out"] = variants.size() - shown.size();
  }
  return timing;
}

}  // namespace vkvet
