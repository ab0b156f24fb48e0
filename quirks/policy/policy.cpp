// Derives a policy step by step, and decides its variants.

#include "quirks/policy/policy.hpp"

#include "base/core/strings.hpp"
#include "quirks/policy/parts.hpp"

namespace vkvet {
namespace {

void find_standing_faults(Policy& policy, const Evidence& evidence, std::span<const Fault> inherited) {
  policy.faults = find_faults(evidence, inherited);
  policy.hangs = find_hangs(evidence);
  for (Fault& fault : still_inherited(inherited, evidence)) {
    (fault.failure.is_lone_hang() ? policy.hangs : policy.inherited).push_back(std::move(fault));
  }
}

std::optional<Decision> strongest_denial(const Policy& policy, std::string_view family, std::string_view variant,
                                         const std::vector<std::string>& features) {
  std::optional<Decision> strongest;
  const auto consider = [&](std::optional<Decision> refusal) {
    if (refusal && (!strongest || refusal->source > strongest->source)) {
      strongest = std::move(refusal);
    }
  };
  const auto names = [&](const Rule& rule) { return names_variant(rule, family, variant); };
  const auto concerns = [&](const Fault& fault) { return fault.variant == variant && fault.family == family; };
  consider(decide_by_rule(policy, Source::kOverride, names));
  consider(decide_by_fault(policy, Verdict::kDeny, concerns));
  consider(decide_by_rule(policy, Source::kRule, names));
  for (const std::string& feature : features) {
    if (const auto& [verdict, source, reason] = decide_feature(policy, feature); verdict >= Verdict::kDeny) {
      consider(Decision{verdict, source, concat("it uses ", feature, ": ", reason)});
    }
  }
  return strongest;
}

Decision decide_measured_variant(const Policy& policy, const Evidence& evidence, const std::string& family,
                                 const std::string& name, const VariantEvidence& variant) {
  if (const std::string* refusal = find_refusal(evidence, family, name)) {
    return {Verdict::kDeny, Source::kMeasured, *refusal};
  }
  if (auto denial = strongest_denial(policy, family, name, variant.features)) {
    return *denial;
  }
  if (policy.health.is_broken()) {
    return withheld_as_broken(policy);
  }
  const auto concerns = [&](const Fault& hang) { return hang.family == family && hang.variant == name; };
  if (auto doubt = decide_by_hang(policy, concerns)) {
    return *doubt;
  }
  if (variant.passes.empty()) {
    return {Verdict::kUnknown, Source::kDefault, "it has not passed on this driver build"};
  }
  return {Verdict::kAllow, Source::kMeasured, "passed on this driver build"};
}

void decide_variants(Policy& policy, const Evidence& evidence) {
  const DeviceCosts device = measured_costs(policy, evidence);
  for (const auto& [family_name, variants] : evidence.families) {
    FamilyPolicy family;
    family.variants.reserve(variants.size());
    for (const auto& [name, variant] : variants) {
      family.variants.push_back({name, variant.features, variant.reduced_precision,
                                 decide_measured_variant(policy, evidence, family_name, name, variant)});
    }
    rank_variants(family, variants, policy, device);
    policy.families.emplace_hint(policy.families.end(), family_name, std::move(family));
  }
  for (const Fault& fault : policy.inherited) {
    auto& variants = policy.families[fault.family].variants;
    if (std::ranges::count(variants, fault.variant, &VariantPolicy::name) == 0) {
      const std::vector<std::string>& features = fault.failure.features;
      variants.push_back({fault.variant, features, false, decide_variant(policy, fault.family, fault.variant, {})});
    }
  }
}

void take_engines_advice(Policy& policy, const Evidence& evidence) {
  for (const auto& [key, note] : evidence.engines) {
    if (!note.text.empty()) {
      policy.advice.push_back(note.text);
    }
    for (const auto& [setting, test] : note.cures) {
      const auto is_same = [&](const EngineCure& cure) {
        return cure.engine == note.engine && cure.setting == setting;
      };
      if (std::ranges::none_of(policy.cures, is_same)) {
        policy.cures.push_back(
            {note.engine, setting, concat(test, " fails on this driver build, and passed with this setting")});
      }
    }
  }
}

}  // namespace

Policy derive_policy(const Subject& subject, std::span<const Rule> rules, const Evidence& evidence,
                     std::span<const Fault> inherited) {
  Policy policy{subject, evidence.last};
  // What the caller's report leaves out, a probe of the same build may have seen.
  const Capabilities& probed = evidence.subject.capabilities;
  policy.subject.capabilities.features.insert(probed.features.begin(), probed.features.end());
  policy.subject.capabilities.limits.insert(probed.limits.begin(), probed.limits.end());
  find_standing_faults(policy, evidence, inherited);
  policy.health = judge_health(policy, evidence);
  decide_unsupported_features(policy);
  policy.rules = judge_rules(policy, rules, evidence);
  decide_other_features(policy, evidence);
  policy.limits = derive_limits(policy, evidence);
  decide_variants(policy, evidence);
  take_engines_advice(policy, evidence);
  return policy;
}

Policy derive_policy_among(const Subject& subject, std::span<const Rule> rules, std::span<const Evidence> builds) {
  Inheritance inheritance(builds);
  return derive_policy(subject, rules, inheritance.evidence_of(subject.device, subject.setup),
                       inheritance.inherited_by(subject.device, subject.setup));
}

Health own_health(const Evidence& evidence) {
  Policy policy{evidence.subject};
  find_standing_faults(policy, evidence, {});
  return judge_health(policy, evidence);
}

Decision decide_variant(const Policy& policy, std::string_view family, std::string_view variant,
                        const std::vector<std::string>& features) {
  if (auto denial = strongest_denial(policy, family, variant, features)) {
    return *denial;
  }
  if (const auto known = policy.families.find(family); known != policy.families.end()) {
    const auto& variants = known->second.variants;
    if (const auto found = std::ranges::find(variants, variant, &VariantPolicy::name); found != variants.end()) {
      return found->decision;
    }
  }
  if (policy.health.is_broken()) {
    return withheld_as_broken(policy);
  }
  return {Verdict::kUnknown, Source::kDefault, "it has not passed on this driver build"};
}

}  // namespace vkvet
