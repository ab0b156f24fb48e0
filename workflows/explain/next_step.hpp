#pragma once

// Chooses the one thing to do next.

#include "workflows/explain/explain.hpp"
#include "workflows/explain/situation.hpp"

namespace vkvet {

// Its text is empty where the only step is to ask the reporter.
// `general` is the step for a failure that neither its own line, a rule nor a test of ours has one for.
NextStep next_step(const Situation& situation, const NextStep& general, const EngineEnv& ggml_env,
                   const CasePlanner& plan);

}  // namespace vkvet
