#pragma once

// Findings as runs. Those hold names and hashes, and no value from a buffer.

#include "quirks/model/run.hpp"
#include "workflows/check/program_check.hpp"

namespace vkvet {

// The variant of every result that `check` stores. Its case is the pipeline.
inline constexpr std::string_view kRecordedVariant = "recorded";

// The note of a run that names the host's processor, for which a software driver compiles.
inline constexpr const char* kProcessorNote = "processor";

// Stores a run for each device that has findings, with a result for each pipeline, and refreshes the policy.
void store_findings(const ProgramCheck& check);

// A run with this finding alone.
Run run_of_finding(const ProgramCheck& check, const DispatchFinding& finding);

}  // namespace vkvet
