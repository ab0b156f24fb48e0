#pragma once

// Examines one device with an engine's own tests, and looks for the switches that cure what fails.

#include "probe/discovery/machine.hpp"
#include "quirks/policy/policy.hpp"
#include "workflows/doctor/selection.hpp"

namespace vkvet {

// Keys of Result::traits, beside kCureTrait.
inline constexpr const char* kNoCureTrait = "no_cure";        // Why a failure has no cure.
inline constexpr const char* kWithCuresTrait = "with_cures";  // Its outcome, if it fails with all the run's cures on.

// Keys of Run::notes.
inline constexpr const char* kCheckNote = "with the cures";  // How the cured operations did with all the cures on.
inline constexpr const char* kTotalNote = "cases of ";       // Before an operation: how many the engine has.

struct DoctorSettings {
  std::filesystem::path program;  // From find_test_backend_ops().
  std::filesystem::path home;     // The data folder.
  std::vector<std::string> operations;
  std::string params;
  std::size_t cases_per_operation = 100;
  Seconds patience{120};
  bool risky = false;  // Run what is expected to reset the GPU, and search for a cure of what did.
};

// What is known of the driver build beforehand.
struct CaseHistory {
  Policy policy;
  Unsettled unsettled;
};

// The unsettled cases of a build's examinations, which come newest first.
Unsettled unsettled_cases(std::span<const Run> runs);

// Adds to the run's results and notes as it goes, so that they are there whatever it throws: Interrupted, or
// std::runtime_error if the engine cannot run. The caller holds the GPU's lock.
void examine(const LocalDevice& device, const DoctorSettings& settings, const CaseHistory& history, Run& run);

// The switches of all the run's cures, as NAME=VALUE, each once.
std::vector<std::string> cures_of(const Run& run);

}  // namespace vkvet
