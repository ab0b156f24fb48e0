#include "probe/supervision/host_blame.hpp"

#include "base/text/text.hpp"

namespace vkvet {

bool shortage_can_explain(Outcome outcome, bool compiling, bool software_device) {
  if (software_device || compiling) {
    return is_failure(outcome);
  }
  return outcome == Outcome::kCrash || outcome == Outcome::kCompileError;
}

bool pause_can_spoil(const Result& result) {
  const bool wrong_by_clocks = result.outcome == Outcome::kWrong && !result.mismatch;
  return result.outcome == Outcome::kPass || wrong_by_clocks || result.skip == SkipReason::kTooSlow;
}

void blame_host(const HostCause& cause, Result& result) {
  const std::string seen = result.detail.empty() ? "" : formatted(" ({})", result.detail);
  result.detail = formatted("the host kept the worker from a verdict: {}{}", cause.description, seen);
  result.outcome = cause.is_memory ? Outcome::kOutOfMemory : Outcome::kSkipped;
  result.skip = cause.is_memory ? std::nullopt : std::optional(SkipReason::kHost);
  result.mismatch.reset();
  result.findings.clear();
}

}  // namespace vkvet
