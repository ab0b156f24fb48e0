#pragma once

#include <optional>

#include "base/text/pattern.hpp"
#include "workflows/program/supervision.hpp"
#include "workflows/tune/comparison.hpp"

namespace vkvet {

struct MetricRequest {
  std::string pattern;  // Its first group, or else its whole match, is the figure. Empty for none.
  // If this is not said, a figure that is followed by a unit of time is better lower, and any other higher.
  std::optional<bool> lower_is_better;
};

// How fast a run was: the figure that the user's pattern finds, or else what the engine's benchmark prints, or else
// the wall time.
class Metric {
 public:
  // Throws InputError for a malformed pattern.
  explicit Metric(const MetricRequest& request);

  // Settles which of those it is. Throws InputError if the pattern finds no figure in this run.
  void choose_by(const ProgramRun& first_run);

  bool is_wall_time() const { return !pattern_ && benchmark_ == nullptr; }

  // Empty unless the run has the same figures as the first.
  std::optional<Figures> read(const ProgramRun& run) const;

  // "prompts and generation, in t/s".
  std::string describe() const;

 private:
  Figures figures_in(const ProgramRun& run) const;
  Figures find_pattern(std::string_view text) const;

  std::optional<Pattern> pattern_;
  std::optional<bool> lower_is_better_;
  const Engine* benchmark_ = nullptr;
  Figures first_;
};

}  // namespace vkvet
