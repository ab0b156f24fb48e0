// One driver build: its health, its policy with reasons, and its history.

#include <nlohmann/json.hpp>
#include <ranges>

#include "base/text/text.hpp"
#include "db/reports/capabilities.hpp"
#include "db/runs/fleet.hpp"
#include "db/runs/policy_store.hpp"
#include "db/runs/runs.hpp"
#include "quirks/compare/transitions.hpp"
#include "quirks/formats/policy_json.hpp"
#include "quirks/formats/reproduction.hpp"
#include "quirks/formats/run_json.hpp"
#include "quirks/policy/pick.hpp"
#include "server/pages/causes.hpp"
#include "server/pages/compiler.hpp"
#include "server/pages/programs.hpp"
#include "server/pages/timing.hpp"

namespace vkvet {
namespace {

constexpr std::size_t kMostVersions = 24;
constexpr std::size_t kMostListed = 50;
constexpr std::int64_t kLatestRuns = 5;

Json abridged_policy_json(const Policy& policy) {
  Json json = policy_json(policy);
  for (const char* shown_otherwise : {"families", "failures", "causes"}) {
    json.erase(shown_otherwise);
  }
  return json;
}

Json versions_json(const auto& devices) {
  Json versions = Json::array();
  std::ranges::transform(devices, std::back_inserter(versions), stored_device_json);
  return versions;
}

// The builds of the lineage up to this one and, while there is room, after it. Oldest first.
std::vector<Build> versions_around(Connection& db, const Build& build) {
  const std::vector<Build> lineage = list_builds(db, {.lineage = build.lineage});
  const auto place = static_cast<std::size_t>(std::ranges::find(lineage, build.row, &Build::row) - lineage.begin());
  const std::span near = std::span(lineage).subspan(place - std::min(place, kMostVersions / 2));
  const std::span shown = near.first(std::min(near.size(), kMostVersions));
  return {shown.rbegin(), shown.rend()};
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
      variants.emplace_back(decision_json(variant.decision))
          .update({{"name", variant.name}, {"picked_at", count_wins(family, variant)}});
    }
    kernels.push_back({{"family", name}, {"sizes", family.rankings.size()}, {"variants", variants}});
  }
  return kernels;
}

// The first that is not all of another program's results, or else the last.
Run latest_probe(Connection& db, std::span<const RunSummary> runs) {
  Run run;
  for (const RunSummary& summary : runs) {
    run = load_run_row(db, summary.row);
    if (std::ranges::any_of(run.results, [](const Result& result) { return result.engine.empty(); })) {
      break;
    }
  }
  return run;
}

void add_measurements(Json& page, const PageContext& context, const Build& build, const Policy& policy) {
  Connection& db = context.db;
  const std::vector<Build> versions = versions_around(db, build);
  const std::optional<Build> previous = previous_build(db, build);
  const std::vector<RunSummary> runs = list_runs(db, {.build = build.key, .limit = kLatestRuns});
  page["versions"] = versions_json(versions);
  page["build"] = {
      {"line", build.lineage}, {"runs", build.runs}, {"previous", previous ? Json(previous->key) : Json()}};
  page["runs"] = runs;
  page["timing"] = timing_json(context, build, versions);
  page["transitions"] = *context.memos.transitions.get(build.lineage, lineage_stamp(db, build.lineage),
                                                       [&] { return transitions_json(db, build); });
  page["programs"] = programs_json(context, build, policy);
  const Run probe = latest_probe(db, runs);
  page["capabilities"] = probe.capabilities;
  page["compiler"] = compiler_json(probe);
  page["local_settings"] = local_settings_json(context, build.device);
  page["sources"] = {kProbeSource};
}

}  // namespace

Json device_page(const PageContext& context) {
  const StoredDevice stored = find_device(context.db, context.request.required("key"));
  const std::shared_ptr<const Policy> policy = policy_of(context, stored);
  Json page = stored_device_json(stored);
  page["policy"] = abridged_policy_json(*policy);
  page["failures"] = standing_causes_json(*policy);
  page["kernels"] = kernels_json(*policy);
  page["advice"] = advice_json(context.advise(*policy));
  page["selector"] = device_selector(stored.device);
  if (const std::optional<Build> build = probed_build(context.db, stored.key)) {
    add_measurements(page, context, *build, *policy);
  } else {
    const std::vector<StoredDevice> reported = versions_of(context.db, stored, kMostVersions);
    page["versions"] = versions_json(reported | std::views::reverse);
    page["build"] = nullptr;
    page["runs"] = Json::array();
    page["capabilities"] = policy->subject.capabilities;
    page["sources"] = capabilities_of(context, stored)->sources;
  }
  return page;
}

}  // namespace vkvet
