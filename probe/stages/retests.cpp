#include <algorithm>

#include "base/core/error.hpp"
#include "base/text/text.hpp"
#include "probe/stages/stages.hpp"
#include "probe/supervision/attempts.hpp"
#include "quirks/model/shader_cases.hpp"

namespace vkvet {
namespace {

// Failures that come and go get this long in each probe, and this many tries however long those take.
constexpr Seconds kTimeForFlakes{20};
constexpr std::uint32_t kLeastTries = 10;
// Some show only in a fresh process, as when a shader is compiled.
constexpr std::uint32_t kTriesInOneProcess = 5;

const Result* find_result(const DeviceProbe& probe, const Retest& retest) {
  const auto found = std::ranges::find_if(probe.results(), [&](const Result& result) {
    return without_contents_hash(result.case_id) == without_contents_hash(retest.case_id) &&
           result.variant == retest.variant;
  });
  return found == probe.results().end() ? nullptr : &*found;
}

// Empty for a case or a variant that this vkvet, or this driver, does not have.
std::optional<Result> plan_retest(const DeviceProbe& probe, const Retest& retest) try {
  auto planned = probe.planned_result(std::string(without_contents_hash(retest.case_id)), retest.variant);
  return planned && planned->outcome != Outcome::kUnsupported ? planned : std::nullopt;
} catch (const InputError&) {
  return std::nullopt;
}

// It was run once, so it is not too slow to run again.
Job job_as_it_failed(const DeviceProbe& probe, const Retest& retest, const Result& planned) {
  Job job = probe.job_for(planned);
  job.budget_s.reset();
  job.tuning = retest.tuning;
  job.seed = retest.seed.value_or(job.seed);
  return job;
}

// Returns whether it had a verdict.
bool try_again(DeviceProbe& probe, const Retest& retest) {
  Result result = *find_result(probe, retest);
  if (result.outcome != Outcome::kPass || probe.as_skipped(result)) {
    return false;
  }
  Job job = job_as_it_failed(probe, retest, result);
  job.timing_s = 0;
  const Result attempt = probe.attempt(job);
  add_attempt(result, attempt);
  probe.settle(result, job);
  return is_verdict(attempt.outcome);
}

void retest_once(DeviceProbe& probe, const Retest& retest, const Result& planned) {
  const Result* known = find_result(probe, retest);
  const bool was_left_out =
      known == nullptr || known->skip == SkipReason::kTooSlow || known->skip == SkipReason::kOutranked;
  if (was_left_out) {
    probe.judge(planned, job_as_it_failed(probe, retest, planned));
    return;
  }
  const bool has_other_tuning = !retest.tuning.empty() && retest.tuning != known->tuning;
  const bool has_other_seed = retest.seed && retest.seed != probe.request().seed;
  if (has_other_tuning || has_other_seed) {
    try_again(probe, retest);
  }
}

void repeat_flakes(DeviceProbe& probe, std::vector<Retest> flakes) {
  const auto has_enough_tries = [&](const Retest& flake) {
    const Result* result = find_result(probe, flake);
    return result->outcome != Outcome::kPass || result->attempts >= flake.clean_tries_wanted;
  };
  std::erase_if(flakes, has_enough_tries);
  const auto end = after(kTimeForFlakes);
  for (std::uint32_t tries = 1; !flakes.empty() && (tries < kLeastTries || Clock::now() < end); ++tries) {
    probe.set_stage(formatted("retesting a flake, try {}:", tries + 1));
    if (tries % kTriesInOneProcess == 0) {
      probe.close_worker();
    }
    std::vector<Retest> left;
    for (const Retest& flake : flakes) {
      if (try_again(probe, flake) && !has_enough_tries(flake)) {
        left.push_back(flake);
      }
    }
    flakes = std::move(left);
  }
}

bool canary_failed(const DeviceProbe& probe) {
  return std::ranges::any_of(
      probe.results(), [](const Result& result) { return result.case_id == kCanary && is_failure(result.outcome); });
}

}  // namespace

void retest_failures(DeviceProbe& probe) {
  // A device that computes nothing would only fail them all again, and whoever names cases wants no others.
  const bool only_planned = canary_failed(probe) || !probe.request().cases.empty();
  probe.set_stage("retesting");
  std::vector<Retest> retested;
  for (const Retest& retest : probe.settings().retests) {
    if (only_planned && find_result(probe, retest) == nullptr) {
      continue;
    }
    if (const std::optional<Result> planned = plan_retest(probe, retest)) {
      retest_once(probe, retest, *planned);
      retested.push_back(retest);
    }
  }
  repeat_flakes(probe, std::move(retested));
}

}  // namespace vkvet
