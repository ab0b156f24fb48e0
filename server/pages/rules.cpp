// The quirk rules, with where each reaches and what to set for it.

#include <nlohmann/json.hpp>

#include "base/text/shell.hpp"
#include "base/text/text.hpp"
#include "db/runs/fleet.hpp"
#include "db/store/errors.hpp"
#include "quirks/formats/plain_names.hpp"
#include "quirks/formats/policy_json.hpp"
#include "quirks/model/driver.hpp"
#include "quirks/model/setup.hpp"
#include "server/pages/pages.hpp"

namespace vkvet {
namespace {

constexpr std::int64_t kMostLineages = 500;
constexpr std::size_t kMostNamed = 6;

// For each rule by name, the newest builds on which it is in each state.
using ProbedReach = std::map<std::string, std::map<RuleState, std::vector<const Build*>>>;

// A rule's state needs the build's own evidence alone, which is far less to read than its lineage's.
std::map<std::string, RuleState> rule_states(const PageContext& context, const Build& build) {
  const Evidence evidence =
      build_evidence(context.db, build.row).value_or(Evidence{.subject = {build.device, build.setup}});
  std::map<std::string, RuleState> states;
  for (const RuleStatus& status : derive_policy(evidence.subject, context.rules, evidence).rules) {
    states[status.rule.name] = status.state;
  }
  return states;
}

ProbedReach probed_reach(const PageContext& context, std::span<const Build> builds) {
  ProbedReach reach;
  for (const Build& build : builds) {
    const auto states = context.memos.rule_states.get(build.key, lineage_stamp(context.db, build.lineage),
                                                      [&] { return rule_states(context, build); });
    for (const auto& [name, state] : *states) {
      reach[name][state].push_back(&build);
    }
  }
  return reach;
}

// By identity alone: the capabilities of thousands of devices would take seconds to load.
std::vector<Reach> stored_reach(const PageContext& context) {
  std::vector<Reach> reach(context.rules.size());
  for (Device& device : newest_devices(context.db)) {
    const Subject subject{std::move(device)};
    for (std::size_t index = 0; index < reach.size(); ++index) {
      const Applies applies = applicability(context.rules[index], subject).applies;
      reach[index].applies += applies == Applies::kYes ? 1 : 0;
      reach[index].may_apply += applies == Applies::kMaybe ? 1 : 0;
    }
  }
  return reach;
}

Json builds_json(std::span<const Build* const> builds) {
  Json named = Json::array();
  for (const Build* build : builds.first(std::min(builds.size(), kMostNamed))) {
    named.push_back({{"key", build->key}, {"label", describe(build->device, build->setup)}});
  }
  return {{"count", builds.size()}, {"first", named}};
}

bool fits(const WordFilter& filter, const Rule& rule) {
  if (filter.empty()) {
    return true;
  }
  const Match& match = rule.match;
  std::vector<std::string> keywords = match.drivers;
  for (const std::string& driver : match.drivers) {
    if (const auto vendor = vendor_of({.driver_id = driver_id_named(driver)})) {
      keywords.push_back(vendor_title(*vendor));
    }
  }
  std::ranges::transform(match.vendors, std::back_inserter(keywords), vendor_title);
  for (const std::uint32_t id : match.device_ids) {
    keywords.push_back(formatted("{0:04x} 0x{0:04x}", id));
  }
  const std::array texts{rule.name,
                         rule.symptom,
                         rule.advice,
                         rule.case_id,
                         join(match.os),
                         join(match.names),
                         join(match.architectures),
                         join(rule.effect.deny)};
  return filter.matches_text(join(texts, " "), join(keywords, " "));
}

// What would be set on a device that this rule alone reaches.
Json rule_settings_json(const PageContext& context, Rule rule) {
  const std::string hidden = join(rule.effect.deny, ",");
  rule.match = {};
  rule.exceptions.clear();
  return {
      {"advice", advice_json(context.advise(derive_policy({}, {&rule, 1})))},
      {"command", hidden.empty() ? Json() : Json(concat("vkvet exec --hide ", shell_quoted(hidden), " -- PROGRAM"))}};
}

}  // namespace

Json rules_page(const PageContext& context) {
  const WordFilter filter(context.request.text("q"));
  const std::string only = context.request.text("name");
  if (!only.empty() && std::ranges::count(context.rules, only, &Rule::name) == 0) {
    throw NotFound(formatted("no rule is named {:.80}", only));
  }
  const std::vector<Build> newest = list_builds(context.db, {.newest = true, .limit = kMostLineages});
  ProbedReach probed = probed_reach(context, newest);
  const auto stored =
      context.memos.reach.get("", reports_generation(context.db), [&] { return stored_reach(context); });
  Json rules = Json::array();
  for (std::size_t index = 0; index < context.rules.size(); ++index) {
    const Rule& rule = context.rules[index];
    if ((!only.empty() && rule.name != only) || !fits(filter, rule)) {
      continue;
    }
    Json& item = rules.emplace_back(rule_json(rule));
    item["reach"] = {{"applies", (*stored)[index].applies}, {"may_apply", (*stored)[index].may_apply}};
    item["probed"] = {{"applies", builds_json(probed[rule.name][RuleState::kApplies])},
                      {"lifted", builds_json(probed[rule.name][RuleState::kLifted])}};
    item["to_set"] = *context.memos.rule_settings.get(rule.name, 0, [&] { return rule_settings_json(context, rule); });
  }
  return {{"rules", rules}, {"all_rules", context.rules.size()}};
}

}  // namespace vkvet
