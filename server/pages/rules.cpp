#include <nlohmann/json.hpp>

#include "db/runs/fleet.hpp"
#include "quirks/model/setup.hpp"
#include "server/pages/pages.hpp"

namespace vkvet {
namespace {

constexpr std::int64_t kMostLines = 500;
constexpr std::size_t kMostNamed = 6;

// A rule's state needs the build's own evidence alone, which is far less to read than its line's.
std::map<std::string, RuleState> rule_states(const Visit& visit, const Build& build) {
  const Evidence evidence =
      build_evidence(visit.db, build.row).value_or(Evidence{.subject = {build.device, build.setup}});
  std::map<std::string, RuleState> states;
  for (const RuleStatus& status : derive_policy(evidence.subject, visit.rules, evidence).rules) {
    states[status.rule.name] = status.state;
  }
  return states;
}

// By identity alone: the capabilities of thousands of devices would take seconds to load.
std::vector<Reach> reach_of_rules(const Visit& visit) {
  std::vector<Reach> reach(visit.rules.size());
  for (Device& device : newest_devices(visit.db)) {
    const Subject subject{std::move(device)};
    for (std::size_t index = 0; index < reach.size(); ++index) {
      const Applies applies = applicability(visit.rules[index], subject).applies;
      reach[index].applies += applies == Applies::kYes ? 1 : 0;
      reach[index].may_apply += applies == Applies::kMaybe ? 1 : 0;
    }
  }
  return reach;
}

}  // namespace

Json rules_page(const Visit& visit) {
  std::map<std::string, std::map<RuleState, std::vector<const Build*>>> reached;
  const std::vector<Build> newest = list_builds(visit.db, {.newest = true, .limit = kMostLines});
  for (const Build& build : newest) {
    const auto states = visit.memos.rule_states.get(build.key, lineage_stamp(visit.db, build.line),
                                                    [&] { return rule_states(visit, build); });
    for (const auto& [name, state] : *states) {
      reached[name][state].push_back(&build);
    }
  }
  const auto reach = visit.memos.reach.get("", reports_generation(visit.db), [&] { return reach_of_rules(visit); });
  Json rules = Json::array();
  for (std::size_t index = 0; const Rule& rule : visit.rules) {
    Json& item = rules.emplace_back(rule_json(rule));
    item["reach"] = {{"applies", (*reach)[index].applies}, {"may_apply", (*reach)[index].may_apply}};
    ++index;
    for (const RuleState state : {RuleState::kApplies, RuleState::kLifted}) {
      const std::vector<const Build*>& builds = reached[rule.name][state];
      Json named = Json::array();
      for (const Build* build : std::span(builds).first(std::min(builds.size(), kMostNamed))) {
        named.push_back({{"key", build->key}, {"label", describe(build->device, build->setup)}});
      }
      item["probed"][kRuleStateNames.at(static_cast<std::size_t>(state))] = {{"count", builds.size()},
                                                                             {"first", named}};
    }
  }
  return {{"rules", rules}, {"probed_lines", newest.size()}};
}

}  // namespace vkvet
