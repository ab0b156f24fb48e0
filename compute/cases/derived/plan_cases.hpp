#pragma once

// One of our own results as shader cases.

#include "base/os/interrupt.hpp"
#include "compute/cases/shader_case.hpp"
#include "quirks/model/result.hpp"

namespace vkvet {

struct PlanCases {
  std::vector<ShaderCase> dispatches;  // In order. Each has what the reference computed in those before it.
  std::size_t small_ones = 0;          // So many of the first are small enough that the reference ran them whole.
  std::string omission;                // What of the plan they lack, and why, in a sentence. Empty if nothing.
};

// `seed` is that of the result's inputs.
PlanCases plan_cases(const Result& result, const Capabilities& capabilities, std::uint32_t seed, Seconds time);

}  // namespace vkvet
