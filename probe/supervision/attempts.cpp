#include "probe/supervision/attempts.hpp"

#include <algorithm>
#include "quirks/model/shader_cases.hpp"

namespace vkvet {
namespace {

// A reset is what later probes must know of, to keep from it.
bool is_worse(const Result& attempt, const Result& so_far) {
  return is_failure(attempt.outcome) &&
         (!is_failure(so_far.outcome) || (resets_gpu(attempt.outcome) && !resets_gpu(so_far.outcome)));
}

}  // namespace

void begin_rounds(Result& result) {
  if (!result.samples_us.empty()) {
    result.rounds_us = {median(result.samples_us)};
  }
}

void add_attempt(Result& result, const Result& attempt) {
  if (fails_unblamed(attempt) && (!is_failure(result.outcome) || attempt.skip == SkipReason::kShaderFault)) {
    result = attempt;
    return;
  }
  if (!is_verdict(attempt.outcome) && attempt.outcome != Outcome::kCompiled) {
    return;
  }
  const std::uint32_t attempts = result.attempts + 1;
  const std::uint32_t failures = result.failures + attempt.failures;
  if (is_worse(attempt, result)) {
    result = attempt;
  } else if (result.outcome == Outcome::kPass && !attempt.samples_us.empty()) {
    result.rounds_us.push_back(median(attempt.samples_us));
    // Each round leaves its best sample, which is the one that comparisons use.
    result.samples_us.push_back(std::ranges::min(attempt.samples_us));
  }
  result.attempts = attempts;
  result.failures = failures;
}

}  // namespace vkvet
