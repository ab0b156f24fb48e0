#pragma once

#include "base/json/json.hpp"
#include "workflows/tune/tuner.hpp"

namespace vkvet {

// For a terminal: a table of the settings that matter, and the line to paste.
std::string tuning_text(const ProgramRequest& request, const TuneResult& result);

// As docs/tune.md describes it. Without a confirmed gain, "settings" is empty and "speedup" is 1.
Json tuning_json(const TuneResult& result);

}  // namespace vkvet
