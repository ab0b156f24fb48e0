#pragma once

// The code paths that a reporter can turn off, to find the one at fault. Each function needs `Situation::failure`.

#include "workflows/explain/situation.hpp"

namespace vkvet {

// Whether a path that is turned off may be the cure, or show where the fault is.
bool calls_for_trials(Symptom symptom);

// A sentence with the first few paths that the report has not tried.
std::string trials_step(const Situation& situation);

// The sentences of `first`, which may be none, and then how to find out more: the paths that the report has not tried,
// and vkvet's own search where that can run. `lead_in` joins the two, and ends before a verb.
NextStep then_trials(const std::string& first, const Situation& situation,
                     std::string_view lead_in = "If that does not help,");

}  // namespace vkvet
