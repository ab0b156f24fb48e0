#pragma once

// Puts what the reference found into a result. Runs are uploaded, so a result quotes neither a buffer nor a shader.

#include "compute/cases/case_judge.hpp"
#include "quirks/model/result.hpp"

namespace vkvet {

struct CaseVerdict {
  reference::Finding finding = reference::Finding::kUndecided;
  std::string detail;              // For the result.
  std::string full_detail;         // For the user's terminal alone. Empty if there is no more to say.
  bool is_wrong_unblamed = false;  // See CaseJudgement.
};

CaseVerdict verdict_of(const CaseJudgement& judgement);

// The verdict on a dispatch that failed on the device, from a search for anything undefined in it.
CaseVerdict blame_for_failure(const CaseJudgement& search);

// `result` is the planned one, or the worker's. What the driver is not blamed for becomes skipped.
void apply_verdict(const CaseVerdict& verdict, Result& result);

}  // namespace vkvet
