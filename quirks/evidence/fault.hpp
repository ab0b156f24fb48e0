#pragma once

// The failures that stand on a build, each with the features that are to blame for it.

#include "quirks/evidence/evidence.hpp"

namespace vkvet {

// A failure that nothing has cleared.
struct Fault {
  std::string family;
  std::string variant;
  Failure failure;
  std::string driver_version;          // Of the build that failed.
  std::string driver_build;            // Its build_key() without a set-up.
  Setup setup;                         // That it failed in.
  std::vector<std::string> blamed;     // The features and parts that are denied for it.
  std::vector<std::string> suspected;  // Where none is: those that the evidence can neither blame nor clear.
  bool breaks_device = false;          // It is one of the faults for which its device is broken.

  std::string id() const { return ResultId{failure.case_id, variant}.text(); }

  // Whether the failing try used the feature or part.
  bool uses(std::string_view feature) const { return std::ranges::count(failure.features, feature) > 0; }

  bool operator==(const Fault&) const = default;
};

// "matmul/...@coopmat: crash in 2 of 3 tries (the detail), run ID".
std::string describe(const Fault& fault);

// The build's own faults. One that blames no feature keeps the blame of the same fault among `inherited`.
std::vector<Fault> find_faults(const Evidence& evidence, std::span<const Fault> inherited = {});

// The build's lone hangs. They suspect features, and blame none.
std::vector<Fault> find_hangs(const Evidence& evidence);

}  // namespace vkvet
