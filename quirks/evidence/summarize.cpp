// Turns a run into evidence.

#include <charconv>
#include <utility>

#include "base/core/strings.hpp"
#include "quirks/evidence/evidence.hpp"
#include "quirks/matching/architecture.hpp"
#include "quirks/model/feature.hpp"
#include "quirks/model/shader_cases.hpp"

namespace vkvet {
namespace {

constexpr std::size_t kMostDetailBytes = 240;

// Its runs list no parts of features. They show only in the names of variants, as in "coopmat_f16acc_sg32".
constexpr std::string_view kLastVersionWithoutParts = "0.1.0";

void add_parts_from_name(std::string_view variant, std::vector<std::string>& features) {
  for (const std::string_view word : split(variant, '_')) {
    FeaturePart size{.kind = FeaturePart::Kind::kSubgroupSize};
    if (word.starts_with("sg")) {
      std::from_chars(word.data() + 2, word.data() + word.size(), size.subgroup_size);
    }
    if (size.subgroup_size != 0) {
      features.push_back(size.name());
    } else if (word == "f16acc") {
      features.emplace_back(kF16AccumulatorPart);
    }
  }
}

Capabilities read_by_policy(const Capabilities& all) {
  Capabilities kept;
  for_each_policy_capability(all, [&](std::string_view name, std::uint64_t value, bool is_feature) {
    if (is_feature) {
      kept.features.emplace(name, value != 0);
    } else {
      kept.limits.emplace(name, value);
    }
  });
  return kept;
}

// Zero stays zero, and nothing else becomes it.
std::uint64_t nanoseconds(double microseconds) {
  return microseconds > 0 ? static_cast<std::uint64_t>(std::clamp(microseconds * 1e3, 1.0, 1e15)) : 0;
}

std::vector<TimedTuning> timed_tunings(std::span<const TuningTrial> trials) {
  constexpr std::size_t kMostTrials = 8;
  std::vector<TimedTuning> kept;
  for (const TuningTrial& trial : trials.first(std::min(trials.size(), kMostTrials))) {
    Tuning sizes = trial.tuning;
    std::vector<std::uint32_t> splits;
    if (const auto timed = sizes.extract(kSplits)) {
      splits = trial.other_splits;
      splits.insert(splits.begin(), timed.mapped());
    }
    const auto is_storable = [](std::uint32_t count) { return count != 0 && std::in_range<std::uint16_t>(count); };
    if (trial.median_us > 0 && std::ranges::all_of(splits, is_storable)) {
      kept.push_back({.tuning = tuning_text(sizes), .tiling = trial.tiling, .median_ns = nanoseconds(trial.median_us)});
      splits.resize(TuningTrial::kMostSplits);
      std::ranges::copy(splits, kept.back().splits.begin());
    }
  }
  return kept;
}

Pass make_pass(const Result& result, const Origin& of_run) {
  const Timing timing = timing_of(result);
  const auto finding = [&](const char* key) { return result.findings.contains(key) ? result.findings.at(key) : 0; };
  Pass pass{.origin = origin_of(result, of_run),
            .size = result.size,
            .case_id = std::string(without_contents_hash(result.case_id)),
            .median_ns = nanoseconds(result.median_us().value_or(0)),
            .low_ns = nanoseconds(timing.fastest_round),
            .high_ns = nanoseconds(timing.slowest_round),
            .best_ns = nanoseconds(timing.best_sample),
            .rounds = static_cast<std::uint32_t>(timing.rounds),
            .buffer_bytes = finding("buffer_bytes"),
            .binding_bytes = finding("binding_bytes"),
            .tuning = tuning_text(result.tuning),
            .tries = result.attempts,
            .tuned = result.tuned};
  if (result.shape && !result.trials.empty()) {
    pass.shape = result.shape;
    pass.trials = timed_tunings(result.trials);
  } else if (result.shape && is_shader_case(result.family) && pass.median_ns != 0) {
    // A user's variant has no tunings, so its one time is its trial.
    pass.shape = result.shape;
    pass.trials = {{.median_ns = pass.median_ns}};
  }
  return pass;
}

void add_result(Evidence& evidence, const Run& run, const Origin& of_run, std::size_t position) {
  const Result& result = run.results[position];
  const std::string family(result.family.empty() ? text_before(result.case_id, '/') : result.family);
  VariantEvidence& variant = evidence.families[family][result.variant];
  merge_features(variant, {.tool = of_run.tool,
                           .features = features_used(result.variant, result.features, of_run.tool),
                           .decides = result.decides,
                           .reduced_precision = result.reduced_precision});
  if (has_failed(result)) {
    variant.failures.push_back(make_failure(run, position));
    return;
  }
  if (resets_gpu(outcome_on_device(result))) {
    // Whoever is to blame, it must not be repeated unasked. That is just what a lone hang stands for.
    Failure& hang = variant.failures.emplace_back(make_failure(run, position));
    hang.outcome = Outcome::kTimeout;
  }
  if (fails_unblamed(result)) {
    return;
  }
  variant.passes.push_back(make_pass(result, of_run));
  for (const auto& [key, value] : result.findings) {
    merge_finding(evidence, key, {of_run.when, result.size.bytes, value, result.id()});
  }
}

void add_engine_result(Evidence& evidence, const Result& result) {
  const auto cure = result.traits.find(kCureTrait);
  if (!is_verdict(result.outcome) && cure == result.traits.end()) {
    return;
  }
  EngineNote& note = evidence.engines[concat(result.engine, " ", result.family)];
  note.when = evidence.last;
  note.engine = result.engine;
  if (cure != result.traits.end()) {
    for (const std::string_view setting : split(cure->second, ' ')) {
      note.cures.emplace(setting, concat(result.engine, "'s test ", first_line_of(result.case_id)));
    }
  }
  if (!is_failure(result.outcome) || !note.text.empty()) {
    return;
  }
  const std::string failure = concat(first_line_of(result.case_id), " ended in ", to_string(result.outcome), " (run ",
                                     evidence.described_by, ")");
  // Only `check` gives a finding, and it stores as a failure only what is the driver's fault.
  const bool is_drivers_fault = result.traits.contains("finding");
  if (is_drivers_fault) {
    note.features = result.features;
  }
  note.text = is_drivers_fault
                  ? concat("a program's shader ", failure, ", by the driver's fault; `vkvet doctor` looks for a cure")
                  : concat("in ", result.engine, "'s own tests, ", failure, "; the fault may be ", result.engine,
                           "'s, so it decides nothing");
}

}  // namespace

void for_each_policy_capability(const Capabilities& all,
                                const std::function<void(std::string_view, std::uint64_t, bool)>& visit) {
  for (const Feature& feature : kFeatures) {
    if (const auto advertised = is_advertised(feature, all); advertised && !feature.member.empty()) {
      visit(feature.member, *advertised ? 1 : 0, true);
    }
  }
  const auto visit_limit = [&](std::string_view name) {
    if (const auto value = all.limit(name)) {
      visit(name, *value, false);
    }
  };
  visit_limit("subgroupSupportedOperations");
  std::ranges::for_each(kCappableLimits, visit_limit);
  std::ranges::for_each(kArchitectureLimits, visit_limit);
}

std::vector<std::string> features_used(std::string_view variant, std::vector<std::string> listed, std::uint64_t tool) {
  static const std::uint64_t kWithoutParts = tool_order(kLastVersionWithoutParts);
  if (tool == kWithoutParts) {
    add_parts_from_name(variant, listed);
  }
  std::ranges::sort(listed);
  listed.erase(std::ranges::unique(listed).begin(), listed.end());
  return listed;
}

std::string first_line_of(std::string_view detail) {
  std::size_t end = std::min({detail.size(), detail.find('\n'), kMostDetailBytes});
  const auto continues_a_character = [](char byte) { return (byte & 0xc0) == 0x80; };
  while (end > 0 && end < detail.size() && continues_a_character(detail[end])) {
    --end;
  }
  return std::string(detail.substr(0, end));
}

Evidence summarize(const Run& run) {
  const Origin of_run = origin_of(run);
  Evidence evidence{.subject = {run.device, run.setup, read_by_policy(run.capabilities)},
                    .first = of_run.when,
                    .last = of_run.when,
                    .described = of_run.when,
                    .described_by = run.id};
  // Beyond an advertised limit it is we who break the specification. Neither that result nor a later one in the same
  // process says anything of the driver.
  if (run.went_beyond_limits()) {
    return evidence;
  }
  for (std::size_t position = 0; position < run.results.size(); ++position) {
    const Result& result = run.results[position];
    if (!result.engine.empty()) {
      add_engine_result(evidence, result);
      continue;
    }
    if (is_shader_case(result.family)) {
      add_to_edition(evidence.editions[result.family], result, of_run);
    }
    if (is_verdict(result.outcome) || fails_unblamed(result)) {
      add_result(evidence, run, of_run, position);
    }
  }
  for (auto& [family, variants] : evidence.families) {
    for (auto& [name, variant] : variants) {
      sort_passes(variant.passes);
      tidy_failures(variant.failures);
    }
  }
  return evidence;
}

}  // namespace vkvet
