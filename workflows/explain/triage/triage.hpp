#pragma once

// A maintainer's first reply to a failure that no rule explains, from its symptom and its circumstances.

#include "workflows/explain/situation.hpp"

namespace vkvet {

struct Triage {
  std::string cause;  // What one may suppose. Empty if the report suggests nothing.
  NextStep step;
  bool outweighs_a_guess = false;  // It says more than a rule that fits only the device and the kind of fault.
};

// With a space between them, unless one is empty.
std::string sentences(std::string_view first, std::string_view second);

// Needs `Situation::failure`.
Triage triage(const Situation& situation);

}  // namespace vkvet
