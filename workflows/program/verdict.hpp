#pragma once

// The one place that says whether a run of a user's program passes, for `doctor` and for `tune`.

#include "workflows/program/expected_output.hpp"

namespace vkvet {

enum class RunSymptom {
  kNone,
  kDeviceLost,
  kHang,
  kSignal,
  kExitCode,
  kTestFailed,
  kWrongOutput,
  kLeftDevice,     // It did without a GPU that its first run used. Only a ProgramRunner can tell.
  kWrongDispatch,  // The reference found the driver at fault. The same.
  kUnjudged,       // The reference could judge none of its dispatches. The same.
};

std::string_view to_string(RunSymptom symptom);

struct RunVerdict {
  RunSymptom symptom = RunSymptom::kNone;
  int code = 0;                    // The signal or the exit code.
  std::string detail;              // A clause: "it ended on signal 11 (Segmentation fault)".
  std::size_t bytes_agreeing = 0;  // How far wrong output was right.

  bool passes() const { return symptom == RunSymptom::kNone; }
  // A GPU's kernel driver ends a hang with a reset.
  bool may_have_reset_gpu() const { return symptom == RunSymptom::kDeviceLost || symptom == RunSymptom::kHang; }
  bool is_like(const RunVerdict& other) const { return symptom == other.symptom && code == other.code; }
};

// The gravest symptom of a run that was not cut short.
RunVerdict judge(const ProgramRun& run, const std::optional<ExpectedOutput>& expected);

}  // namespace vkvet
