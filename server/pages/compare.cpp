// Two builds or runs, as `vkvet diff` compares them.

#include <nlohmann/json.hpp>

#include "base/text/text.hpp"
#include "db/runs/fleet.hpp"
#include "db/runs/runs.hpp"
#include "quirks/compare/comparison.hpp"
#include "quirks/formats/run_json.hpp"
#include "quirks/model/driver.hpp"
#include "quirks/model/setup.hpp"
#include "server/pages/pages.hpp"

namespace vkvet {
namespace {

constexpr std::size_t kMostChoices = 300;
constexpr std::size_t kChangesShown = 50;
constexpr std::size_t kChangesShownAlone = 1000;

// A or B.
struct NamedSide {
  std::string name;  // A build's key or a run's id.
  Run run;
  std::optional<RunSummary> summary;  // If it is one run.
  std::optional<Build> build;         // Its own, or that of its run, if runs count there.
};

NamedSide load_side(Connection& db, const std::string& name) {
  ComparedSide compared = compared_side(db, name);
  NamedSide side{.name = compared.is_one_run ? compared.run.id : name, .run = std::move(compared.run)};
  if (compared.is_one_run) {
    side.summary = find_run(db, side.name);
  }
  side.build = probed_build(db, side.summary ? side.summary->device.key : name);
  return side;
}

Json side_json(const NamedSide& side) {
  const Run& run = side.run;
  return {{"name", side.name},
          {"is_run", side.summary.has_value()},
          {"retracted", side.summary ? side.summary->retracted : std::nullopt},
          {"beyond_limits", run.went_beyond_limits()},
          {"has_results", !run.results.empty()},
          {"device", run.device},
          {"setup", run.setup},
          {"label", describe(run.device, run.setup) + (side.summary ? ", run " + run.id : "")}};
}

// Whether A is the newer: by the driver's version, and for one version by which run arrived later.
bool runs_backwards(const NamedSide& before, const NamedSide& after) {
  if (model_key(before.run.device) != model_key(after.run.device)) {
    return false;
  }
  const auto version_before = driver_version(before.run.device);
  const auto version_after = driver_version(after.run.device);
  if (version_before && version_after && *version_before != *version_after) {
    return *version_before > *version_after;
  }
  return before.summary && after.summary && before.summary->row > after.summary->row;
}

// Every build that fits the parameter "q". Where there are too many, B's lineage comes first, then each other's newest.
void add_choices(Json& page, const PageContext& context, const std::optional<NamedSide>& after) {
  const std::vector<ListedBuild> builds = probed_builds_matching(context, context.request.text("q"));
  const std::string own_lineage = after && after->build ? after->build->lineage : "";
  std::vector<std::pair<std::size_t, std::size_t>> by_rank;  // With the index among `builds`.
  for (std::size_t index = 0, age = 0; index < builds.size(); ++index) {
    const bool continues_lineage = index > 0 && builds[index - 1].lineage == builds[index].lineage;
    age = continues_lineage ? age + 1 : 1;
    by_rank.emplace_back(builds[index].lineage == own_lineage ? 0 : age, index);
  }
  std::ranges::sort(by_rank);
  by_rank.resize(std::min(by_rank.size(), kMostChoices));
  std::ranges::sort(by_rank, {}, [](const auto& ranked) { return ranked.second; });
  page["choices"] = Json::array();
  for (const auto& [rank, index] : by_rank) {
    const StoredDevice choice = load_device(context.db, builds[index].row);
    page["choices"].push_back({{"name", choice.key}, {"label", describe(choice.device, choice.setup)}});
  }
  page["choices_left_out"] = builds.size() - by_rank.size();
}

Json lists_json(const Comparison& comparison, const std::string& only) {
  Json lists = Json::array();
  for (const ChangeList& list : kChangeLists) {
    const std::span all = comparison.*list.changes;
    if (all.empty() || (!only.empty() && only != list.key)) {
      continue;
    }
    const std::span shown = all.first(std::min(all.size(), only.empty() ? kChangesShown : kChangesShownAlone));
    lists.push_back({{"key", list.key},
                     {"title", list.title},
                     {"count", all.size()},
                     {"changes", Json::array_t(shown.begin(), shown.end())}});
  }
  return lists;
}

void add_comparison(Json& page, NamedSide before, NamedSide after, const std::string& only) {
  page["same_model"] = model_key(before.run.device) == model_key(after.run.device);
  page["same_setup"] = before.run.setup == after.run.setup;
  page["backwards"] = runs_backwards(before, after);
  if (before.run.results.empty() || after.run.results.empty()) {
    before.run.results.clear();
    after.run.results.clear();
  }
  const Comparison comparison = compare_runs(before.run, after.run);
  page["same"] = comparison.same;
  page["lists"] = lists_json(comparison, only);
}

}  // namespace

Json compare_page(const PageContext& context) {
  const auto side_named = [&](const std::string& name) {
    return name.empty() ? std::nullopt : std::optional(load_side(context.db, name));
  };
  std::optional<NamedSide> after = side_named(context.request.text("after"));
  std::optional<NamedSide> before = side_named(context.request.text("before"));
  const bool is_before_chosen = before.has_value();
  if (!before && after && after->build) {
    before = side_named(previous_build(context.db, *after->build).value_or(Build()).key);
  }
  Json page{{"before", before ? side_json(*before) : Json()},
            {"after", after ? side_json(*after) : Json()},
            {"is_before_chosen", is_before_chosen},
            {"lists", Json::array()}};
  add_choices(page, context, after);
  if (before && after) {
    add_comparison(page, std::move(*before), std::move(*after), context.request.text("list"));
  }
  return page;
}

}  // namespace vkvet
