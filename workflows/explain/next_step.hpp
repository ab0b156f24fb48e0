#pragma once

// Chooses the one thing to do next.

#include "engines/logs/log_format.hpp"
#include "workflows/explain/explain.hpp"

namespace vkvet {

struct Situation {
  const ExplainedDevice* device = nullptr;
  const ShownFailure* failure = nullptr;           // Null if nothing went wrong.
  const Rule* rule = nullptr;                      // That the answer names as the cause, if any.
  const LogFormat* engine = nullptr;               // Null if the input shows none.
  std::vector<const ExplainedDevice*> other_gpus;  // That the program may be using too.
};

// Its text is empty where the only step is to ask the reporter.
NextStep next_step(const Situation& situation, const EngineEnv& ggml_env, const CasePlanner& plan);

}  // namespace vkvet
