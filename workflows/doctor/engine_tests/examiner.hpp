#pragma once

// Examines one device with an engine's own tests, and looks for the switches that cure what fails.

#include "engines/engine.hpp"
#include "probe/discovery/machine.hpp"
#include "quirks/policy/policy.hpp"
#include "workflows/doctor/engine_tests/examination.hpp"

namespace vkvet {

struct ExaminationRequest {
  const Engine* engine = nullptr;
  std::filesystem::path program;  // From Engine::find_tests().
  std::filesystem::path home;     // The data folder.
  std::string tool_version;
  std::vector<std::string> operations;
  std::string params;
  std::size_t cases_per_operation = 100;
  Seconds case_timeout{120};
  bool risky = false;  // Run what is expected to reset the GPU, and search for a cure of what did.
};

// What is known of the driver build beforehand.
struct CaseHistory {
  Policy policy;
  EarlierFailures failures;
};

// Adds to the examination as it goes, so that its findings are there whatever it throws: Interrupted, or
// std::runtime_error if the engine cannot run. The caller holds the GPU's lock.
void examine(const LocalDevice& device, const ExaminationRequest& request, const CaseHistory& history,
             Examination& examination);

}  // namespace vkvet
