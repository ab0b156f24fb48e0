#pragma once

#include "probe/discovery/machine.hpp"
#include "quirks/policy/planned_case.hpp"

namespace vkvet {

struct ComputeSettings {
  bool risky = false;  // Run it even if it is expected to reset the GPU.
  std::string tool_version;
};

// Computes a case with the chosen variant, and checks it. Only a result that reset the GPU is stored, as a run of its
// own, so that nothing repeats it unasked.
Result compute_choice(const LocalDevice& local, const Policy& policy, const PlannedCase& planned,
                      const CaseChoice& choice, const ComputeSettings& settings);

}  // namespace vkvet
