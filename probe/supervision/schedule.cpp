#include "probe/supervision/schedule.hpp"

#include <algorithm>
#include <limits>

#include "quirks/compare/comparison.hpp"

namespace vkvet {
namespace {

// In the order of Suite.
constexpr std::array<SuitePace, 3> kGpuPaces{{
    {.total_s = 3, .budget_s = 3, .timing_s = 0.002, .tune_s = 0, .round_cost_s = 0.1},
    {.total_s = 34, .budget_s = 10, .timing_s = 0.005, .tune_s = 4, .round_cost_s = 0.5},
    {.total_s = 600, .budget_s = 60, .timing_s = 0.03, .tune_s = 60, .round_cost_s = 10, .uses = 3},
}};
constexpr std::array<SuitePace, 3> kSoftwarePaces{{
    {.total_s = 22, .budget_s = 3, .timing_s = 0.01, .tune_s = 0, .round_cost_s = 1},
    {.total_s = 150, .budget_s = 2, .timing_s = 0.01, .tune_s = 8, .round_cost_s = 2},
    {.total_s = 1200, .budget_s = 10, .timing_s = 0.03, .tune_s = 60, .round_cost_s = 10, .uses = 3},
}};

constexpr double kLeastTuningS = 0.5;
constexpr double kWorthTuning = 1.5;  // Times the case's best.
constexpr std::uint32_t kMostRounds = 5;

struct TimedCase {
  std::vector<std::size_t> results;
  double best_us = std::numeric_limits<double>::infinity();
  double cost_s = 0;
};

// What running it again should take: drivers keep compiled shaders on disk.
double cost_s(const JournalEntry& entry, const Result& result) {
  return std::max(0.0, entry.seconds.at(result.id()) - 0.8 * result.compile_ms.value_or(0) / 1000);
}

std::vector<TimedCase> timed_cases(const JournalEntry& entry, double most_cost_s) {
  std::map<std::string, TimedCase> by_id;
  for (std::size_t index = 0; index < entry.run.results.size(); ++index) {
    const Result& result = entry.run.results[index];
    if (const auto time = result.median_us(); time && cost_s(entry, result) <= most_cost_s) {
      TimedCase& timed = by_id[result.case_id];
      timed.results.push_back(index);
      timed.best_us = std::min(timed.best_us, *time);
      timed.cost_s += cost_s(entry, result);
    }
  }
  std::vector<TimedCase> cases(by_id.size());
  std::ranges::transform(by_id, cases.begin(), [](const auto& item) { return item.second; });
  return cases;
}

}  // namespace

SuitePace pace_for(const ProbeRequest& request, bool software_device) {
  SuitePace pace = (software_device ? kSoftwarePaces : kGpuPaces).at(static_cast<std::size_t>(request.suite_kind()));
  pace.budget_s = request.budget_s.value_or(pace.budget_s);
  // Whoever picks cases wants an answer soon, and can afford more samples of the few.
  pace.tune_s = request.tune_s.value_or(request.cases.empty() ? pace.tune_s : 0);
  pace.timing_s = request.cases.empty() ? pace.timing_s : std::max(pace.timing_s, 0.02);
  return pace;
}

double tuning_seconds(const SuitePace& pace, double spent_s) {
  return std::clamp(pace.total_s + pace.tune_s - spent_s, pace.tune_s / 4, pace.tune_s);
}

TuningPlan plan_tuning(const JournalEntry& entry, const SuitePace& pace, double seconds) {
  std::vector<TimedCase> cases = timed_cases(entry, pace.tune_s / 4);
  std::ranges::stable_sort(cases, std::greater(), &TimedCase::best_us);
  TuningPlan plan;
  double costs = 0;
  for (const TimedCase& timed : cases) {
    for (const std::size_t index : timed.results) {
      const Result& result = entry.run.results[index];
      const double needed =
          costs + cost_s(entry, result) + kLeastTuningS * static_cast<double>(plan.results.size() + 1);
      if (!result.tuning.empty() && result.rounds_us.size() <= 1 &&
          *result.median_us() <= kWorthTuning * timed.best_us && needed <= seconds) {
        plan.results.push_back(index);
        costs += cost_s(entry, result);
        plan.seconds_each = (seconds - costs) / static_cast<double>(plan.results.size());
      }
    }
  }
  std::ranges::sort(plan.results);
  return plan;
}

RoundsPlan plan_rounds(const JournalEntry& entry, const SuitePace& pace, double seconds,
                       std::optional<std::uint32_t> asked) {
  std::vector<TimedCase> cases = timed_cases(entry, asked ? std::numeric_limits<double>::max() : pace.round_cost_s);
  std::ranges::stable_sort(cases, {}, &TimedCase::cost_s);
  RoundsPlan plan;
  double round_s = 0;
  for (const TimedCase& timed : cases) {
    round_s += timed.cost_s;
    if (asked || round_s * (kLeastRounds - 1) <= seconds) {
      plan.results.insert(plan.results.end(), timed.results.begin(), timed.results.end());
    }
  }
  plan.rounds = asked.value_or(round_s * (kMostRounds - 1) <= seconds / 2 ? kMostRounds : kLeastRounds);
  std::ranges::sort(plan.results);
  return plan;
}

}  // namespace vkvet
