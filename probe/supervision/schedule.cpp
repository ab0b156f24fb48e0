#include "probe/supervision/schedule.hpp"

#include <algorithm>
#include <limits>

#include "quirks/model/timing.hpp"

namespace vkvet {
namespace {

// On a GPU a further tuning costs a millisecond. A software device takes a thousand times as long to compile it.
constexpr SearchWidth kRaceOnGpu{.tunings = 2, .trials = 1};
constexpr SearchWidth kContenderOnGpu{.tunings = 10, .trials = 6};
constexpr SearchWidth kRaceOnSoftware{.tunings = 1, .trials = 1};
constexpr SearchWidth kContenderOnSoftware{.tunings = 4, .trials = 4};

// In the order of Suite.
constexpr std::array<SuiteBudget, 3> kGpuBudgets{{
    {.total_s = 3, .result_s = 3, .timing_s = 0.002, .least_rounds_s = 0.3, .round_cost_s = 0.1},
    {.total_s = 34,
     .result_s = 10,
     .timing_s = 0.002,
     .least_rounds_s = 1.5,
     .round_cost_s = 0.5,
     .calibration = {.ends_by_s = 58,
                     .least_s = 45,
                     .result_s = 2,
                     .timing_s = 0.001,
                     .search_s = 0.05,
                     .race = kRaceOnGpu,
                     .contender = kContenderOnGpu}},
    {.total_s = 600,
     .result_s = 60,
     .timing_s = 0.03,
     .least_rounds_s = 60,
     .round_cost_s = 10,
     .uses = 3,
     .calibration = {.ends_by_s = 500,
                     .least_s = 200,
                     .result_s = 10,
                     .timing_s = 0.005,
                     .search_s = 0.5,
                     .race = kRaceOnGpu,
                     .contender = kContenderOnGpu}},
}};
constexpr std::array<SuiteBudget, 3> kSoftwareBudgets{{
    {.total_s = 22, .result_s = 3, .timing_s = 0.01, .least_rounds_s = 2, .round_cost_s = 1},
    {.total_s = 150,
     .result_s = 2,
     .timing_s = 0.01,
     .least_rounds_s = 15,
     .round_cost_s = 2,
     .calibration = {.ends_by_s = 200,
                     .least_s = 60,
                     .result_s = 1,
                     .timing_s = 0.045,
                     .search_s = 1.5,
                     .race = kRaceOnSoftware,
                     .contender = kContenderOnSoftware}},
    {.total_s = 1200,
     .result_s = 10,
     .timing_s = 0.03,
     .least_rounds_s = 120,
     .round_cost_s = 10,
     .uses = 3,
     .calibration = {.ends_by_s = 1000,
                     .least_s = 200,
                     .result_s = 5,
                     .timing_s = 0.03,
                     .search_s = 3,
                     .race = kRaceOnSoftware,
                     .contender = kContenderOnSoftware}},
}};

// Whoever names cases can afford more samples of the few.
constexpr double kTimingOfNamedCasesS = 0.02;
constexpr double kLeastTuningS = 0.5;
constexpr double kWorthTuning = 1.5;  // Times the case's best.
constexpr std::uint32_t kMostRounds = 5;
constexpr double kShareOfLargeCases = 0.4;  // Of the rounds' time.

struct TimedCase {
  std::vector<std::size_t> results;
  double best_us = std::numeric_limits<double>::infinity();
  double cost_s = 0;
  bool is_contest = false;  // It is large, and has variants that differ in their features.
};

// What running it again should take: drivers keep compiled shaders on disk.
double cost_s(const JournalEntry& entry, const Result& result) {
  constexpr double kSavedShareOfCompiling = 0.8;
  const double saved_s = kSavedShareOfCompiling * result.compile_ms.value_or(0) / 1000;
  return std::max(0.0, entry.seconds.at(result.id()) - saved_s);
}

std::vector<TimedCase> timed_cases(const JournalEntry& entry, auto is_wanted) {
  const std::vector<Result>& results = entry.run.results;
  std::map<std::string, TimedCase> by_id;
  for (std::size_t index = 0; index < results.size(); ++index) {
    const Result& result = results[index];
    if (const auto time = result.median_us(); time && is_wanted(result)) {
      TimedCase& timed = by_id[result.case_id];
      timed.results.push_back(index);
      timed.best_us = std::min(timed.best_us, *time);
      timed.cost_s += cost_s(entry, result);
      timed.is_contest |= result.shape && result.size.bytes >= kLeastTellingBytes &&
                          result.features != results[timed.results.front()].features;
    }
  }
  std::vector<TimedCase> cases(by_id.size());
  std::ranges::transform(by_id, cases.begin(), [](const auto& item) { return item.second; });
  return cases;
}

}  // namespace

SuiteBudget budget_for(const ProbeRequest& request, bool software_device) {
  const auto suite = static_cast<std::size_t>(request.suite_kind());
  SuiteBudget budget = (software_device ? kSoftwareBudgets : kGpuBudgets).at(suite);
  budget.result_s = request.budget_s.value_or(budget.result_s);
  if (!request.cases.empty()) {
    budget.timing_s = std::max(budget.timing_s, kTimingOfNamedCasesS);
  }
  return budget;
}

double calibration_seconds(const SuiteBudget& budget, double spent_s, CalibrationGrid::Priority priority) {
  const double left_s = budget.calibration.ends_by_s - spent_s;
  return priority <= CalibrationGrid::Priority::kCommon ? std::max(left_s, budget.calibration.least_s) : left_s;
}

TuningPlan plan_tuning(const JournalEntry& entry, double seconds) {
  std::vector<TimedCase> cases =
      timed_cases(entry, [&](const Result& result) { return cost_s(entry, result) <= seconds / 4; });
  std::ranges::stable_sort(cases, std::greater(), &TimedCase::best_us);
  TuningPlan plan;
  double costs_s = 0;
  for (const TimedCase& timed : cases) {
    for (const std::size_t index : timed.results) {
      const Result& result = entry.run.results[index];
      const bool might_win = *result.median_us() <= kWorthTuning * timed.best_us;
      const bool can_be_tuned = !result.tuning.empty() && result.rounds_us.size() <= 1;
      const auto count = static_cast<double>(plan.results.size() + 1);
      if (might_win && can_be_tuned && costs_s + cost_s(entry, result) + kLeastTuningS * count <= seconds) {
        plan.results.push_back(index);
        costs_s += cost_s(entry, result);
        plan.seconds_each = (seconds - costs_s) / count;
      }
    }
  }
  std::ranges::sort(plan.results);
  return plan;
}

RoundsPlan plan_rounds(const JournalEntry& entry, const std::set<std::string>& cases, const SuiteBudget& budget,
                       double seconds, std::optional<std::uint32_t> asked) {
  std::vector<TimedCase> candidates = timed_cases(entry, [&](const Result& result) {
    return cases.contains(result.case_id) && (asked || cost_s(entry, result) <= budget.round_cost_s);
  });
  std::ranges::stable_sort(candidates, {}, &TimedCase::cost_s);
  const double round_s = seconds / (kLeastRounds - 1);
  RoundsPlan plan;
  double taken_s = 0;
  for (const bool only_contests : {true, false}) {
    const double room_s = only_contests ? kShareOfLargeCases * round_s : round_s;
    for (TimedCase& timed : candidates) {
      if ((timed.is_contest || !only_contests) && (asked || taken_s + timed.cost_s <= room_s)) {
        plan.results.insert(plan.results.end(), timed.results.begin(), timed.results.end());
        taken_s += timed.cost_s;
        timed = {};
      }
    }
  }
  const bool has_room_for_more =
      std::ranges::all_of(candidates, [](const TimedCase& left) { return left.results.empty(); }) &&
      taken_s * (kMostRounds - 1) <= seconds / 2;
  plan.rounds = asked.value_or(has_room_for_more ? kMostRounds : kLeastRounds);
  std::ranges::sort(plan.results);
  return plan;
}

}  // namespace vkvet
