#include "engines/logs/symptom.hpp"

#include <algorithm>

namespace vkvet {
namespace {

struct SymptomRow {
  Symptom symptom;
  std::string_view description;
  std::optional<Outcome> outcome;
};

// The first row with an outcome is that outcome's symptom.
constexpr SymptomRow kSymptoms[]{
    {Symptom::kWrong, "the results are wrong", Outcome::kWrong},
    {Symptom::kDeviceLost, "the device was lost", Outcome::kDeviceLost},
    {Symptom::kCrash, "the program crashed", Outcome::kCrash},
    {Symptom::kHang, "the program hangs", Outcome::kTimeout},
    {Symptom::kCompileError, "a shader did not compile", Outcome::kCompileError},
    {Symptom::kOutOfMemory, "memory ran out", Outcome::kOutOfMemory},
    {Symptom::kBufferTooLarge, "a buffer is larger than the driver allows", Outcome::kOutOfMemory},
    {Symptom::kOverLimit, "the program exceeds a limit of the device", Outcome::kCrash},
    {Symptom::kUnsupportedDevice, "the device lacks something that the program needs", Outcome::kUnsupported},
    {Symptom::kNoDevice, "the program does not find or use the GPU", Outcome::kUnsupported},
    {Symptom::kProgramError, "the program stopped for a reason of its own", std::nullopt},
    {Symptom::kSlow, "the program is slow", std::nullopt},
    {Symptom::kLoadFailure, "a model does not load", std::nullopt},
    {Symptom::kWrongGpu, "the program does not use the GPUs that it should", std::nullopt},
    {Symptom::kLeak, "the program takes more and more memory", std::nullopt},
    {Symptom::kMemoryMisused, "the program misjudges the GPU's memory, or uses other memory", std::nullopt},
    {Symptom::kUnclear, "something does not work", std::nullopt},
};

const SymptomRow& row_of(Symptom symptom) { return *std::ranges::find(kSymptoms, symptom, &SymptomRow::symptom); }

}  // namespace

std::string_view describe(Symptom symptom) { return row_of(symptom).description; }

std::optional<Outcome> outcome_of(Symptom symptom) { return row_of(symptom).outcome; }

Symptom symptom_of(Outcome outcome) {
  const auto* row = std::ranges::find(kSymptoms, std::optional(outcome), &SymptomRow::outcome);
  return row != std::end(kSymptoms) ? row->symptom : Symptom::kCrash;
}

}  // namespace vkvet
