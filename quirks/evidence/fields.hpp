#pragma once

// The stored fields of evidence and faults.

#include "quirks/evidence/inheritance.hpp"
#include "quirks/matching/fields.hpp"

namespace vkvet {

template <>
struct Fields<Origin> {
  static void list(auto& origin, auto field) {
    field("tool", origin.tool);
    field("when", origin.when);
    field("shader", origin.shader);
  }
};

template <>
struct Fields<TimedTuning> {
  static void list(auto& trial, auto field) {
    field("tuning", trial.tuning);
    field("splits", trial.splits);
    field("tiling", trial.tiling);
    field("median_ns", trial.median_ns);
  }
};

template <>
struct Fields<Pass> {
  static void list(auto& pass, auto field) {
    field("origin", pass.origin);
    field("size", pass.size);
    field("case_id", pass.case_id);
    field("median_ns", pass.median_ns);
    field("low_ns", pass.low_ns);
    field("high_ns", pass.high_ns);
    field("best_ns", pass.best_ns);
    field("rounds", pass.rounds);
    field("buffer_bytes", pass.buffer_bytes);
    field("binding_bytes", pass.binding_bytes);
    field("tuning", pass.tuning);
    field("tries", pass.tries);
    field("shape", pass.shape);
    field("trials", pass.trials);
    field("tuned", pass.tuned);
  }
};

template <>
struct Fields<Failure> {
  static void list(auto& failure, auto field) {
    field("case_id", failure.case_id);
    field("origin", failure.origin);
    field("run_id", failure.run_id);
    field("position", failure.position);
    field("outcome", failure.outcome);
    field("detail", failure.detail);
    field("features", failure.features);
    field("tuning", failure.tuning);
    field("seed", failure.seed);
    field("attempts", failure.attempts);
    field("failures", failure.failures);
    field("clean_tries", failure.clean_tries);
  }
};

template <>
struct Fields<VariantEvidence> {
  static void list(auto& variant, auto field) {
    field("tool", variant.tool);
    field("features", variant.features);
    field("decides", variant.decides);
    field("reduced_precision", variant.reduced_precision);
    field("passes", variant.passes);
    field("failures", variant.failures);
    field("older_passes", variant.older_passes);
  }
};

template <>
struct Fields<Finding> {
  static void list(auto& finding, auto field) {
    field("when", finding.when);
    field("case_bytes", finding.case_bytes);
    field("value", finding.value);
    field("result_id", finding.result_id);
  }
};

template <>
struct Fields<EngineNote> {
  static void list(auto& note, auto field) {
    field("when", note.when);
    field("engine", note.engine);
    field("text", note.text);
    field("cures", note.cures);
    field("features", note.features);
  }
};

template <>
struct Fields<Edition> {
  static void list(auto& edition, auto field) {
    field("when", edition.when);
    field("tool", edition.tool);
    field("hash", edition.hash);
    field("shaders", edition.shaders);
    field("refusals", edition.refusals);
  }
};

template <>
struct Fields<Evidence> {
  static void list(auto& evidence, auto field) {
    field("subject", evidence.subject);
    field("first", evidence.first);
    field("last", evidence.last);
    field("described", evidence.described);
    field("described_by", evidence.described_by);
    field("families", evidence.families);
    field("findings", evidence.findings);
    field("engines", evidence.engines);
    field("editions", evidence.editions);
  }
};

template <>
struct Fields<Fault> {
  static void list(auto& fault, auto field) {
    field("family", fault.family);
    field("variant", fault.variant);
    field("failure", fault.failure);
    field("driver_version", fault.driver_version);
    field("driver_build", fault.driver_build);
    field("setup", fault.setup);
    field("blamed", fault.blamed);
    field("suspected", fault.suspected);
    field("breaks_device", fault.breaks_device);
  }
};

template <>
struct Fields<VersionFaults> {
  static void list(auto& version, auto field) {
    field("lineage", version.lineage);
    field("position", version.position);
    field("standing", version.standing);
    field("passed", version.passed);
  }
};

}  // namespace vkvet
