#pragma once

// What changed between two runs. `diff`, `ci` and the server all compare through this.

#include <span>

#include "base/json/json.hpp"
#include "quirks/model/run.hpp"
#include "quirks/model/timing.hpp"

namespace vkvet {

enum class Speed { kSame, kSlower, kFaster, kInconclusive };

// How far the rounds of one result lie apart in a run, as a ratio that nine results in ten stay within: about 1.03 on
// an idle GPU, and several times that on a busy machine. A result's own few rounds cannot tell this.
double timing_noise(std::span<const Result> results);

// How `after` compares with `before`, by the medians of their rounds in fresh processes. A change must also exceed
// `noise`, the greater timing_noise() of their runs.
Speed compare_speed(const Result& before, const Result& after, double noise = 1);

// Whether the result says anything about the driver, or about a user's shader.
bool was_measured(const Result& result);

// Its outcome, or for a user's shader that was skipped for what the reference found, that.
std::string_view outcome_name(const Result& result);

// "pass", "wrong", or for a failure that was tried again, "wrong (3 of 5)".
std::string describe_outcome(const Result& result);

// What tells a result from the others of its run: its lasting_id(), after "ENGINE:" if it is an engine's.
std::string subject_of(const Result& result);

// What `check` found of a program's shader, such as "shader_fault". Empty for any other result.
std::string finding_of(const Result& result);

// One line of a comparison.
struct Change {
  std::string subject;  // A result's id, a trait's, or a capability's name.
  std::string before;   // As shown to people: "pass", "1.20 ms", "flushed", "absent".
  std::string after;
  std::string detail;
  std::optional<double> ratio;  // after / before, for times and spills.

  bool operator==(const Change&) const = default;
};

struct Comparison {
  std::vector<Change> broken;        // Passed or was not advertised, and now fails.
  std::vector<Change> fixed;         // Failed, and now passes.
  std::vector<Change> slower;        // The largest change first.
  std::vector<Change> faster;        // The same.
  std::vector<Change> inconclusive;  // The times differ by over 10%, but the rounds do not prove it.
  std::vector<Change> outcomes;      // Other changes of outcome, such as `wrong` to `crash` or `pass` to `unsupported`.
  std::vector<Change> traits;        // The detail is the result that shows the trait.
  std::vector<Change> spills;        // The largest increase first.
  std::vector<Change> statistics;    // The detail names the figures.
  std::vector<Change> capabilities;
  std::vector<Change> not_compared;  // In one run only, skipped in one, or with another shader.
  std::size_t same = 0;              // Results compared and found unchanged.

  bool has_regression() const { return !broken.empty() || !slower.empty(); }
};

// The lists of a Comparison, by their JSON keys, in the order that reports show them.
struct ChangeList {
  std::string_view key;
  std::string_view title;
  std::vector<Change> Comparison::* changes;
};
inline constexpr std::array<ChangeList, 11> kChangeLists{{
    {"broken", "Broken", &Comparison::broken},
    {"fixed", "Fixed", &Comparison::fixed},
    {"slower", "Slower", &Comparison::slower},
    {"faster", "Faster", &Comparison::faster},
    {"outcomes", "Other changes of outcome", &Comparison::outcomes},
    {"spills", "Changed spills", &Comparison::spills},
    {"statistics", "Changed compiler statistics", &Comparison::statistics},
    {"traits", "Changed traits", &Comparison::traits},
    {"capabilities", "Changed capabilities", &Comparison::capabilities},
    {"inconclusive", "Inconclusive times", &Comparison::inconclusive},
    {"not_compared", "Not compared", &Comparison::not_compared},
}};

// Compares like with like: the same engine, case, variant and shader. A user's shader is compared across its edits.
Comparison compare_runs(const Run& before, const Run& after);

// What one side does not report at all (a summary lists no extensions) is no change.
std::vector<Change> compare_capabilities(const Capabilities& before, const Capabilities& after);

// {"broken": [{"subject", "before", "after", "detail", "ratio"}], ..., "same": 12}
void to_json(Json& json, const Change& change);
void to_json(Json& json, const Comparison& comparison);

}  // namespace vkvet
