#include "quirks/formats/policy_json.hpp"
#include "quirks/compare/failure_groups.hpp"

#include <algorithm>

#include "base/json/json_fields.hpp"
#include "base/text/text.hpp"
#include "quirks/formats/run_json.hpp"
#include "quirks/matching/architecture.hpp"
#include "quirks/model/fields.hpp"
#include "quirks/model/setup.hpp"
#include "quirks/policy/pick.hpp"

namespace vkvet {
namespace {

using json_fields::write;

Json text_or_null(const std::optional<Version>& version) { return version ? Json(version->text) : Json(); }

Json without_empty(const Json& object) {
  Json kept = Json::object();
  for (const auto& [key, value] : object.items()) {
    if (!value.empty()) {
      kept[key] = value;
    }
  }
  return kept;
}

Json match_json(const Match& match) {
  return without_empty({{"vendors", match.vendors},
                        {"drivers", match.drivers},
                        {"device_ids", match.device_ids},
                        {"names", match.names},
                        {"architectures", match.architectures},
                        {"types", match.types},
                        {"os", match.os},
                        {"from", text_or_null(match.versions.from)},
                        {"fixed_in", text_or_null(match.versions.fixed_in)},
                        {"last_seen_in", text_or_null(match.versions.last_seen_in)},
                        {"works_in", text_or_null(match.versions.works_in)},
                        {"kernel_from", text_or_null(match.kernels.from)},
                        {"kernel_fixed_in", text_or_null(match.kernels.fixed_in)},
                        {"api_from", text_or_null(match.api.from)},
                        {"api_fixed_in", text_or_null(match.api.fixed_in)},
                        {"setup", match.setup}});
}

Json fault_json(const Fault& fault, Source source) {
  return {{"case", fault.failure.case_id},
          {"variant", fault.variant},
          {"outcome", fault.failure.outcome},
          {"detail", fault.failure.detail},
          {"attempts", fault.failure.attempts},
          {"failures", fault.failure.failures},
          {"run", fault.failure.run_id},
          {"source", to_string(source)},
          {"driver_version", fault.driver_version},
          {"blamed", fault.blamed},
          {"suspected", fault.suspected},
          {"features", fault.failure.features},
          {"clean_tries_needed", fault.failure.clean_tries_needed()}};
}

Json size_json(Size size) { return {{"bytes", write(size.bytes)}, {"columns", write(size.columns)}}; }

Json family_json(const FamilyPolicy& family) {
  Json json{{"variants", Json::object()}, {"rankings", Json::array()}};
  for (const VariantPolicy& variant : family.variants) {
    Json& item = json["variants"][variant.name] = decision_json(variant.decision);
    item["features"] = variant.features;
    item["reduced_precision"] = variant.reduced_precision;
    item["fastest_at"] = count_wins(family, variant);
    std::ranges::transform(variant.verified, std::back_inserter(item["verified"] = Json::array()), size_json);
  }
  for (const Ranking& ranking : family.rankings) {
    Json variants = Json::array();
    for (const RankedVariant& ranked : ranking.variants) {
      if (family.variants[ranked.variant].covers(ranking.size)) {
        variants.push_back(
            {{"variant", family.variants[ranked.variant].name},
             {"median_us", ranked.median_ns != 0 ? Json(static_cast<double>(ranked.median_ns) / 1e3) : Json()},
             {"tuning", parse_tuning(family.variants[ranked.variant].tunings[ranked.pass].second)}});
      }
    }
    json["rankings"].push_back({{"case", ranking.case_id}, {"size", size_json(ranking.size)}, {"variants", variants}});
  }
  return json;
}

Json case_json(const Policy& policy, const PlannedCase& planned, bool allow_reduced_precision) {
  const Result& any = planned.front();
  const CaseChoice choice = choose_for_case(policy, planned, allow_reduced_precision);
  Json json = decision_json(choice.decision);
  json["case"] = any.case_id;
  json["family"] = any.family;
  json["bytes"] = write(any.size.bytes);
  json["columns"] = write(any.size.columns);
  json["shape"] = write(any.shape);
  json["fits_one_buffer"] = fits_one_buffer(policy, planned);
  json["variant"] = choice.variant;
  json["tuning"] = choice.tuning;
  return json;
}

}  // namespace

Json decision_json(const Decision& decision) {
  return {
      {"verdict", to_string(decision.verdict)}, {"source", to_string(decision.source)}, {"reason", decision.reason}};
}

Json rule_json(const Rule& rule) {
  const Effect& effect = rule.effect;
  Json exceptions = Json::array();
  std::ranges::transform(rule.exceptions, std::back_inserter(exceptions), match_json);
  return {{"name", rule.name},
          {"override", rule.is_override},
          {"symptom", rule.symptom},
          {"kind", rule.kind},
          {"basis", rule.reproduced ? "reproduced" : "reported"},
          {"evidence", rule.evidence},
          {"advice", rule.advice},
          {"workaround", describe_workaround(rule)},
          {"settings", rule.settings},
          {"errors", rule.errors},
          {"mentions", rule.mentions},
          {"engines", rule.engines},
          {"features", rule.features},
          {"versions", describe_fix(rule.match.versions)},
          {"advice_only", rule.is_advice()},
          {"match", match_json(rule.match)},
          {"except", exceptions},
          {"effect", without_empty({{"deny", effect.deny},
                                    {"deny_variants", effect.deny_variants},
                                    {"cap", write(effect.cap)},
                                    {"subgroup_size", effect.subgroup_size},
                                    {"allow", effect.allow},
                                    {"ignore_rules", effect.ignore_rules}})},
          {"fixed_in", text_or_null(rule.match.versions.fixed_in)},
          {"case", rule.case_id.empty() ? Json() : Json(rule.case_id)},
          {"min_speedup", rule.min_speedup},
          {"affects", rule.affects},
          {"resets_gpu", rule.resets_gpu}};
}

Json policy_json(const Policy& policy, std::span<const PlannedCase> cases, bool allow_reduced_precision) {
  const auto& [device, setup, capabilities] = policy.subject;
  const auto architectures = possible_architectures(device, capabilities);
  Json json{{"device", device},
            {"description", describe(device, setup)},
            {"build", build_key(device, setup)},
            {"architecture", architectures.size() == 1 ? Json(architectures.front()) : Json()},
            {"setup", setup},
            {"probed", policy.probed != 0 ? Json(format_stamp(policy.probed)) : Json()},
            {"health", to_string(policy.health.state)},
            {"health_reason", policy.health.reason},
            {"limits", Json::object()},
            {"families", Json::object()},
            {"rules", Json::array()},
            {"failures", Json::array()},
            {"causes", group_faults(policy)},
            {"advice", policy.advice},
            {"cases", Json::array()}};
  for (const auto& [name, decision] : policy.features) {
    json["features"][name] = decision_json(decision);
  }
  for (const auto& [name, limit] : policy.limits) {
    json["limits"][name] = {{"value", write(limit.value)},
                            {"advertised", write(limit.advertised)},
                            {"source", to_string(limit.source)},
                            {"reason", limit.reason}};
  }
  for (const auto& [name, family] : policy.families) {
    json["families"][name] = family_json(family);
  }
  for (const auto& [rule, state, reason] : policy.rules) {
    Json& item = json["rules"].emplace_back(rule_json(rule));
    item["state"] = kRuleStateNames.at(static_cast<std::size_t>(state));
    item["reason"] = reason;
  }
  for (const Fault& fault : policy.faults) {
    json["failures"].push_back(fault_json(fault, Source::kMeasured));
  }
  for (const Fault& fault : policy.inherited) {
    json["failures"].push_back(fault_json(fault, Source::kInherited));
  }
  for (const PlannedCase& planned : cases) {
    json["cases"].push_back(case_json(policy, planned, allow_reduced_precision));
  }
  return json;
}

}  // namespace vkvet
