#pragma once

// What the runs of one build say, in a size that does not grow with their number.
//
// merge() is commutative, associative and idempotent: runs may arrive in any order, and more than once. Nothing can be
// taken out again: after a retraction, fold the remaining runs anew.

#include <charconv>
#include <functional>
#include <span>

#include "quirks/matching/rule.hpp"
#include "quirks/model/run.hpp"

namespace vkvet {

// When a run started, as the number YYYYMMDDhhmmss.
using Stamp = std::uint64_t;

// Result::tuning as the lookup library hands it on: "tile_m=64,tile_n=32".
using TuningText = std::string;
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

// "2027-01-01T09:30:00Z".
std::string format_stamp(Stamp stamp);

// A variant keeps the newest passes and failures of this many cases.
inline constexpr std::size_t kMostCases = 256;

struct Pass {
  Stamp when = 0;
  Size size;
  std::string case_id;
  std::uint64_t shader = 0;     // A hash, or zero if the run gave none.
  std::uint64_t median_ns = 0;  // Zero if it was not timed.
  std::uint64_t low_ns = 0;     // The spread of the rounds in fresh processes; both zero without several.
  std::uint64_t high_ns = 0;
  std::uint64_t buffer_bytes = 0;  // The largest buffer and binding that it used, or zero.
  std::uint64_t binding_bytes = 0;
  TuningText tuning;

  auto operator<=>(const Pass&) const = default;
};

struct Failure {
  Stamp when = 0;
  std::string case_id;
  std::string run_id;
  std::uint64_t shader = 0;
  Outcome outcome = Outcome::kWrong;
  std::string detail;
  std::uint32_t attempts = 1;
  std::uint32_t failures = 1;

  auto operator<=>(const Failure&) const = default;
};

struct VariantEvidence {
  Stamp when = 0;                     // Of the newest run with this variant, which gives the next three.
  std::vector<std::string> features;  // Sorted.
  std::string decides;
  bool reduced_precision = false;
  // Each sorted by case.
  std::vector<Pass> passes;
  std::vector<Failure> failures;
  std::vector<Failure> timeouts;  // Single ones, which count only if another run has the same.

  bool uses(std::string_view feature) const;
  const Pass* find_pass(std::string_view case_id) const;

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
  std::string text;                          // Empty if nothing failed.
  std::map<std::string, std::string> cures;  // Settings, as NAME=VALUE, and a case that each made pass.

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
  std::map<std::string, EngineNote> engines;

  std::string key() const { return build_key(subject.device, subject.setup); }
};

Evidence summarize(const Run& run);

// Both must be of the same build_key(), or empty.
void merge(Evidence& into, const Evidence& other);

// Compact bytes, with a version and a checksum. Equal evidence gives equal bytes.
std::string encode_evidence(const Evidence& evidence);

// Throws FormatError (codec.hpp) for damaged or newer bytes.
Evidence decode_evidence(std::string_view bytes);

// Text that sorts the builds of a lineage from old to new: by driver version, then by when each was first probed.
// A build with no run, whose `first` is zero, sorts after the others of its version.
std::string build_position(const Device& device, Stamp first);

// The builds of `all` that are in the subject's lineage, from old to new.
std::vector<const Evidence*> lineage_of(const Subject& subject, std::span<const Evidence> all);

}  // namespace vkvet
