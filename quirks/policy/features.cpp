// The verdicts on features and their parts: first what is denied, and then what has a clean record.

#include <set>
#include <unordered_map>

#include "base/core/strings.hpp"
#include "quirks/model/feature.hpp"
#include "quirks/model/shader_cases.hpp"
#include "quirks/policy/parts.hpp"

namespace vkvet {
namespace {

const Decision kUntried{Verdict::kUnknown, Source::kDefault, "nothing that uses it has passed on this driver build"};
const Decision kNoSuchFeature{Verdict::kUnknown, Source::kDefault, "vkvet knows no feature of that name"};

bool lists(const std::vector<std::string>& names, std::string_view name) { return std::ranges::count(names, name) > 0; }

bool is_denied(const Policy& policy, std::string_view name) {
  const auto found = policy.features.find(name);
  return found != policy.features.end() && found->second.verdict >= Verdict::kDeny;
}

// How many results have passed with each feature or part.
using PassCounts = std::unordered_map<std::string_view, std::size_t>;

// Every feature, and after them the parts that a result, a fault or a rule names.
std::vector<std::string_view> names_to_decide(const Policy& policy, const PassCounts& passes) {
  std::set<std::string_view> parts;
  const auto add_parts = [&](const std::vector<std::string>& names) {
    for (const std::string& name : names) {
      if (parse_feature_part(name)) {
        parts.insert(name);
      }
    }
  };
  for (const auto& [name, count] : passes) {
    if (parse_feature_part(name)) {
      parts.insert(name);
    }
  }
  for (const std::vector<Fault>* faults : {&policy.faults, &policy.inherited}) {
    for (const Fault& fault : *faults) {
      add_parts(fault.failure.features);
      add_parts(fault.blamed);
    }
  }
  for (const RuleStatus& status : policy.rules) {
    add_parts(status.rule.effect.deny);
    add_parts(status.rule.effect.allow);
  }
  std::vector<std::string_view> names;
  std::ranges::transform(kFeatures, std::back_inserter(names), &Feature::name);
  names.insert(names.end(), parts.begin(), parts.end());
  return names;
}

// What needs no look at the passes: a denial, or an override that allows.
std::optional<Decision> decide_outright(const Policy& policy, std::string_view name) {
  if (const auto part = parse_feature_part(name); part && is_denied(policy, part->wider().name)) {
    const Decision& wider = decide_feature(policy, part->wider().name);
    return Decision{wider.verdict, wider.source, concat("it is a part of ", part->wider().name, ": ", wider.reason)};
  }
  const auto denies = [&](const Rule& rule) { return lists(rule.effect.deny, name); };
  const auto allows = [&](const Rule& rule) { return lists(rule.effect.allow, name); };
  if (auto denial = decide_by_rule(policy, Source::kOverride, denies)) {
    return denial;
  }
  if (auto consent = decide_by_rule(policy, Source::kOverride, allows)) {
    return policy.health.is_broken() ? withheld_as_broken(policy)
                                     : Decision{Verdict::kAllow, Source::kOverride, consent->reason};
  }
  if (auto denial = decide_by_fault(policy, Verdict::kDeny, [&](const Fault& f) { return lists(f.blamed, name); })) {
    return denial;
  }
  return decide_by_rule(policy, Source::kRule, denies);
}

// A runtime that keeps to the policy would still meet a fault that uses nothing denied.
std::optional<Decision> doubt_about(const Policy& policy, std::string_view name) {
  const auto is_unexplained_use = [&](const Fault& fault) {
    const auto denied = [&](const std::string& other) { return is_denied(policy, other); };
    return fault.uses(name) && std::ranges::none_of(fault.failure.features, denied);
  };
  if (auto doubt = decide_by_fault(policy, Verdict::kUnknown, is_unexplained_use)) {
    doubt->reason.insert(0, "a kernel that uses it fails, and nothing that is denied explains why: ");
    return doubt;
  }
  return decide_by_hang(policy, is_unexplained_use);
}

PassCounts count_clean_passes(const Evidence& evidence) {
  PassCounts counts;
  for (const auto& [family, variants] : evidence.families) {
    if (is_shader_case(family)) {
      continue;
    }
    for (const auto& [name, variant] : variants) {
      // A pass of a case that also fails vouches for nothing.
      const auto is_clean = [&](const Pass& pass) {
        return variant.failures.empty() || !variant.standing_failure_on(pass.case_id);
      };
      const std::size_t clean = std::ranges::count_if(variant.passes, is_clean);
      for (const std::string& feature : variant.features) {
        counts[feature] += clean;
      }
    }
  }
  return counts;
}

Decision decide_by_passes(const Policy& policy, const Evidence& evidence, std::string_view name, std::size_t passes) {
  if (passes == 0) {
    return kUntried;
  }
  if (auto slowness = slowness_of(name, policy, evidence)) {
    return {Verdict::kSlow, Source::kMeasured, std::move(*slowness)};
  }
  return {Verdict::kAllow, Source::kMeasured, count_of(passes, "result") + " with it passed on this driver build"};
}

// What a reader of an "allow" must also know.
std::string caveats(const Policy& policy, std::string_view name) {
  std::string text;
  for (const auto& [other, decision] : policy.features) {
    if (const auto part = parse_feature_part(other); part && part->wider().name == name && is_denied(policy, other)) {
      text += concat("; but ", other, " is denied");
    }
  }
  for (const auto& [rule, state, reason] : policy.rules) {
    if (lists(rule.effect.deny, name)) {
      text += concat("; rule ", rule.name, state == RuleState::kMayApply ? " may deny it: " : " is lifted: ", reason);
    }
  }
  return text;
}

// One program's shader denies no feature, but whoever reads the verdict should hear of it.
std::string faults_in_programs(const Policy& policy, const Evidence& evidence, std::string_view name) {
  std::size_t shaders = 0;
  std::string_view first;
  for (const auto& [engine_and_shader, note] : evidence.engines) {
    if (lists(note.features, name) && shaders++ == 0) {
      first = std::string_view(engine_and_shader).substr(note.engine.size() + 1);
    }
  }
  std::set<const VariantEvidence*> counted;
  for (const Fault& fault : policy.faults) {
    const VariantEvidence* variant =
        is_shader_case(fault.family) ? evidence.find_variant(fault.family, fault.variant) : nullptr;
    if (variant != nullptr && variant->uses(name) && counted.insert(variant).second && shaders++ == 0) {
      first = fault.family;
    }
  }
  if (shaders == 0) {
    return "";
  }
  return concat("; but the driver fails a program's shader that uses it, ", first,
                shaders > 1 ? concat(", and ", count_of(shaders - 1, "other")) : "");
}

Decision decide_by_record(const Policy& policy, const Evidence& evidence, std::string_view name, std::size_t passes) {
  if (policy.health.is_broken()) {
    return withheld_as_broken(policy);
  }
  if (auto doubt = doubt_about(policy, name)) {
    return *doubt;
  }
  Decision decision = decide_by_passes(policy, evidence, name, passes);
  decision.reason += caveats(policy, name) + faults_in_programs(policy, evidence, name);
  return decision;
}

}  // namespace

void decide_unsupported_features(Policy& policy) {
  for (const Feature& feature : kFeatures) {
    if (!is_advertised(feature, policy.subject.capabilities).value_or(true)) {
      policy.features.emplace(feature.name, Decision{Verdict::kUnsupported, Source::kCapability, "not advertised"});
    }
  }
}

void decide_other_features(Policy& policy, const Evidence& evidence) {
  PassCounts passes = count_clean_passes(evidence);
  const std::vector<std::string_view> names = names_to_decide(policy, passes);
  for (const std::string_view name : names) {
    if (auto decision = policy.features.contains(name) ? std::nullopt : decide_outright(policy, name)) {
      policy.features.emplace(name, std::move(*decision));
    }
  }
  for (const std::string_view name : names) {
    if (!policy.features.contains(name)) {
      policy.features.emplace(name, decide_by_record(policy, evidence, name, passes[name]));
    }
  }
}

const Decision& decide_feature(const Policy& policy, std::string_view name) {
  if (const auto listed = policy.features.find(name); listed != policy.features.end()) {
    return listed->second;
  }
  const auto part = parse_feature_part(name);
  if (!part) {
    return kNoSuchFeature;
  }
  return is_denied(policy, part->wider().name) ? policy.features.find(part->wider().name)->second : kUntried;
}

}  // namespace vkvet
