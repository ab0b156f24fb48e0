#pragma once

#include "workflows/explain/situation.hpp"

namespace vkvet {

// Whether less work or less memory is the cure, whatever the cause.
bool is_about_resources(Symptom symptom);

// What the program's users can try against the symptom, less what the report has already. It is never empty for a
// symptom that is about resources.
std::string remedy_for(const Situation& situation, Symptom symptom);

}  // namespace vkvet
