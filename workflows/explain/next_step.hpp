#pragma once

// Chooses the one thing to do next.

#include "workflows/explain/explain.hpp"
#include "workflows/explain/situation.hpp"

namespace vkvet {

// Its text is empty where the only step is to ask the reporter.
NextStep next_step(const Situation& situation, const EngineEnv& ggml_env, const CasePlanner& plan);

}  // namespace vkvet
