#pragma once

// The advice that holds whatever the engine.

#include <span>

#include "engines/logs/advice.hpp"

namespace vkvet {

// The leads that say more than any guess at a driver's fault, and than that an earlier version worked.
std::span<const Lead> overriding_leads();

// The more telling first.
std::span<const Lead> common_leads();

// For a symptom that neither the program nor its engine has a remedy for.
std::span<const Remedy> common_remedies();

// For a text that shows no known engine, by whether its author writes programs or only runs one.
const ProgramAdvice& advice_without_engine(std::string_view text);

}  // namespace vkvet
