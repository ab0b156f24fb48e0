#include "workflows/doctor/engine_tests/case_runner.hpp"

#include <algorithm>

#include "base/text/text.hpp"

namespace vkvet {
namespace {

constexpr std::size_t kMostResets = 5;  // Without --risky.
constexpr std::size_t kMostSwitchesNamed = 2;

std::string with_clause(const Assignments& switches) {
  if (switches.empty()) {
    return "";
  }
  return switches.size() > kMostSwitchesNamed ? formatted(", with {} switches", switches.size())
                                              : ", with " + join(switches, " ");
}

}  // namespace

std::vector<Result> CaseRunner::run_some(std::vector<std::string>& pending, const Assignments& switches) {
  if (const Seconds wait = losses_.wait_needed(); wait > Seconds(0)) {
    progress_.doing("waiting, since the device was lost twice within a minute");
    interruptible_sleep(wait);
  }
  const std::string operation = tests_.planned(pending.front()).family;
  std::vector<Result> results = tests_.run_some(pending, switches, [&](std::size_t done) {
    const std::size_t left = pending.size() - std::min(done, pending.size());
    progress_.doing(formatted("{}, {} to go{}", operation, left, with_clause(switches)));
  });
  for (const Result& result : results) {
    std::erase(pending, result.case_id);
    if (resets_gpu(result.outcome)) {
      ++resets_;
      losses_.note_loss();
    }
  }
  return results;
}

CaseRunner::Outcomes CaseRunner::run_all(std::vector<std::string> names, const Assignments& switches) {
  Outcomes outcomes;
  while (!names.empty() && may_go_on()) {
    for (const Result& result : run_some(names, switches)) {
      outcomes[result.case_id] = result.outcome;
    }
  }
  return outcomes;
}

bool CaseRunner::may_go_on() const { return risky_ || resets_ < kMostResets; }

}  // namespace vkvet
