#pragma once

// The keys of Run::notes under which a probe says what went wrong outside any result.

#include <array>

namespace vkvet {

// Why the run lacks results that it should have. Such a run vouches for nothing in a gate.
inline constexpr const char* kIncompleteNote = "incomplete";
// What was in flight when the probe was cut off, before it was resumed.
inline constexpr const char* kResumedNote = "resumed";
// A worker crashed or hung outside any job.
inline constexpr const char* kTeardownNote = "teardown";
// The driver failed while it compiled many shaders at once.
inline constexpr const char* kCompileAheadNote = "compile_ahead";

inline constexpr std::array kWarningNotes{kResumedNote, kCompileAheadNote, kTeardownNote, kIncompleteNote};

}  // namespace vkvet
