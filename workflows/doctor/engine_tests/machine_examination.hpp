#pragma once

// Examines this machine's devices one after another, and stores what it finds.

#include "workflows/doctor/engine_tests/examiner.hpp"

namespace vkvet {

struct MachineExamination {
  std::vector<Examination> examinations;  // Stored, and in the policy. After a caught signal the last may be partial.
  bool complete = true;                   // False if a device or a driver that was asked for could not be examined.
};

// Says on standard error what it leaves out and why.
MachineExamination examine_machine(const DeviceChoice& choice, const ExaminationRequest& request);

}  // namespace vkvet
