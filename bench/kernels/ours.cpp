#include "bench/kernels/ours.hpp"

#include <nlohmann/json.hpp>

#include "base/core/error.hpp"
#include "base/text/text.hpp"
#include "compute/kernels/catalog.hpp"
#include "compute/kernels/common/case.hpp"
#include "compute/kernels/common/tunings.hpp"
#include "probe/supervision/care.hpp"

namespace vkvet {
namespace {

// At each precision, this many variants are searched, if their defaults take at most this many times the least time.
constexpr std::size_t kMostSearched = 3;
constexpr double kWorthSearching = 1.5;

struct TimingPlan {
  double rough_s;
  double final_s;
  int rounds;
};

constexpr TimingPlan kOnGpu{.rough_s = 0.002, .final_s = 0.06, .rounds = 1};
// A software device shares its cores, and its speed may halve for seconds. ggml's figure is a mean over many.
constexpr TimingPlan kOnSoftware{.rough_s = 0.02, .final_s = 0.05, .rounds = 6};

const TimingPlan& timing_on(const LocalDevice& device) { return device.is_software() ? kOnSoftware : kOnGpu; }

double time_of(const Result& result) { return result.median_us().value_or(std::numeric_limits<double>::infinity()); }

// Those that passed at this precision, the fastest first.
std::vector<Result> ranked(std::vector<Result> results, bool allow_reduced_precision) {
  std::erase_if(results, [&](const Result& result) {
    return !result.median_us() || (result.reduced_precision && !allow_reduced_precision);
  });
  std::ranges::sort(results, {}, time_of);
  return results;
}

std::vector<Result> worth_searching(const std::vector<Result>& defaults) {
  std::vector<Result> finalists;
  for (const bool allow_reduced_precision : {false, true}) {
    const std::vector<Result> rivals = ranked(defaults, allow_reduced_precision);
    for (const Result& rival : std::span(rivals).first(std::min(rivals.size(), kMostSearched))) {
      const bool is_close = time_of(rival) < kWorthSearching * time_of(rivals.front());
      if (is_close && !rival.tuning.empty() && std::ranges::count(finalists, rival.variant, &Result::variant) == 0) {
        finalists.push_back(rival);
      }
    }
  }
  return finalists;
}

TimedChoice fastest_of(const std::vector<Result>& results, bool allow_reduced_precision) {
  const std::vector<Result> rivals = ranked(results, allow_reduced_precision);
  return rivals.empty() ? TimedChoice() : TimedChoice{rivals[0].variant, rivals[0].tuning, rivals[0].median_us()};
}

std::vector<Result> runnable_variants(const std::string& case_id, const Capabilities& capabilities) {
  std::vector<Result> variants = planned_results(case_id, capabilities);
  std::erase_if(variants, [](const Result& variant) { return variant.outcome == Outcome::kUnsupported; });
  return variants;
}

}  // namespace

Result planned_variant(const std::string& case_id, std::string_view variant, const Capabilities& capabilities) {
  const Case parsed(case_id);
  return parsed.planned_result(parsed.variant(variant, capabilities, false));
}

Result Ours::run(const Result& planned, Job job) {
  job.case_id = planned.case_id;
  job.variant = planned.variant;
  job.seed = seed_;
  if (const auto risk = risk_within_run(planned, so_far_)) {
    return {.case_id = planned.case_id, .variant = planned.variant, .detail = *risk};
  }
  const Result& result = so_far_.emplace_back(worker_.run(job, planned));
  if (is_failure(result.outcome)) {
    failures_.insert(formatted("{}: {}: {}", result.id(), to_string(result.outcome), result.detail));
  }
  return result;
}

void Ours::prepare(std::span<const std::string> cases) {
  constexpr std::size_t kCasesAtOnce = 12;  // More could outlast the deadline for compiling.
  for (const auto [first, count] : runs_of(cases.size(), kCasesAtOnce)) {
    std::vector<Result> planned;
    for (const std::string& case_id : cases.subspan(first, count)) {
      std::ranges::move(runnable_variants(case_id, device_.capabilities), std::back_inserter(planned));
    }
    worker_.compile_ahead({}, planned);
  }
}

ByPrecision<TimedChoice> Ours::search(const std::string& case_id) {
  const double timing_s = timing_on(device_).rough_s;
  std::vector<Result> results;
  for (const Result& planned : runnable_variants(case_id, device_.capabilities)) {
    results.push_back(run(planned, {.timing_s = timing_s}));
  }
  const std::vector<Result> finalists = worth_searching(results);
  const Job searching{.timing_s = timing_s, .tuning_s = tuning_s_};
  worker_.compile_ahead(searching, finalists);
  for (const Result& finalist : finalists) {
    results.push_back(run(planned_variant(case_id, finalist.variant, device_.capabilities), searching));
  }
  return {.full = fastest_of(results, false), .any = fastest_of(results, true)};
}

void Ours::time(const std::string& case_id, std::span<TimedChoice* const> choices) {
  const TimingPlan& plan = timing_on(device_);
  std::map<std::pair<std::string, Tuning>, std::vector<double>> rounds_us;
  for (const TimedChoice* choice : choices) {
    if (!choice->variant.empty()) {
      rounds_us[{choice->variant, choice->tuning}];
    }
  }
  for (int round = 0; round < plan.rounds; ++round) {
    for (auto& [choice, times] : rounds_us) {
      const auto& [variant, tuning] = choice;
      const Result result = run(planned_variant(case_id, variant, device_.capabilities),
                                {.timing_s = plan.final_s, .tuning = tuning, .host_clock = true});
      if (result.outcome == Outcome::kPass && !tuning.empty() && result.tuning != tuning) {
        failures_.insert(formatted("{}: it has no tuning {}", result.id(), dump_json(tuning)));
      }
      if (const auto time = result.median_us()) {
        times.push_back(*time);
      }
    }
  }
  for (TimedChoice* choice : choices) {
    const std::vector<double>& times = rounds_us[{choice->variant, choice->tuning}];
    choice->us = times.empty() ? std::nullopt : std::optional(median(times));
  }
}

std::string Ours::every_tuning(const std::string& id) {
  const ResultId wanted = ResultId::parse(id);
  const Case parsed(wanted.case_id);
  std::string lines;
  for (const Variant& variant : parsed.variants(device_.capabilities, false)) {
    if (!variant.unsupported.empty() || !matches_glob(wanted.variant.value_or("*"), variant.name)) {
      continue;
    }
    const Result planned = parsed.planned_result(variant);
    run(planned, {.timing_s = 0.001, .tuning_s = tuning_s_});  // The search compiles in parallel.
    std::multimap<double, std::string> by_time;
    for (std::size_t rank = 0; rank < variant.tunings.size(); ++rank) {
      std::vector<Tuning> tunings = with_other_splits(variant, variant.tunings[rank]);
      tunings.push_back(variant.tunings[rank]);
      for (const Tuning& tuning : tunings) {
        const Result result = run(planned, {.timing_s = timing_on(device_).rough_s, .tuning = tuning});
        by_time.emplace(time_of(result), formatted("  {:10.2f} us  #{:<2} {} {}\n", time_of(result), rank,
                                                   dump_json(tuning), result.detail));
      }
    }
    lines += planned.id() + '\n';
    for (const auto& [time, line] : by_time) {
      lines += line;
    }
  }
  return lines;
}

double Ours::verdict_seconds(const std::vector<Result>& results) {
  worker_.close();
  const auto start = Clock::now();
  worker_.compile_ahead({}, results);
  for (const Result& planned : results) {
    if (run(planned, {.timing_s = 0}).outcome != Outcome::kPass) {
      throw std::runtime_error(planned.id() + " did not pass");
    }
  }
  worker_.close();
  return seconds_since(start);
}

}  // namespace vkvet
