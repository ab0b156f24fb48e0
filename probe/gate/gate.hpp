#pragma once

// Decides whether a run passes CI: it fails only on what is new.

#include <span>

#include "base/json/json.hpp"
#include "probe/gate/expectations.hpp"

namespace vkvet {

struct Baseline {
  std::string source = "none";  // For reports: "run 3f2a91c4, lavapipe 25.0.5".
  std::vector<Result> results;
};

// For each result, its newest measurement in `runs`, which are newest first. A small probe in between hides nothing.
// A run that went beyond the advertised limits counts only for another that does.
Baseline baseline_from(std::span<const Run> runs, bool beyond_limits = false);

// The first four fail the gate; so does kSlower, if asked to.
enum class Standing {
  kNewFailure,
  kChangedFailure,
  kUnexpectedPass,
  kLostSupport,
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
inline constexpr std::array<StandingName, 9> kStandingNames{{
    {"new_failures", "New failures"},
    {"changed_failures", "Failures that changed"},
    {"unexpected_passes", "Unexpected passes"},
    {"lost_support", "No longer supported"},
    {"slower", "Slower"},
    {"known_failures", "Known failures"},
    {"known_flakes", "Known flakes"},
    {"passes", "Passes"},
    {"not_run", "Not run"},
}};

struct Judgement {
  Result result;
  Standing standing = Standing::kNotRun;
  std::string expected;  // What the baseline or the lists say; empty if nothing.
  bool fails_gate = false;
};

struct GateRules {
  bool timing = false;      // A proven slowdown fails the gate.
  bool only_worse = false;  // An unexpected pass does not.
};

struct Gate {
  Run run;
  std::string baseline;
  std::vector<Judgement> judgements;  // One for each result.
  std::string incomplete;             // Why the run cannot vouch for the driver; empty if it can.

  std::size_t failures() const;
  // "passed", "failed", or "incomplete" where nothing new failed but the run cannot vouch for the driver.
  std::string_view verdict() const;
};

// A line in the lists comes before the baseline.
Gate judge_run(const Run& run, const Baseline& baseline, const Lists& lists, GateRules rules);

// {"run", "device", "baseline", "verdict", "incomplete", "counts": {KEY: N}, KEY: [{"id", "outcome", "expected",
// "detail"}]}, with a list for each standing but the last two.
void to_json(Json& json, const Gate& gate);

}  // namespace vkvet
