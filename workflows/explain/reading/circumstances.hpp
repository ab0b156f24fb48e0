#pragma once

#include <set>

#include "engines/logs/circumstance.hpp"
#include "workflows/explain/reading/story.hpp"

namespace vkvet {

// Those that the author's words or the logs in `text` show. It has none that follow from the devices.
std::set<Circumstance> circumstances_in(const Story& story, std::string_view text);

}  // namespace vkvet
