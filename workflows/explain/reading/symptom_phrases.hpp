#pragma once

#include <span>

#include "engines/logs/log_format.hpp"

namespace vkvet {

// The ways in which people tell of each symptom. Of two that begin at one place, the earlier here counts.
std::span<const ErrorSign> symptom_phrases();

}  // namespace vkvet
