#pragma once

#include "workflows/explain/situation.hpp"

namespace vkvet {

// What to ask the reporter for. Empty if the cause is certain, or nothing is lacking.
std::string request_text(const Situation& situation, const std::optional<Cause>& cause);

}  // namespace vkvet
