#pragma once

// What the reports of `doctor` and `tune` both start with: where the program ran, and its engine.

#include "base/json/json.hpp"
#include "quirks/layer/report.hpp"

namespace vkvet {

// A line for each device.
std::string subject_text(const LayerReport& report);

// {"devices": [""], "engine"}, where an unknown engine is null.
Json subject_json(const LayerReport& report);

}  // namespace vkvet
