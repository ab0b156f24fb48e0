#include <nlohmann/json.hpp>

#include "db/runs/fleet.hpp"
#include "db/runs/runs.hpp"
#include "server/pages/pages.hpp"
#include "server/routes.hpp"

namespace vkvet {
namespace {

constexpr std::int64_t kCardsOnPage = 20;
constexpr std::int64_t kLatestRuns = 8;

// Apart from the policy, of which far fewer can be kept.
std::shared_ptr<const BuildCondition> condition_of(const PageContext& context, const LineageChanges& lineage) {
  return context.memos.conditions.get(lineage.newest.key, lineage_stamp(context.db, lineage.lineage), [&] {
    const std::shared_ptr<const Policy> policy = policy_of(context, lineage.newest);
    BuildCondition condition{
        .health = policy->health, .failures = policy->faults.size(), .inherited_failures = policy->inherited.size()};
    for (const auto& [engine, counts] : count_engine_results(context.db, lineage.newest.row)) {
      condition.program_failures += counts.failed;
    }
    return condition;
  });
}

// Neither the changes nor the latest run tell what stands: a driver may always have failed, and a run may be small.
Json card_json(const PageContext& context, const LineageChanges& lineage) {
  const std::shared_ptr<const BuildCondition> condition = condition_of(context, lineage);
  Json card = lineage;
  card["health"] = to_string(condition->health.state);
  card["health_reason"] = condition->health.reason;
  card["failures"] = condition->failures;
  card["inherited_failures"] = condition->inherited_failures;
  card["program_failures"] = condition->program_failures;
  card["latest_run"] = list_runs(context.db, {.build = lineage.newest.key, .limit = 1}).at(0);
  return card;
}

}  // namespace

Json overview_page(const PageContext& context) {
  std::vector<LineageChanges> lineages =
      list_lineage_changes(context.db, kCardsOnPage + 1, page_offset(context.request));
  const bool has_more = std::ssize(lineages) > kCardsOnPage;
  lineages.resize(std::min<std::size_t>(lineages.size(), kCardsOnPage));
  std::ranges::stable_partition(
      lineages, [&](const LineageChanges& lineage) { return condition_of(context, lineage)->health.is_broken(); });
  Json cards = Json::array();
  for (const LineageChanges& lineage : lineages) {
    cards.push_back(card_json(context, lineage));
  }
  return {{"totals", fleet_totals(context.db)},
          {"cards", cards},
          {"runs", list_runs(context.db, {.limit = kLatestRuns})},
          {"pager", pager_json(context.request, kCardsOnPage, has_more)}};
}

}  // namespace vkvet
