#pragma once

// Says what went wrong in somebody's report or log, why, and what to do next. Stores nothing.

#include <functional>

#include "workflows/explain/explanation.hpp"
#include "workflows/explain/measurements.hpp"
#include "workflows/explain/reading/input.hpp"

namespace vkvet {

// The variants of a case on a device, which only the kernels know. Throws InputError for a case that we do not have.
using CasePlanner = std::function<PlannedCase(std::string_view case_id, const Capabilities& capabilities)>;

struct Question {
  std::vector<std::string> cases;  // To hold against each device's limits.
  GivenIdentity given;
};

// What vkvet knows besides the report.
struct Knowledge {
  std::span<const Rule> rules;
  CasePlanner plan;
  MeasurementSources measurements;
};

// Throws InputError for a question that cannot be answered as it is put.
Explanation explain(const Input& input, const Question& question, const Knowledge& knowledge);

}  // namespace vkvet
