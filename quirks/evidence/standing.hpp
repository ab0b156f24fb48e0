#pragma once

// Whether a failure of one variant on one case still stands. Policy, `diff` and the dashboard all decide it here.
//
// No clock has a say. Versions of vkvet tell which of two shaders is the newer, and the order in which runs reach a
// history tells which tries came after a failure.

#include <optional>
#include <span>

#include "quirks/model/run.hpp"

namespace vkvet {

// When a run started, as the number YYYYMMDDhhmmss. It only chooses among measurements that are equally valid.
using Stamp = std::uint64_t;

Stamp parse_stamp(std::string_view time);

// "2027-01-01T09:30:00Z".
std::string format_stamp(Stamp stamp);

// A version of vkvet as a number that sorts as versions do. Zero if the text is not a version.
std::uint64_t tool_order(std::string_view version);

// The code and the run that a measurement came from. Of two passes, the greater origin is kept.
struct Origin {
  std::uint64_t tool = 0;  // A tool_order().
  Stamp when = 0;
  std::uint64_t shader = 0;  // A hash, or zero if the run gave none.

  auto operator<=>(const Origin&) const = default;
};

// Without a shader.
Origin origin_of(const Run& run);
Origin origin_of(const Result& result, const Origin& of_run);

// A failure that was seen once stands until its case has passed this many tries running. A fault that shows in one try
// of ten would have shown again by then, all but 3 times in 100,000.
inline constexpr std::uint32_t kCleanTriesToClear = 100;

// What one run saw of a failure.
struct Failure {
  std::string case_id;
  Origin origin;
  std::string run_id;
  std::uint32_t position = 0;  // Among the run's results.
  Outcome outcome = Outcome::kWrong;
  std::string detail;
  std::vector<std::string> features;  // That the failing try used; sorted.
  Tuning tuning;
  std::uint32_t seed = 0;
  std::uint32_t attempts = 1;
  std::uint32_t failures = 1;
  std::uint32_t clean_tries = 0;  // In the runs that arrived after this one.

  // One timeout may have been the machine's doing. It denies nothing, but what it concerns is not known to be safe.
  bool is_lone_hang() const { return outcome == Outcome::kTimeout && failures < 2; }

  // How many more passes clear it. Zero for one that recurred, which only a newer shader clears.
  std::uint32_t clean_tries_needed() const;

  bool operator==(const Failure&) const = default;
};

// Whether any try of the result failed.
bool has_failed(const Result& result);

// The result at `position` must have failed.
Failure make_failure(const Run& run, std::size_t position);

// Whether a pass says anything about a failure of its case. A pass of an older shader does not.
bool speaks_for(const Origin& pass, const Origin& failure);

// Credits a pass of `tries` tries, which has just arrived, to the earlier failures of its case.
void count_clean_tries(std::span<Failure> of_case, const Origin& pass, std::uint32_t tries);

// Sorts failures by case. It joins the copies of each, and keeps only as many of a case as show that it recurred.
void tidy_failures(std::vector<Failure>& failures);

// The failure of a case that stands, with the tries of all its sightings added up. `pass` is the case's greatest, or
// null.
std::optional<Failure> standing_failure(std::span<const Failure> of_case, const Origin* pass);

// Where a result is stored.
struct ResultPlace {
  std::string run_id;
  std::uint32_t position = 0;

  bool operator==(const ResultPlace&) const = default;
};

// What the runs of a build have shown of one test, for views that show whole results.
struct ResultRecord {
  // A pass, or where none passed, a result that was not supported.
  struct Measurement {
    bool passed = false;
    Origin origin;
    ResultPlace place;

    bool operator==(const Measurement&) const = default;
  };

  std::optional<Measurement> measurement;
  std::vector<Failure> failures;

  // Call it in the order in which runs arrived. `of_run` is origin_of(run). Returns whether the record changed.
  bool add(const Run& run, const Origin& of_run, std::size_t position);

  // The standing failure, or else the measurement. Empty if nothing was added.
  std::optional<ResultPlace> standing() const;
};

}  // namespace vkvet
