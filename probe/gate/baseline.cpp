#include "probe/gate/baseline.hpp"

#include <algorithm>

#include "base/text/text.hpp"
#include "probe/gate/expectations.hpp"
#include "quirks/compare/comparison.hpp"
#include "quirks/model/driver.hpp"
#include "quirks/model/shader_cases.hpp"

namespace vkvet {
namespace {

struct Measurement {
  const Result* result = nullptr;
  const Run* run = nullptr;
};

// What the runs so far say of one result.
struct Expectation {
  Measurement expected;
  Measurement unfixed;
  const Run* accepted_in = nullptr;  // Set where that is another run than the one that measured it.
  const Run* slower_in = nullptr;

  void expect(Measurement measurement) {
    expected = measurement;
    accepted_in = nullptr;
    slower_in = nullptr;
  }
};

using Expectations = std::map<std::string, Expectation>;

bool takes_longer(const Result& expected, const Result& now) {
  const auto expected_us = expected.median_us();
  const auto now_us = now.median_us();
  return expected_us && now_us && *now_us > kLeastRatio * *expected_us;
}

// A time that can prove a slowdown gives way neither to one that cannot, nor to one that may be a slowdown itself.
bool keeps_its_time(const Result& expected, const Result& now) {
  const bool may_be_slower = expected.tuning == now.tuning && takes_longer(expected, now);
  return expected.rounds_us.size() >= kLeastRounds && (now.rounds_us.size() < kLeastRounds || may_be_slower);
}

// Also against an increase too small to report, so that many of those add up.
bool keeps_its_spills(const Result& expected, const Result& now) {
  const auto expected_spills = total_of(expected.statistics).spills;
  const bool same_code = expected.tuning == now.tuning || now.outcome == Outcome::kCompiled;
  return same_code && expected_spills && total_of(now.statistics).spills > expected_spills;
}

// For a run that nobody accepted.
void follow_improvement(Expectation& expectation, Measurement now, double noise) {
  const Result* expected = expectation.expected.result;
  if (expected == nullptr) {
    if (!fails(*now.result)) {
      expectation.expect(now);
    }
    return;
  }
  if (deqp_status(*now.result) != DeqpStatus::kPass) {
    return;
  }
  if (is_slowdown(*expected, *now.result, noise, expectation.slower_in != nullptr)) {
    expectation.slower_in = expectation.slower_in != nullptr ? expectation.slower_in : now.run;
  } else if (!is_flaky(*expected) && !keeps_its_time(*expected, *now.result) &&
             !keeps_its_spills(*expected, *now.result)) {
    expectation.expect(now);
  }
}

std::vector<Result> expected_results(const Expectations& expectations) {
  std::vector<Result> results;
  for (const auto& [id, expectation] : expectations) {
    if (expectation.expected.result != nullptr) {
      results.push_back(*expectation.expected.result);
    }
  }
  return results;
}

void add_run(Expectations& expectations, const Run& run, bool accepted) {
  const double noise = accepted ? 1 : std::max(timing_noise(expected_results(expectations)), timing_noise(run.results));
  for (const Result& result : run.results) {
    if (!result.engine.empty()) {
      continue;
    }
    Expectation& expectation = expectations[lasting_id(result)];
    const Measurement now{&result, &run};
    if (was_measured(result)) {
      expectation.unfixed = fails(result) ? now : Measurement();
      if (accepted) {
        expectation.expect(now);
      } else {
        follow_improvement(expectation, now, noise);
      }
    } else if (accepted && expectation.unfixed.result != nullptr) {
      // It was not run again, as what resets a GPU is not, and the gate had shown the earlier failure in its place.
      expectation.expect(expectation.unfixed);
      expectation.accepted_in = &run;
    }
  }
}

// `sources` point into one array, in the order of arrival.
std::string describe_sources(const std::set<const Run*>& sources) {
  const Run& newest = **sources.rbegin();
  const std::string others = sources.size() > 1 ? formatted(", and {} before it", sources.size() - 1) : "";
  return formatted("run {} on {}{}", newest.id, describe(newest.device), others);
}

Baseline replay(std::span<const Run> runs, RunKind kind, bool all_accepted) {
  Expectations expectations;
  for (const Run& run : runs) {
    if (RunKind::of(run) == kind) {
      add_run(expectations, run, all_accepted || run.notes.contains(kAcceptedNote));
    }
  }
  Baseline baseline{.results = expected_results(expectations)};
  std::set<const Run*> sources;
  for (const auto& [id, expectation] : expectations) {
    if (expectation.expected.run != nullptr) {
      sources.insert(expectation.expected.run);
    }
    if (expectation.unfixed.result != nullptr) {
      baseline.unfixed.push_back(*expectation.unfixed.result);
    }
    if (expectation.slower_in != nullptr) {
      baseline.slower.insert(id);
    }
    for (const Run* run :
         {expectation.expected.run, expectation.unfixed.run, expectation.accepted_in, expectation.slower_in}) {
      if (run != nullptr) {
        baseline.run_ids.insert(run->id);
      }
    }
  }
  if (!sources.empty()) {
    baseline.source = describe_sources(sources);
  }
  return baseline;
}

}  // namespace

Baseline pinned_baseline(std::span<const Run> runs, RunKind kind) { return replay(runs, kind, true); }

Baseline moving_baseline(std::span<const Run> runs, RunKind kind) { return replay(runs, kind, false); }

bool is_slowdown(const Result& expected, const Result& now, double noise, bool was_reported) {
  if (was_reported) {
    return takes_longer(expected, now);
  }
  return expected.tuning == now.tuning && compare_speed(expected, now, noise) == Speed::kSlower;
}

}  // namespace vkvet
