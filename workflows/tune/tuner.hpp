#pragma once

// Finds the settings that make a user's program fastest on this machine, and keep it right.

#include "workflows/program/change.hpp"
#include "workflows/program/runner.hpp"
#include "workflows/tune/metric.hpp"
#include "workflows/tune/speed_search.hpp"

namespace vkvet {

inline constexpr Seconds kDefaultBudget{170};

struct TuneRequest {
  ProgramRequest program;
  MetricRequest metric;
  // By default kDefaultBudget, or more for a program so slow that this would confirm nothing.
  std::optional<Seconds> budget;
};

struct TuneResult {
  LayerReport vulkan;  // Of the first run.
  Settings cures;      // Saved ones, which every run had.
  Figures unchanged;   // The medians without any change. Empty if it was stopped before they were measured.
  std::vector<SettingChange> candidates;
  std::vector<Contender> contenders;
  Settings settings;                // Those of the winner.
  bool results_checked = false;     // By what the user gave, or by its own output.
  bool dispatches_checked = false;  // By the reference, as it is and with each confirmed gain.
  bool has_undefined_shader = false;
  std::size_t runs = 0;
  Seconds time{0};
  bool interrupted = false;
  std::string error;  // Why the search had to stop; empty if it did not.
  std::vector<std::string> notes;

  // Null if no gain was confirmed.
  const Contender* winner() const;
};

// Runs the program many times, as `exec` would but without a tuning, and saves a confirmed gain for `exec`. After a
// caught signal it returns what it has found. Throws InputError, and std::runtime_error if the program does not work
// as it is, or uses no Vulkan device.
TuneResult tune(const TuneRequest& request);

}  // namespace vkvet
