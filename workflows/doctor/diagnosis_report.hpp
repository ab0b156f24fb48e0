#pragma once

#include "base/json/json.hpp"
#include "workflows/doctor/diagnosis.hpp"

namespace vkvet {

// For a terminal: what happened, what was tried, and what to do next.
std::string diagnosis_text(const ProgramRequest& request, const Diagnosis& diagnosis);

// As docs/doctor.md describes it. "cure" is null unless one was confirmed.
Json diagnosis_json(const Diagnosis& diagnosis);

}  // namespace vkvet
