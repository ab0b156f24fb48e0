#pragma once

// What the next step is chosen from.

#include "engines/logs/log_format.hpp"
#include "workflows/explain/suspects.hpp"

namespace vkvet {

struct Situation {
  const ExplainedDevice* device = nullptr;
  const ShownFailure* failure = nullptr;           // Null if nothing went wrong.
  const Rule* rule = nullptr;                      // That the answer names as the cause, if any.
  const LogFormat* engine = nullptr;               // Null if the input shows none.
  const ProgramAdvice* program = nullptr;          // Never null.
  std::vector<const ExplainedDevice*> other_gpus;  // That the program may be using too.
  Clues* clues = nullptr;
};

// Needs `Situation::failure`.
inline Symptom symptom_of(const Situation& situation) { return situation.failure->error.symptom; }

// Whether the text or the device in question shows it.
bool holds(const Situation& situation, Circumstance circumstance);

// False where the OS is known not to be Linux, or the driver is seldom found on x86-64 Linux.
bool can_run_vkvet(const Device& device);

// The engine's switches for those of the features that are on.
std::vector<std::string> switches_for(const Situation& situation, std::span<const std::string> features);

// A variable holds for every GPU of a process, and must not cost one that is free of the fault. This is empty, or the
// clause that keeps a setting to the GPU in question.
std::string_view on_which_gpu(const Situation& situation);

}  // namespace vkvet
