#pragma once

// What a gate expects of each result.

#include <span>

#include "quirks/model/run.hpp"

namespace vkvet {

// Keys of Run::notes. A run made by `ci --accept` has the first. Any run of `ci` has the second, with the ids of the
// runs that its baseline rested on, so that the next one finds them however old they have grown.
inline constexpr const char* kAcceptedNote = "accepted";
inline constexpr const char* kBaselineRunsNote = "baseline_runs";

struct Baseline {
  std::string source = "none";    // For reports: "run 3f2a91c4 on lavapipe 25.0.5".
  std::vector<Result> results;    // What is expected.
  std::vector<Result> unfixed;    // The failures that are the newest measurement of their result, expected or not.
  std::set<std::string> slower;   // The ids of the results that were reported slower, and have not recovered.
  std::set<std::string> run_ids;  // The runs that all of this rests on.
};

// Runs are a baseline only for others of their kind.
struct RunKind {
  bool beyond_limits = false;
  bool compile_only = false;

  static RunKind of(const Run& run) {
    return {.beyond_limits = run.went_beyond_limits(), .compile_only = run.is_compile_only() || run.device.stub};
  }

  bool operator==(const RunKind&) const = default;
};

// Both take runs in their order of arrival, and a small probe in between hides nothing from either.
// The user's own choice: each result is expected to be as it was last measured.
Baseline pinned_baseline(std::span<const Run> runs, RunKind kind = {});
// Follows what gets better by itself, and what gets worse only in a run that was accepted.
Baseline moving_baseline(std::span<const Run> runs, RunKind kind = {});

// Whether a pass is slower than the one that is expected. Once reported, a slowdown needs no new proof: or it would be
// enough to retry until a run is noisy.
bool is_slowdown(const Result& expected, const Result& now, double noise, bool was_reported);

}  // namespace vkvet
