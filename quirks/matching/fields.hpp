#pragma once

// The fields of a rule as policy.db stores them. Rule files have their own reader, in quirks/formats.

#include "quirks/matching/rule.hpp"
#include "quirks/model/fields.hpp"

namespace vkvet {

template <>
struct Fields<Subject> {
  static void list(auto& subject, auto field) {
    field("device", subject.device);
    field("setup", subject.setup);
    field("capabilities", subject.capabilities);
  }
};

template <>
struct Fields<Version> {
  static void list(auto& version, auto field) {
    field("numbers", version.numbers);
    field("devel", version.devel);
    field("text", version.text);
  }
};

template <>
struct Fields<VersionRange> {
  static void list(auto& range, auto field) {
    field("from", range.from);
    field("fixed_in", range.fixed_in);
    field("last_seen_in", range.last_seen_in);
    field("works_in", range.works_in);
  }
};

template <>
struct Fields<Match> {
  static void list(auto& match, auto field) {
    field("vendors", match.vendors);
    field("drivers", match.drivers);
    field("device_ids", match.device_ids);
    field("names", match.names);
    field("architectures", match.architectures);
    field("types", match.types);
    field("os", match.os);
    field("versions", match.versions);
    field("kernels", match.kernels);
    field("api", match.api);
    field("setup", match.setup);
  }
};

template <>
struct Fields<Effect> {
  static void list(auto& effect, auto field) {
    field("deny", effect.deny);
    field("deny_variants", effect.deny_variants);
    field("cap", effect.cap);
    field("subgroup_size", effect.subgroup_size);
    field("allow", effect.allow);
    field("ignore_rules", effect.ignore_rules);
  }
};

template <>
struct Fields<Rule> {
  static void list(auto& rule, auto field) {
    field("name", rule.name);
    field("is_override", rule.is_override);
    field("symptom", rule.symptom);
    field("kind", rule.kind);
    field("reproduced", rule.reproduced);
    field("evidence", rule.evidence);
    field("advice", rule.advice);
    field("match", rule.match);
    field("exceptions", rule.exceptions);
    field("effect", rule.effect);
    field("case_id", rule.case_id);
    field("min_speedup", rule.min_speedup);
    field("affects", rule.affects);
    field("resets_gpu", rule.resets_gpu);
    field("workaround", rule.workaround);
    field("settings", rule.settings);
    field("errors", rule.errors);
    field("mentions", rule.mentions);
    field("engines", rule.engines);
    field("features", rule.features);
  }
};

}  // namespace vkvet
