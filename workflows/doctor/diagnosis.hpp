#pragma once

// Finds the least that must change for a user's program to work.

#include "workflows/program/change.hpp"
#include "workflows/program/runner.hpp"

namespace vkvet {

enum class Conclusion {
  kWorks,
  kCured,
  kNoCure,
  kFlakyFailure,
  kFlakyCure,
  kMayReset,     // A run lost the device or hung, so no more were made.
  kResetBefore,  // The command lost the device in an earlier diagnosis, so it was not run at all.
  kNoVulkan,     // It never created an instance.
  kNoDevice,     // It created an instance, and no device.
  kInterrupted,
};

// A program that ends well may still be wrong. If nothing was given to check its results with, its dispatches are.
enum class OwnCheck { kNotMade, kAgreed, kUndecided, kFoundFault };

// One run of the program.
struct ProgramAttempt {
  Settings settings;
  RunVerdict verdict;
};

struct Diagnosis {
  Conclusion conclusion = Conclusion::kInterrupted;
  std::vector<ProgramAttempt> attempts;
  OwnCheck own_check = OwnCheck::kNotMade;
  LayerReport vulkan;      // Of the first run that created a device, or else of the first.
  std::string last_lines;  // Of the first run that failed.
  bool has_undefined_shader = false;
  bool input_is_open = false;  // See ProgramRunner.
  // Hidden in every run, since they are expected to reset the GPU.
  std::set<std::string> withheld;
  std::vector<SettingChange> candidates;
  // For kCured the cure. Otherwise the fewest changes with which a run passed, which nothing has confirmed.
  std::optional<Settings> passing;
  std::string remaining_fault;  // A clause on a wrong dispatch that the cure does not mend, if there is one.
  bool changes_precision = false;
  std::vector<std::string> notes;  // What became of the cures that were saved before.

  // Null if no run failed.
  const ProgramAttempt* first_failure() const;
};

// Runs the program many times, and saves a cure for `exec`. Unless `risky`, nothing runs that is expected to reset the
// GPU. A caught signal ends it as kInterrupted, with what it has found. Throws InputError.
Diagnosis diagnose(const ProgramRequest& request, bool risky);

}  // namespace vkvet
