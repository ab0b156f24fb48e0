#include "quirks/formats/rule_review.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/text/table.hpp"
#include "base/text/text.hpp"
#include "quirks/compare/transitions.hpp"
#include "quirks/model/setup.hpp"

namespace vkvet {
namespace {

// A pass does not contradict a rule about speed, nor one that a failure on the same build confirms.
std::vector<std::string> unexpected_passes(const Rule& rule, const Policy& policy, const Evidence& evidence) {
  const auto confirms = [&](const Fault& fault) {
    const VariantEvidence& variant = evidence.families.at(fault.family).at(fault.variant);
    return denies_variant(rule, fault.family, fault.variant, variant.features);
  };
  std::vector<std::string> ids;
  if (rule.kind == "slow" || std::ranges::any_of(policy.faults, confirms)) {
    return ids;
  }
  for (const auto& [family, variants] : evidence.families) {
    for (const auto& [name, variant] : variants) {
      if (denies_variant(rule, family, name, variant.features)) {
        std::ranges::transform(variant.passes, std::back_inserter(ids),
                               [&](const Pass& pass) { return concat(pass.case_id, "@", name); });
      }
    }
  }
  return ids;
}

// JSON's strings are TOML's too.
std::string in_quotes(std::string_view text) { return dump_json(printable(text)); }

std::string_view kind_of(Outcome outcome) {
  if (resets_gpu(outcome)) {
    return "device_lost";
  }
  return outcome == Outcome::kWrong ? "wrong" : "crash";
}

std::string setup_line(const Setup& setup) {
  std::vector<std::string> items;
  for (const auto& [name, value] : setup) {
    items.push_back(concat(in_quotes(name), " = ", in_quotes(value)));
  }
  return items.empty() ? "" : concat("setup = { ", join(items), " }\n");
}

// Empty unless the matcher can compare it.
std::optional<Version> usable_version(const Evidence* build) {
  if (build == nullptr || !driver_name(build->subject.device)) {
    return std::nullopt;
  }
  const Rule any_version{.match = {.versions = {.from = Version{}}}};
  return applicability(any_version, build->subject).applies == Applies::kYes ? driver_version(build->subject.device)
                                                                             : std::nullopt;
}

std::string version_lines(const Evidence& build, const Fault& fault, std::span<const Evidence* const> lineage) {
  const auto age = [&](const Evidence* other) { return std::ranges::find(lineage, other); };
  const std::vector<Transition> transitions = find_transitions(lineage);
  const auto transition = std::ranges::find_if(transitions, [&](const Transition& t) {
    return t.case_id == fault.failure.case_id && t.variant == fault.variant && age(&build) <= age(t.last_bad);
  });
  const auto from = transition != transitions.end() ? usable_version(transition->first_bad) : std::nullopt;
  if (!from) {
    return "";
  }
  const auto good = usable_version(transition->last_good);
  const auto fixed = usable_version(transition->first_fixed);
  return concat(good ? concat("# It passed on ", good->text, "; the versions between were not tested.\n")
                     : "# No older version was tested.\n",
                "from = ", in_quotes(from->text), "\n",
                fixed && fixed > usable_version(&build) ? concat("fixed_in = ", in_quotes(fixed->text), "\n") : "");
}

// The keys that name the device: as lists in [match], and as single values in an example.
std::string device_lines(const Device& device, bool as_match) {
  std::string lines;
  const auto add = [&](std::string_view list_key, std::string_view key, const std::string& value) {
    lines += as_match ? formatted("{} = [{}]\n", list_key, value) : formatted("{} = {}\n", key, value);
  };
  if (device.vendor_id && device.device_id) {
    add("vendors", "vendor_id", formatted("{:#x}", *device.vendor_id));
    add("device_ids", "device_id", formatted("{:#x}", *device.device_id));
  }
  if (const auto driver = driver_name(device)) {
    add("drivers", "driver", in_quotes(*driver));
  }
  if (device.os) {
    add("os", "os", in_quotes(*device.os));
  }
  return lines;
}

}  // namespace

void review_rules(std::span<const Rule> rules, const Subject& subject, const Evidence& evidence, Json& reviews) {
  const Policy policy = derive_policy(subject, rules, evidence);
  for (const auto& [rule, state, reason] : policy.rules) {
    Json build{{"build", build_key(subject.device, subject.setup)},
               {"description", describe(subject.device, subject.setup)},
               {"reason", reason}};
    Json& review = reviews[rule.name];
    review[state == RuleState::kMayApply ? "may_reach" : "reaches"].push_back(build);
    if (state == RuleState::kLifted) {
      review["lifted"].push_back(build);
    }
    build["results"] = unexpected_passes(rule, policy, evidence);
    if (state == RuleState::kLifted || (state != RuleState::kMayApply && !build["results"].empty())) {
      review["contradicted"].push_back(build);
    }
  }
}

std::string draft_rule(const Evidence& build, const Fault& fault, std::span<const Evidence* const> lineage) {
  const auto& [device, setup, capabilities] = build.subject;
  const Failure& failure = fault.failure;
  const std::string_view kind = kind_of(failure.outcome);
  std::vector<std::string> denied;
  std::ranges::transform(fault.blamed, std::back_inserter(denied), in_quotes);
  const std::string versions = version_lines(build, fault, lineage);
  return concat(
      "# Drafted from one failure. Say the symptom in your own words, link a report, and widen the match only as far "
      "as\n"
      "# the evidence goes.\n",
      "symptom = ", in_quotes(describe(fault)), "\nkind = ", in_quotes(kind), "\nbasis = \"reproduced\"\n",
      "evidence = [", in_quotes("run " + failure.run_id), "]\ncase = ", in_quotes(fault.id()), "\n",
      kind == "device_lost" ? "resets_gpu = true\n" : "", "\n[match]\n", device_lines(device, true), setup_line(setup),
      versions, "\n[effect]\n",
      denied.empty() ? concat("deny_variants = [", in_quotes(concat(fault.family, "@", fault.variant)), "]\n")
                     : concat("deny = [", join(denied), "]\n"),
      "\n[[example]]\nmatches = true\n", device.name.empty() ? "" : concat("name = ", in_quotes(device.name), "\n"),
      device_lines(device, false), setup_line(setup),
      versions.empty() ? "" : concat("version = ", in_quotes(fault.driver_version), "\n"));
}

}  // namespace vkvet
