#pragma once

// How to see more of a fault. Each function needs `Situation::failure`.

#include "workflows/explain/situation.hpp"

namespace vkvet {

// "the program's whole log (-v)".
std::string whole_log(const Situation& situation);

// How to get what the report lacks to say where the program stopped and why. Empty if it has that, or the symptom
// says enough by itself.
std::string missing_evidence_step(const Situation& situation);

// For a wrong result. Empty if the program has no such test, or the report has run it.
std::string operation_test_step(const Situation& situation);

// How to see what differs between `runs`, such as "both versions", of which one has the fault and the other has not.
std::string comparison_step(const Situation& situation, std::string_view runs);

}  // namespace vkvet
