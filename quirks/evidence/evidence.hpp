#pragma once

// What the runs of one build say, in a size that does not grow with their number.
//
// Nothing can be taken out again: after a retraction, add the remaining runs anew.

#include <algorithm>
#include <charconv>
#include <functional>
#include <span>

#include "base/core/shared_text.hpp"
#include "quirks/evidence/editions.hpp"
#include "quirks/evidence/standing.hpp"
#include "quirks/matching/rule.hpp"
#include "quirks/model/timing.hpp"

namespace vkvet {

// A Tuning as the lookup library hands it on: "tile_m=64,tile_n=32".
using TuningText = SharedText;
std::string tuning_text(const Tuning& tuning);
Tuning parse_tuning(std::string_view tuning);

// Calls `visit` with each name and size of a tuning. Does not allocate.
void for_each_size(std::string_view tuning, auto visit) {
  for (std::size_t equals = 0; (equals = tuning.find('=')) != std::string_view::npos;) {
    std::uint32_t size = 0;
    std::from_chars(tuning.data() + equals + 1, tuning.data() + tuning.size(), size);
    visit(tuning.substr(0, equals), size);
    tuning.remove_prefix(std::min(tuning.find(',', equals), tuning.size() - 1) + 1);
  }
}

// Calls `visit` with the name, the value and whether it is a feature, for each capability that policy reads and that
// `all` tells. The names are literals.
void for_each_policy_capability(const Capabilities& all,
                                const std::function<void(std::string_view, std::uint64_t, bool)>& visit);

// A result's features and parts, sorted. `tool` is the tool_order() of its run.
std::vector<std::string> features_used(std::string_view variant, std::vector<std::string> listed, std::uint64_t tool);

// As much of a driver's or a check's message as evidence keeps.
std::string first_line_of(std::string_view detail);

// A variant keeps the sizes, times and tunings of this many cases, the newest.
inline constexpr std::size_t kMostCases = 512;

// A TuningTrial as evidence keeps it.
struct TimedTuning {
  TuningText tuning;  // Without kSplits.
  // The value of kSplits that was timed, then the others that passed, then zeros. All are zero if it has none.
  std::array<std::uint16_t, TuningTrial::kMostSplits> splits{};
  Tiling tiling;
  std::uint64_t median_ns = 0;

  auto operator<=>(const TimedTuning&) const = default;
};

struct Pass {
  Origin origin;
  Size size;
  SharedText case_id;
  std::uint64_t median_ns = 0;  // Zero if it was not timed.
  std::uint64_t low_ns = 0;     // The fastest and the slowest of its rounds in fresh processes.
  std::uint64_t high_ns = 0;
  std::uint64_t best_ns = 0;  // The fastest sample.
  std::uint32_t rounds = 0;
  std::uint64_t buffer_bytes = 0;  // The largest buffer and binding that it used, or zero.
  std::uint64_t binding_bytes = 0;
  TuningText tuning;
  std::uint32_t tries = 1;     // In its run.
  std::optional<Shape> shape;  // Only with trials.
  std::vector<TimedTuning> trials;
  bool tuned = false;  // See Result.

  Timing timing() const;
  // Whether other tile sizes might have been faster, so that its time says little of a feature.
  bool awaits_tuning() const { return median_ns != 0 && !tuning.empty() && !tuned; }

  auto operator<=>(const Pass&) const = default;
};

struct VariantEvidence {
  std::uint64_t tool = 0;             // The newest vkvet that ran this variant, whose runs give the next three.
  std::vector<std::string> features;  // Sorted.
  std::string decides;
  bool reduced_precision = false;

  // Both are sorted by case.
  std::vector<Pass> passes;
  std::vector<Failure> failures;  // Standing or not.

  // The cases that newer ones pushed out of `passes`. That they passed is never forgotten, since it may be what clears
  // a failure here or on an older driver.
  std::map<std::string, Origin, std::less<>> older_passes;

  bool uses(std::string_view feature) const;

  // Both are null if there is none. The second looks among the older passes too.
  const Pass* find_pass(std::string_view case_id) const;
  const Origin* find_pass_origin(std::string_view case_id) const;

  std::optional<Failure> standing_failure_on(std::string_view case_id) const;

  bool operator==(const VariantEvidence&) const = default;
};

using FamilyEvidence = std::map<std::string, VariantEvidence, std::less<>>;

// A value for a limit, from Result::findings.
struct Finding {
  Stamp when = 0;
  std::uint64_t case_bytes = 0;  // Within a run, the largest case speaks.
  std::uint64_t value = 0;
  std::string result_id;

  auto operator<=>(const Finding&) const = default;
};

// In Result::traits of an engine's case: the settings that make it pass, as NAME=VALUE with spaces between.
inline constexpr const char* kCureTrait = "cure";

// The newest test of one family by another engine.
struct EngineNote {
  Stamp when = 0;
  std::string engine;
  std::string text;                          // Empty if nothing failed.
  std::map<std::string, std::string> cures;  // Settings, as NAME=VALUE, and a case that each made pass.
  std::vector<std::string> features;         // Those of a program's shader that the driver got wrong.

  auto operator<=>(const EngineNote&) const = default;
};

struct Evidence {
  Subject subject;  // From the newest run, with only the capabilities that policy reads.
  Stamp first = 0;  // Both zero if there is no run.
  Stamp last = 0;
  Stamp described = 0;  // When the run that gave `subject` started, and its id.
  std::string described_by;
  std::map<std::string, FamilyEvidence, std::less<>> families;
  std::map<std::string, Finding> findings;
  std::map<std::string, EngineNote> engines;  // By the engine's name and the family, with a space between.
  std::map<std::string, Edition> editions;    // Of the shader cases, by family.

  std::string key() const { return build_key(subject.device, subject.setup); }

  // Null if it never ran.
  const VariantEvidence* find_variant(std::string_view family, std::string_view variant) const;
};

// The evidence of one run. It keeps every pass, and so may be larger than what add_run() leaves.
Evidence summarize(const Run& run);

// Adds the summary of a run that is new to `into`, and that arrived after all of its runs. Both must be of the same
// build_key(), or `into` empty.
void add_run(Evidence& into, const Evidence& summary);

// Joins what two histories know of one build, such as this machine's and a server's. They may share runs: the order of
// merges changes nothing, nor does repeating one.
void merge(Evidence& into, const Evidence& other);

// The steps of a merge, which a summary takes too.
void merge_features(VariantEvidence& into, const VariantEvidence& other);
void merge_finding(Evidence& into, const std::string& key, const Finding& finding);
void sort_passes(std::vector<Pass>& passes);  // By case, with the greatest of a case first.

}  // namespace vkvet
