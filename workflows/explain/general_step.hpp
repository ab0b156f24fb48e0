#pragma once

// What to do about a failure that no rule explains, or that one may not. Each function needs `Situation::failure`.

#include "workflows/explain/situation.hpp"

namespace vkvet {

// Whether less work or less memory is the cure, whatever the cause.
bool is_about_resources(Symptom symptom);

// What the program's users can try against the symptom. It is never empty for one that is about resources.
std::string remedy_for(const Situation& situation);

// The sentences of `first`, and the way to find out more if they do not help.
NextStep then_search(const std::string& first, const Situation& situation);

NextStep general_step(const Situation& situation);

}  // namespace vkvet
