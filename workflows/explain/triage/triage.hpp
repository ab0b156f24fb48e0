#pragma once

// A maintainer's first reply to a failure that no rule explains, from its symptom and its circumstances.

#include "workflows/explain/situation.hpp"

namespace vkvet {

struct Triage {
  std::string cause;  // What one may suppose. Empty if the report suggests nothing.
  NextStep step;
};

// Needs `Situation::failure`.
Triage triage(const Situation& situation);

}  // namespace vkvet
