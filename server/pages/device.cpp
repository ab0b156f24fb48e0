#include <nlohmann/json.hpp>
#include <ranges>

#include "base/text/text.hpp"
#include "db/reports/capabilities.hpp"
#include "db/runs/fleet.hpp"
#include "db/runs/policy_store.hpp"
#include "db/runs/runs.hpp"
#include "quirks/compare/transitions.hpp"
#include "quirks/formats/policy_json.hpp"
#include "quirks/formats/run_json.hpp"
#include "server/pages/pages.hpp"

namespace vkvet {
namespace {

constexpr std::size_t kMostVersions = 24;
constexpr std::size_t kMostListed = 50;
constexpr std::size_t kMostSeries = 12;
constexpr std::int64_t kLatestRuns = 5;

// Cuts a list to what a page can show, and returns how many it held.
std::size_t shorten(Json& list) {
  const std::size_t all = list.size();
  list.erase(list.begin() + static_cast<std::ptrdiff_t>(std::min(all, kMostListed)), list.end());
  return all;
}

// The builds of the line up to this one and, while there is room, after it. Oldest first.
std::vector<Build> versions_around(Connection& db, const Build& build) {
  const std::vector<Build> line = list_builds(db, {.line = build.line});
  const auto place = static_cast<std::size_t>(std::ranges::find(line, build.row, &Build::row) - line.begin());
  const std::span near = std::span(line).subspan(place - std::min(place, kMostVersions / 2));
  const std::span shown = near.first(std::min(near.size(), kMostVersions));
  return {shown.rbegin(), shown.rend()};
}

// A point for each version, or null where the result was not measured.
Json series_json(Connection& db, std::span<const Build> versions, const std::string& case_id,
                 const std::string& variant) {
  const std::vector<ResultPoint> points =
      result_across_versions(db, versions.front().line, concat(case_id, "@", variant));
  Json shown = Json::array();
  for (const Build& version : versions) {
    const auto point = std::ranges::find(points, version.key, &ResultPoint::build);
    shown.push_back(point != points.end() ? Json(*point) : Json());
  }
  return {{"variant", variant}, {"points", shown}};
}

// Without a choice, the timed case with the most variants to compare, and of those the largest.
Json timing_json(const Visit& visit, const Policy& policy, std::span<const Build> versions) {
  const std::string wanted = visit.request.text("case");
  Json timing{{"cases", Json::array()}, {"case", nullptr}, {"series", Json::array()}};
  const FamilyPolicy* chosen = nullptr;
  std::tuple<bool, std::size_t, Size> best;
  for (const auto& [name, family] : policy.families) {
    for (const Ranking& ranking : family.rankings) {
      timing["cases"].push_back(ranking.case_id);
      const auto timed =
          std::ranges::count_if(ranking.variants, [](const RankedVariant& v) { return v.median_ns != 0; });
      const std::tuple<bool, std::size_t, Size> merit{ranking.case_id == wanted, timed, ranking.size};
      if (chosen == nullptr || merit > best) {
        best = merit;
        chosen = &family;
        timing["case"] = ranking.case_id;
      }
    }
  }
  for (std::size_t i = 0; chosen != nullptr && i < chosen->variants.size() && timing["series"].size() < kMostSeries;
       ++i) {
    Json series = series_json(visit.db, versions, timing["case"], chosen->variants[i].name);
    if (std::ranges::any_of(series["points"],
                            [](const Json& p) { return !p.is_null() && p.at("outcome") != "unsupported"; })) {
      timing["series"].push_back(std::move(series));
    }
  }
  return timing;
}

Json transitions_json(Connection& db, const Build& build) {
  const std::vector<Evidence> builds = lineage_evidence(db, build.device, build.setup);
  const std::vector<Transition> all = find_transitions(lineage_of({build.device, build.setup}, builds));
  Json shown = Json::array();
  std::ranges::transform(std::span(all).first(std::min(all.size(), kMostListed)), std::back_inserter(shown),
                         transition_json);
  return {{"count", all.size()}, {"first", shown}};
}

// For each family, its variants' verdicts and how often each is the fastest. /results has the times.
Json kernels_json(const Policy& policy) {
  Json kernels = Json::array();
  for (const auto& [name, family] : policy.families) {
    Json variants = Json::array();
    for (const VariantPolicy& variant : family.variants) {
      const auto is_picked = [&](const Ranking& ranking) {
        const char* picked = pick_variant(policy, name, ranking.size).variant;
        return variant.decision.verdict == Verdict::kAllow && picked != nullptr && variant.name == picked;
      };
      variants.emplace_back(decision_json(variant.decision))
          .update({{"name", variant.name}, {"picked_at", std::ranges::count_if(family.rankings, is_picked)}});
    }
    kernels.push_back({{"family", name}, {"sizes", family.rankings.size()}, {"variants", variants}});
  }
  return kernels;
}

}  // namespace

Json device_page(const Visit& visit) {
  const StoredDevice stored = find_device(visit.db, visit.request.required("key"));
  const std::shared_ptr<const Policy> policy = policy_of(visit, stored);
  Json page = stored_device_json(stored);
  Json& shown = page["policy"] = policy_json(*policy);
  shown.erase("families");
  shown["failure_count"] = shorten(shown["failures"]);
  page["kernels"] = kernels_json(*policy);
  page["runs"] = list_runs(visit.db, {.build = stored.key, .limit = kLatestRuns});
  Json& versions = page["versions"] = Json::array();
  if (const std::optional<Build> build = probed_build(visit.db, stored.key)) {
    const std::vector<Build> builds = versions_around(visit.db, *build);
    std::ranges::transform(builds, std::back_inserter(versions), stored_device_json);
    const std::optional<Build> previous = previous_build(visit.db, *build);
    page["build"] = {
        {"line", build->line}, {"runs", build->runs}, {"previous", previous ? Json(previous->key) : Json()}};
    page["timing"] = timing_json(visit, *policy, builds);
    page["transitions"] = *visit.memos.transitions.get(build->line, lineage_stamp(visit.db, build->line),
                                                       [&] { return transitions_json(visit.db, *build); });
    page["capabilities"] = load_run(visit.db, page["runs"].at(0).at("id").get<std::string>()).capabilities;
    page["sources"] = {"probe"};
  } else {
    const std::vector<StoredDevice> reported = versions_of(visit.db, stored, kMostVersions);
    std::ranges::transform(reported | std::views::reverse, std::back_inserter(versions), stored_device_json);
    page["build"] = nullptr;
    page["capabilities"] = policy->subject.capabilities;
    page["sources"] = capabilities_of(visit, stored)->sources;
  }
  return page;
}

}  // namespace vkvet
