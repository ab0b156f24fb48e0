// The verdicts on features and variants.

#include "quirks/policy/policy.hpp"

#include <algorithm>

#include "base/core/strings.hpp"
#include "quirks/model/feature.hpp"
#include "quirks/policy/parts.hpp"

namespace vkvet {
namespace {

bool lists(const std::vector<std::string>& names, std::string_view name) { return std::ranges::count(names, name) > 0; }

// The first of this build's faults, or else of the inherited ones, that `concerns` holds for.
std::optional<Decision> by_fault(const Policy& policy, Verdict verdict, auto concerns) {
  if (const auto own = std::ranges::find_if(policy.faults, concerns); own != policy.faults.end()) {
    return Decision{verdict, Source::kMeasured, describe(*own)};
  }
  if (const auto older = std::ranges::find_if(policy.inherited, concerns); older != policy.inherited.end()) {
    return Decision{verdict, Source::kInherited,
                    concat("on driver ", older->driver_version, ", ", describe(*older), "; it has not passed since")};
  }
  return std::nullopt;
}

// A single hang denies nothing, but what it concerns is not known to be safe.
std::optional<Decision> by_hang(const Policy& policy, auto concerns) {
  const auto hang = std::ranges::find_if(policy.hangs, concerns);
  if (hang == policy.hangs.end()) {
    return std::nullopt;
  }
  return Decision{
      Verdict::kUnknown, Source::kMeasured,
      concat("it hung once: ", describe(*hang), "; to retest it: vkvet probe --risky --case ", hang->failure.case_id)};
}

// A denial by the first rule or override that applies and that `denies` holds for.
std::optional<Decision> by_rule(const Policy& policy, Source source, auto denies) {
  for (const auto& [rule, state, reason] : policy.rules) {
    if (state == RuleState::kApplies && rule.is_override == (source == Source::kOverride) && denies(rule)) {
      return Decision{Verdict::kDeny, source, cite(rule) + (reason.empty() ? "" : concat(" (", reason, ")"))};
    }
  }
  return std::nullopt;
}

// The fastest passes of one case, with a feature and without.
struct Contest {
  const Pass* with = nullptr;
  const Pass* without = nullptr;
};

bool is_confirmed_slower(const Contest& contest) {
  return contest.without->high_ns != 0 && contest.with->low_ns > contest.without->high_ns &&
         static_cast<double>(contest.with->median_ns) > kLeastRatio * static_cast<double>(contest.without->median_ns);
}

using Rivals = std::vector<const VariantEvidence*>;

// The variants that a runtime could use: one that failed, or that a rule denies, is no alternative. Small kernels time
// nothing that matters.
Rivals usable_variants(const Policy& policy, const std::string& family, const FamilyEvidence& variants) {
  Rivals usable;
  for (const auto& [name, variant] : variants) {
    const auto denies = [&](const RuleStatus& status) {
      return status.state == RuleState::kApplies && denies_variant(status.rule, family, name, variant.features);
    };
    const auto concerns = [&](const Fault& fault) { return fault.variant == name && fault.family == family; };
    if (variant.decides.empty() && std::ranges::none_of(policy.rules, denies) &&
        std::ranges::none_of(policy.faults, concerns) && std::ranges::none_of(policy.inherited, concerns)) {
      usable.push_back(&variant);
    }
  }
  return usable;
}

Contest contest_on(std::string_view case_id, const Rivals& rivals, std::string_view feature) {
  Contest contest;
  for (const VariantEvidence* variant : rivals) {
    const bool with = variant->uses(feature);
    if (const Pass* pass = variant->find_pass(case_id); pass != nullptr && (with || !variant->reduced_precision)) {
      keep_faster(with ? contest.with : contest.without, *pass);
    }
  }
  return contest;
}

// The largest contest, if the feature lost every one.
std::optional<Contest> slower_everywhere(const Policy& policy, const Evidence& evidence, std::string_view feature) {
  std::vector<Contest> lost;
  for (const auto& [family, variants] : evidence.families) {
    const Rivals rivals = usable_variants(policy, family, variants);
    for (const VariantEvidence* variant : rivals) {
      for (const Pass& pass : variant->uses(feature) ? std::span(variant->passes) : std::span<const Pass>()) {
        const Contest contest = contest_on(pass.case_id, rivals, feature);
        if (contest.with == nullptr || contest.without == nullptr) {
          continue;
        }
        if (!is_confirmed_slower(contest)) {
          return std::nullopt;
        }
        lost.push_back(contest);
      }
    }
  }
  return lost.empty() ? std::nullopt
                      : std::optional(std::ranges::max(lost, {}, [](const Contest& c) { return c.with->size; }));
}

Decision by_passes(const Policy& policy, const Evidence& evidence, std::string_view feature) {
  std::size_t passes = 0;
  for (const auto& [family, variants] : evidence.families) {
    for (const auto& [name, variant] : variants) {
      passes += variant.uses(feature) ? variant.passes.size() : 0;
    }
  }
  if (passes == 0) {
    return {Verdict::kUnknown, Source::kDefault, "nothing that uses it has passed on this driver build"};
  }
  if (const auto contest = slower_everywhere(policy, evidence, feature)) {
    const auto time = [](const Pass* pass) { return format_microseconds(static_cast<double>(pass->median_ns) / 1e3); };
    return {Verdict::kSlow, Source::kMeasured,
            concat("correct, but slower than going without at every size measured: ", time(contest->with), " against ",
                   time(contest->without), " on ", contest->with->case_id)};
  }
  return {Verdict::kAllow, Source::kMeasured, count_of(passes, "result") + " with it passed on this driver build"};
}

Decision decide_feature(const Policy& policy, const Evidence& evidence, std::string_view feature) {
  const auto denies = [&](const Rule& rule) { return lists(rule.effect.deny, feature); };
  const auto allows = [&](const Rule& rule) { return lists(rule.effect.allow, feature); };
  if (auto denial = by_rule(policy, Source::kOverride, denies)) {
    return *denial;
  }
  if (auto consent = by_rule(policy, Source::kOverride, allows)) {
    return {Verdict::kAllow, Source::kOverride, consent->reason};
  }
  if (auto denial = by_fault(policy, Verdict::kDeny, [&](const Fault& f) { return lists(f.blamed, feature); })) {
    return *denial;
  }
  if (auto denial = by_rule(policy, Source::kRule, denies)) {
    return *denial;
  }
  if (auto doubt = by_fault(policy, Verdict::kUnknown, [&](const Fault& f) { return lists(f.suspected, feature); })) {
    doubt->reason.insert(0, "it may be the cause of a failure: ");
    return *doubt;
  }
  if (auto doubt = by_hang(policy, [&](const Fault& hang) { return lists(hang.suspected, feature); })) {
    return *doubt;
  }
  Decision decision = by_passes(policy, evidence, feature);
  for (const auto& [rule, state, reason] : policy.rules) {
    if (denies(rule)) {
      decision.reason +=
          concat("; rule ", rule.name, state == RuleState::kMayApply ? " may deny it: " : " is lifted: ", reason);
    }
  }
  return decision;
}

void decide_variants(Policy& policy, const Evidence& evidence) {
  for (const auto& [family_name, variants] : evidence.families) {
    FamilyPolicy family;
    for (const auto& [name, variant] : variants) {
      Decision decision = decide_variant(policy, family_name, name, variant.features);
      if (decision.verdict == Verdict::kUnknown) {
        const Decision passed{Verdict::kAllow, Source::kMeasured, "passed on this driver build"};
        decision = by_hang(policy, [&](const Fault& hang) {
                     return hang.family == family_name && hang.variant == name;
                   }).value_or(variant.passes.empty() ? decision : passed);
      }
      family.variants.push_back({name, variant.features, variant.reduced_precision, std::move(decision)});
    }
    rank_variants(family, variants, policy);
    policy.families.emplace(family_name, std::move(family));
  }
  for (const Fault& fault : policy.inherited) {
    auto& variants = policy.families[fault.family].variants;
    if (std::ranges::count(variants, fault.variant, &VariantPolicy::name) == 0) {
      variants.push_back({fault.variant, {}, false, decide_variant(policy, fault.family, fault.variant, {})});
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
  policy.faults = find_faults(evidence, inherited);
  policy.hangs = find_hangs(evidence);
  policy.inherited = still_inherited(inherited, evidence);
  if (const auto canary = std::ranges::find(policy.faults, kCanary, &Fault::family); canary != policy.faults.end()) {
    policy.health = {Health::State::kBroken, concat("the simplest kernel fails: ", describe(*canary))};
  } else if (evidence.families.contains(kCanary)) {
    policy.health = {Health::State::kWorking, "the canary passes"};
  }
  for (const Feature& feature : kFeatures) {
    if (!is_advertised(feature, policy.subject.capabilities).value_or(true)) {
      policy.features.emplace(feature.name, Decision{Verdict::kUnsupported, Source::kCapability, "not advertised"});
    }
  }
  policy.rules = judge_rules(policy, rules, evidence);
  for (const Feature& feature : kFeatures) {
    if (!policy.features.contains(feature.name)) {
      policy.features.emplace(feature.name, decide_feature(policy, evidence, feature.name));
    }
  }
  policy.limits = derive_limits(policy, evidence);
  decide_variants(policy, evidence);
  for (const auto& [key, note] : evidence.engines) {
    if (!note.text.empty()) {
      policy.advice.push_back(note.text);
    }
    for (const auto& [setting, test] : note.cures) {
      policy.cures.emplace(setting, concat(test, " fails on this driver build, and passed with this setting"));
    }
  }
  return policy;
}

Policy derive_policy_among(const Subject& subject, std::span<const Rule> rules, std::span<const Evidence> builds) {
  const std::string key = build_key(subject.device, subject.setup);
  const std::string unprobed = build_position(subject.device, 0);
  std::vector<Fault> inherited;
  for (const Evidence* build : lineage_of(subject, builds)) {
    if (build->key() == key) {
      return derive_policy(subject, rules, *build, inherited);
    }
    if (build_position(build->subject.device, build->first) < unprobed) {
      inherited = faults_handed_on(inherited, *build);
    }
  }
  return derive_policy(subject, rules, {}, inherited);
}

Decision decide_variant(const Policy& policy, std::string_view family, std::string_view variant,
                        const std::vector<std::string>& features) {
  std::optional<Decision> strongest;
  const auto consider = [&](std::optional<Decision> refusal) {
    if (refusal && (!strongest || refusal->source > strongest->source)) {
      strongest = std::move(refusal);
    }
  };
  const auto names = [&](const Rule& rule) { return names_variant(rule, family, variant); };
  consider(by_rule(policy, Source::kOverride, names));
  consider(
      by_fault(policy, Verdict::kDeny, [&](const Fault& f) { return f.variant == variant && f.family == family; }));
  consider(by_rule(policy, Source::kRule, names));
  for (const std::string& feature : features) {
    if (const auto found = policy.features.find(feature);
        found != policy.features.end() && found->second.verdict >= Verdict::kDeny) {
      const auto& [verdict, source, reason] = found->second;
      consider(Decision{verdict, source, concat("it uses ", feature, ": ", reason)});
    }
  }
  if (strongest) {
    return *strongest;
  }
  if (const auto known = policy.families.find(family); known != policy.families.end()) {
    const auto& variants = known->second.variants;
    if (const auto found = std::ranges::find(variants, variant, &VariantPolicy::name); found != variants.end()) {
      return found->decision;
    }
  }
  return {Verdict::kUnknown, Source::kDefault, "it has not passed on this driver build"};
}

std::vector<const Fault*> retests(const Policy& policy) {
  std::vector<const Fault*> faults;
  for (const std::vector<Fault>* list : {&policy.faults, &policy.inherited}) {
    for (const Fault& fault : *list) {
      faults.push_back(&fault);
    }
  }
  return faults;
}

std::optional<std::string> reset_risk(const Policy& policy, const Result& planned) {
  const auto uses_any = [&](const std::vector<std::string>& features) {
    return std::ranges::find_first_of(planned.features, features) != planned.features.end();
  };
  // A suspect's own small kernel still runs, since it is what settles the blame.
  const auto lost = by_fault(policy, Verdict::kDeny, [&](const Fault& fault) {
    return resets_gpu(fault.failure.outcome) &&
           ((fault.family == planned.family && fault.variant == planned.variant) || uses_any(fault.blamed) ||
            (planned.decides.empty() && uses_any(fault.suspected)));
  });
  if (lost) {
    return concat("an earlier run lost or hung the device: ", lost->reason);
  }
  for (const Fault& hang : policy.hangs) {
    if (hang.family == planned.family && hang.variant == planned.variant) {
      return concat("an earlier run hung the device: ", describe(hang));
    }
  }
  // A rule that only may apply counts here: a skip costs less than a reset.
  for (const auto& [rule, state, reason] : policy.rules) {
    const bool denies = !rule.effect.deny.empty() || !rule.effect.deny_variants.empty();
    if (rule.resets_gpu && state <= RuleState::kMayApply &&
        (denies_variant(rule, planned.family, planned.variant, planned.features) || rule.case_id == planned.id() ||
         (!denies && rule.case_id == planned.case_id))) {
      return cite(rule);
    }
  }
  return std::nullopt;
}

}  // namespace vkvet
