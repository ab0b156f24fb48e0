#pragma once

#include <optional>
#include <string_view>

#include "quirks/model/result.hpp"

namespace vkvet {

// What went wrong, as a log or its author tells it. Where a report shows several, the earlier one here is the likelier
// cause of the later: a buffer that is too large ends in a lack of memory, and that in a crash.
enum class Symptom {
  kNoDevice,
  kUnsupportedDevice,
  kProgramError,
  kOverLimit,
  kBufferTooLarge,
  kCompileError,
  kDeviceLost,
  kOutOfMemory,
  kWrong,
  kCrash,
  kHang,
  kSlow,
  kLoadFailure,
  kWrongGpu,
  kLeak,
  kMemoryMisused,
  kUnclear
};

// "the device was lost".
std::string_view describe(Symptom symptom);

// The outcome that a test with this symptom has. Empty for one that no test can have.
std::optional<Outcome> outcome_of(Symptom symptom);

// The symptom of a test that did not pass.
Symptom symptom_of(Outcome outcome);

}  // namespace vkvet
