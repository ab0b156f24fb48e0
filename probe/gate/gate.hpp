#pragma once

// Decides whether a run passes CI: it fails on what is new, until that is fixed or accepted.

#include "base/json/json.hpp"
#include "probe/gate/baseline.hpp"
#include "probe/gate/expectations.hpp"
#include "quirks/compare/comparison.hpp"
#include "quirks/compare/failure_groups.hpp"
#include "quirks/policy/policy.hpp"

namespace vkvet {

// The first four fail the gate; so do the next two, if asked to.
enum class Standing {
  kNewFailure,
  kChangedFailure,
  kUnexpectedPass,
  kLostSupport,
  kMoreSpills,
  kSlower,
  kKnownFailure,
  kKnownFlake,
  kPass,
  kNotRun
};

struct StandingName {
  std::string_view key;
  std::string_view title;
};

// In the order of Standing.
inline constexpr std::array<StandingName, 10> kStandingNames{{
    {"new_failures", "New failures"},
    {"changed_failures", "Failures that changed"},
    {"unexpected_passes", "Unexpected passes"},
    {"lost_support", "No longer supported"},
    {"more_spills", "More spills"},
    {"slower", "Slower"},
    {"known_failures", "Known failures"},
    {"known_flakes", "Known flakes"},
    {"passes", "Passes"},
    {"not_run", "Not run"},
}};

constexpr const StandingName& name_of(Standing standing) {
  return kStandingNames.at(static_cast<std::size_t>(standing));
}

// From the best to the worst. In kIncomplete nothing new failed, but the run cannot vouch for the driver.
enum class GateVerdict { kPassed, kIncomplete, kFailed };

constexpr std::string_view to_string(GateVerdict verdict) {
  constexpr std::array<std::string_view, 3> kNames{"passed", "incomplete", "failed"};
  return kNames.at(static_cast<std::size_t>(verdict));
}

struct Judgement {
  Result result;  // For a failure that was not run again, the earlier result.
  Standing standing = Standing::kNotRun;
  std::string expected;  // What the baseline or the lists say, for people; empty if nothing.
  bool fails_gate = false;
};

struct GateRules {
  bool timing = false;      // A proven slowdown fails the gate, and so do more spills.
  bool only_worse = false;  // An unexpected pass does not.
  bool accept = false;      // Nothing does: the run is what is expected from now on.
};

struct Gate {
  Run run;
  std::string baseline;
  std::vector<Judgement> judgements;  // One for each result.
  std::vector<Change> statistics;     // What else changed in what the compiler made. It fails nothing.
  std::string incomplete;             // Why the run cannot vouch for the driver; empty if it can.
  Health health;                      // Of the device, by all that is known of it.
  FailureCauses causes;               // Likewise.
  std::string next_step;              // What to do about it; empty if nothing is to do.

  std::size_t failures() const;
  GateVerdict verdict() const;
};

// A line in the lists comes before the baseline.
Gate judge_run(const Run& run, const Baseline& baseline, const Lists& lists, GateRules rules);

// {"run", "device", "health", "baseline", "verdict", "incomplete", "counts": {KEY: N}, KEY: [{"id", "outcome",
// "expected", "detail"}]}, with a list for each standing but the last two, and "statistics" and "causes" as `diff` has
// them.
void to_json(Json& json, const Gate& gate);

}  // namespace vkvet
