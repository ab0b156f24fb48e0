#include <nlohmann/json.hpp>

#include "base/text/text.hpp"
#include "db/runs/fleet.hpp"
#include "quirks/compare/comparison.hpp"
#include "quirks/formats/run_json.hpp"
#include "quirks/model/setup.hpp"
#include "server/pages/pages.hpp"

namespace vkvet {
namespace {

constexpr std::int64_t kMostChoices = 300;
constexpr std::size_t kChangesShown = 50;
constexpr std::size_t kChangesShownAlone = 1000;

Json side_json(const std::string& name, const ComparedSide& side) {
  return {{"name", name},
          {"is_run", side.is_one_run},
          {"has_results", !side.run.results.empty()},
          {"device", side.run.device},
          {"setup", side.run.setup},
          {"label", describe(side.run.device, side.run.setup) + (side.is_one_run ? ", run " + side.run.id : "")}};
}

// Once a side is chosen, the other builds of its line; before that, the newest of every line.
Json choices_json(const Visit& visit, const std::string& chosen) {
  const std::optional<Build> build = probed_build(visit.db, chosen);
  std::vector<Build> builds = list_builds(visit.db, {.newest = true, .limit = kMostChoices});
  if (build) {
    std::erase_if(builds, [&](const Build& other) { return other.line == build->line; });
    const std::vector<Build> line = list_builds(visit.db, {.line = build->line, .limit = kMostChoices});
    builds.insert(builds.begin(), line.begin(), line.end());
  }
  Json choices = Json::array();
  for (const Build& choice : builds) {
    choices.push_back({{"name", choice.key}, {"label", describe(choice.device, choice.setup)}});
  }
  return choices;
}

}  // namespace

Json compare_page(const Visit& visit) {
  const std::string after_name = visit.request.text("after");
  std::string before_name = visit.request.text("before");
  if (const std::optional<Build> build = before_name.empty() ? probed_build(visit.db, after_name) : std::nullopt) {
    before_name = previous_build(visit.db, *build).value_or(Build()).key;
  }
  Json page{
      {"choices", choices_json(visit, after_name)}, {"before", nullptr}, {"after", nullptr}, {"lists", Json::array()}};
  if (before_name.empty() || after_name.empty()) {
    return page;
  }
  ComparedSide before = compared_side(visit.db, before_name);
  ComparedSide after = compared_side(visit.db, after_name);
  page["before"] = side_json(before_name, before);
  page["after"] = side_json(after_name, after);
  page["same_model"] = model_key(before.run.device) == model_key(after.run.device);
  if (before.run.results.empty() || after.run.results.empty()) {
    before.run.results = after.run.results = {};
  }
  const Comparison comparison = compare_runs(before.run, after.run);
  page["same"] = comparison.same;
  const std::string only = visit.request.text("list");
  for (const ChangeList& list : kChangeLists) {
    const std::vector<Change>& all = comparison.*list.changes;
    const auto shown = std::min(all.size(), only.empty() ? kChangesShown : kChangesShownAlone);
    if (!all.empty() && (only.empty() || only == list.key)) {
      const std::span first(all.data(), shown);
      page["lists"].push_back({{"key", list.key},
                               {"title", list.title},
                               {"count", all.size()},
                               {"changes", Json::array_t(first.begin(), first.end())}});
    }
  }
  return page;
}

}  // namespace vkvet
