#include "quirks/compare/comparison.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/text/text.hpp"
#include "quirks/compare/compiler_changes.hpp"
#include "quirks/model/shader_cases.hpp"

namespace vkvet {
namespace {

using Values = std::map<std::string, std::string>;

constexpr std::string_view kAbsent = "absent";

double least(const std::vector<double>& times) { return std::ranges::min(times); }
double most(const std::vector<double>& times) { return std::ranges::max(times); }

std::vector<Change> changed_values(const Values& before, const Values& after) {
  std::map<std::string, Change> by_name;
  for (const auto& [name, value] : before) {
    by_name[name] = {name, value, std::string(kAbsent)};
  }
  for (const auto& [name, value] : after) {
    by_name.try_emplace(name, Change{name, std::string(kAbsent)}).first->second.after = value;
  }
  std::vector<Change> changes;
  for (const auto& [name, change] : by_name) {
    if (change.before != change.after) {
      changes.push_back(change);
    }
  }
  return changes;
}

// Returns whether anything is reported.
bool compare_traits(const Result& before, const Result& after, Comparison& comparison) {
  if (before.traits.empty() || after.traits.empty() || before.traits == after.traits) {
    return false;
  }
  for (Change& change : changed_values(before.traits, after.traits)) {
    change.detail = subject_of(after);
    comparison.traits.push_back(change);
  }
  return true;
}

bool compare_times(const Result& before, const Result& after, double noise, Comparison& comparison) {
  const Speed speed = compare_speed(before, after, noise);
  if (speed == Speed::kSame || before.median_us().value_or(0) <= 0 || after.median_us().value_or(0) <= 0) {
    return false;
  }
  const double ratio = *after.median_us() / *before.median_us();
  Change change{subject_of(after), format_microseconds(*before.median_us()), format_microseconds(*after.median_us()),
                ratio > 1 ? formatted("{:.2f}x the time", ratio) : formatted("{:.2f}x the speed", 1 / ratio), ratio};
  if (before.shader_hash != after.shader_hash) {
    change.detail += ", after an edit";
  }
  if (before.tuning != after.tuning) {
    change.detail += ", with other tile sizes";
    comparison.inconclusive.push_back(change);
  } else if (speed == Speed::kInconclusive) {
    const bool too_few = std::min(before.rounds_us.size(), after.rounds_us.size()) < kLeastRounds;
    change.detail += too_few ? ", in too few rounds" : ", within the scatter of the rounds";
    comparison.inconclusive.push_back(change);
  } else {
    (speed == Speed::kSlower ? comparison.slower : comparison.faster).push_back(change);
  }
  return true;
}

bool compare_compilers(const Result& before, const Result& after, Comparison& comparison) {
  const std::optional<Change> spills = compare_spills(before, after);
  const std::optional<Change> statistics = compare_statistics(before, after);
  if (spills) {
    comparison.spills.push_back(*spills);
  }
  if (statistics) {
    comparison.statistics.push_back(*statistics);
  }
  return spills || statistics;
}

// Compiling shows a failure fixed only if that came from compiling.
bool is_fixed(const Result& before, const Result& after, bool nothing_ran_before) {
  const bool failed_to_compile = nothing_ran_before || before.outcome == Outcome::kCompileError;
  return fails(before) &&
         (after.outcome == Outcome::kPass || (after.outcome == Outcome::kCompiled && failed_to_compile));
}

// Nor does it show that a later failure is new, unless that came from compiling.
bool is_broken(const Result& before, const Result& after, bool nothing_ran_after) {
  const bool fails_to_compile = nothing_ran_after || after.outcome == Outcome::kCompileError;
  return fails(after) && !fails(before) && (before.outcome != Outcome::kCompiled || fails_to_compile);
}

// What the results of two runs are compared under.
struct Circumstances {
  double noise = 1;
  bool nothing_ran_before = false;
  bool nothing_ran_after = false;
};

void compare_results(const Result& before, const Result& after, const Circumstances& runs, Comparison& comparison) {
  Change change{subject_of(after), describe_outcome(before), describe_outcome(after), after.detail};
  const bool both_supported = before.outcome != Outcome::kUnsupported && after.outcome != Outcome::kUnsupported;
  if (is_shader_case(after.case_id) && before.shader_hash != after.shader_hash) {
    change.detail = concat("after an edit", after.detail.empty() ? "" : ": ", after.detail);
  }
  if (!was_measured(before) || !was_measured(after)) {
    change.detail = was_measured(before) ? after.detail : before.detail;
    comparison.not_compared.push_back(change);
  } else if (both_supported && before.shader_hash != after.shader_hash && !is_shader_case(after.case_id)) {
    change.detail = "the shader changed";
    comparison.not_compared.push_back(change);
  } else if (before.outcome == after.outcome) {
    const bool traits_changed = compare_traits(before, after, comparison);
    const bool time_changed = compare_times(before, after, runs.noise, comparison);
    const bool code_changed = compare_compilers(before, after, comparison);
    comparison.same += traits_changed || time_changed || code_changed ? 0 : 1;
  } else if (is_broken(before, after, runs.nothing_ran_after)) {
    comparison.broken.push_back(change);
  } else if (is_fixed(before, after, runs.nothing_ran_before)) {
    comparison.fixed.push_back(change);
  } else {
    comparison.outcomes.push_back(change);
  }
}

Values extension_values(const Capabilities& capabilities) {
  Values values;
  for (const std::string& name : capabilities.extensions) {
    values[name] = "listed";
  }
  return values;
}

Values feature_values(const Capabilities& capabilities) {
  Values values;
  for (const auto& [name, value] : capabilities.features) {
    values[name] = value ? "true" : "false";
  }
  return values;
}

Values limit_values(const Capabilities& capabilities) {
  Values values;
  for (const auto& [name, value] : capabilities.limits) {
    values[name] = std::to_string(value);
  }
  return values;
}

Values shape_values(const Capabilities& capabilities) {
  Values values;
  for (const CoopmatShape& s : capabilities.coopmat_shapes) {
    values[formatted("coopmat {}x{}x{} {}*{}+{}={} {}{}{}", s.m, s.n, s.k, s.a, s.b, s.c, s.result, s.scope,
                     s.invocations > 0 ? formatted(" of {}", s.invocations) : "", s.saturating ? " saturating" : "")] =
        "listed";
  }
  return values;
}

// Without the heaps' sizes, which follow the machine's memory and not the driver.
Values memory_values(const Capabilities& capabilities) {
  Values values;
  for (const MemoryType& type : capabilities.memory_types) {
    values[formatted("memory type with flags {:#x}", type.flags)] = "listed";
  }
  return values;
}

}  // namespace

double timing_noise(std::span<const Result> results) {
  std::vector<double> spreads;
  for (const Result& result : results) {
    if (result.rounds_us.size() > 1 && least(result.rounds_us) > 0) {
      spreads.push_back(most(result.rounds_us) / least(result.rounds_us));
    }
  }
  std::ranges::sort(spreads);
  return spreads.empty() ? 1 : spreads[spreads.size() * 9 / 10];
}

Speed compare_speed(const Result& before, const Result& after, double noise) {
  const double old_time = before.median_us().value_or(0);
  const double new_time = after.median_us().value_or(0);
  if (old_time <= 0 || new_time <= 0) {
    return Speed::kInconclusive;
  }
  if (std::max(old_time, new_time) <= kLeastRatio * std::min(old_time, new_time)) {
    return Speed::kSame;
  }
  if (is_proven_slower(timing_of(after), timing_of(before), noise)) {
    return Speed::kSlower;
  }
  return is_proven_slower(timing_of(before), timing_of(after), noise) ? Speed::kFaster : Speed::kInconclusive;
}

bool was_measured(const Result& result) {
  return (result.outcome != Outcome::kSkipped && result.outcome != Outcome::kOutOfMemory) || fails_unblamed(result);
}

std::string subject_of(const Result& result) {
  return result.engine.empty() ? lasting_id(result) : result.engine + ":" + result.id();
}

std::string finding_of(const Result& result) {
  const auto trait = result.traits.find("finding");
  return trait != result.traits.end() ? trait->second : "";
}

std::string_view outcome_name(const Result& result) {
  const bool is_finding = result.skip == SkipReason::kShaderFault || result.skip == SkipReason::kUndecided;
  return is_finding ? to_string(*result.skip) : to_string(result.outcome);
}

std::string describe_outcome(const Result& result) {
  const std::string_view name = outcome_name(result);
  return is_failure(result.outcome) && result.attempts > 1
             ? formatted("{} ({} of {})", name, result.failures, result.attempts)
             : std::string(name);
}

Comparison compare_runs(const Run& before, const Run& after) {
  Comparison comparison;
  const Circumstances runs{.noise = std::max(timing_noise(before.results), timing_noise(after.results)),
                           .nothing_ran_before = before.is_compile_only() || before.device.stub,
                           .nothing_ran_after = after.is_compile_only() || after.device.stub};
  const bool beyond_limits = before.went_beyond_limits() || after.went_beyond_limits();
  std::map<std::string, const Result*> unmatched;
  for (const Result& result : before.results) {
    unmatched[subject_of(result)] = &result;
  }
  for (const Result& result : after.results) {
    const auto match = unmatched.extract(subject_of(result));
    if (match && beyond_limits) {
      comparison.not_compared.push_back({subject_of(result), describe_outcome(*match.mapped()),
                                         describe_outcome(result),
                                         "a run that goes beyond the advertised limits says nothing about a driver"});
    } else if (match) {
      compare_results(*match.mapped(), result, runs, comparison);
    } else {
      comparison.not_compared.push_back(
          {subject_of(result), std::string(kAbsent), describe_outcome(result), "only in the second"});
    }
  }
  for (const auto& [subject, result] : unmatched) {
    comparison.not_compared.push_back({subject, describe_outcome(*result), std::string(kAbsent), "only in the first"});
  }
  std::ranges::stable_sort(comparison.slower, std::greater(), &Change::ratio);
  std::ranges::stable_sort(comparison.spills, std::greater(), &Change::ratio);
  std::ranges::stable_sort(comparison.faster, std::less(), &Change::ratio);
  std::ranges::stable_sort(comparison.inconclusive, std::greater(),
                           [](const Change& change) { return std::max(*change.ratio, 1 / *change.ratio); });
  if (before.capabilities != after.capabilities) {
    comparison.capabilities = compare_capabilities(before.capabilities, after.capabilities);
  }
  return comparison;
}

std::vector<Change> compare_capabilities(const Capabilities& before, const Capabilities& after) {
  std::vector<Change> changes;
  for (const auto values_of : {extension_values, feature_values, limit_values, shape_values, memory_values}) {
    const Values old_values = values_of(before);
    const Values new_values = values_of(after);
    if (!old_values.empty() && !new_values.empty()) {
      std::ranges::move(changed_values(old_values, new_values), std::back_inserter(changes));
    }
  }
  // A feature that is false says no more than one that is not there.
  std::erase_if(changes, [](const Change& change) {
    return (change.before == kAbsent && change.after == "false") ||
           (change.before == "false" && change.after == kAbsent);
  });
  return changes;
}

void to_json(Json& json, const Change& change) {
  json = {{"subject", change.subject},
          {"before", change.before},
          {"after", change.after},
          {"detail", change.detail},
          {"ratio", change.ratio}};
}

void to_json(Json& json, const Comparison& comparison) {
  json = {{"same", comparison.same}};
  for (const ChangeList& list : kChangeLists) {
    json[list.key] = comparison.*list.changes;
  }
}

}  // namespace vkvet
