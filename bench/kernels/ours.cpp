#include "bench/kernels/ours.hpp"

#include <nlohmann/json.hpp>

#include "base/text/text.hpp"
#include "compute/kernels/catalog.hpp"
#include "compute/kernels/common/case.hpp"
#include "probe/supervision/care.hpp"

namespace vkvet {
namespace {

constexpr double kFinalTimingSeconds = 0.15;
// A search does not make up for more than this.
constexpr double kWorthTuning = 1.5;
constexpr std::size_t kMostTuned = 3;

double time_of(const Result& result) { return result.median_us().value_or(std::numeric_limits<double>::infinity()); }

}  // namespace

Result Ours::run(const Result& planned, Job job) {
  job.case_id = planned.case_id;
  job.variant = planned.variant;
  job.seed = seed_;
  if (const auto risk = risk_within_run(planned, so_far_)) {
    return {.case_id = planned.case_id, .variant = planned.variant, .detail = *risk};
  }
  return so_far_.emplace_back(worker_.run(job, planned));
}

Result Ours::checked(const Result& planned, const Job& job) {
  Result result = run(planned, job);
  if (is_failure(result.outcome)) {
    failures_.insert(formatted("{}: {}: {}", result.id(), to_string(result.outcome), result.detail));
  }
  return result;
}

std::vector<Result> Ours::timed(std::vector<Result> chosen, int rounds) {
  std::vector<double> totals(chosen.size());
  for (int round = 1; round <= rounds; ++round) {
    for (std::size_t i = 0; i < chosen.size(); ++i) {
      if (Result& result = chosen[i]; result.outcome == Outcome::kPass) {
        result = checked(result, {.timing_s = kFinalTimingSeconds, .tuning = result.tuning, .host_clock = true});
        totals[i] += time_of(result);
        result.samples_us.assign(result.samples_us.empty() ? 0 : 1, totals[i] / round);
      }
    }
  }
  return chosen;
}

std::optional<Result> Ours::fastest(const std::string& case_id, std::string_view without) {
  std::vector<Result> results = planned_results(case_id, device_.capabilities);
  std::erase_if(results, [&](const Result& planned) { return std::ranges::count(planned.features, without) > 0; });
  worker_.compile_ahead(results);
  for (Result& result : results) {
    result = checked(result, {.timing_s = 0.005});
  }
  std::ranges::sort(results, {}, time_of);
  results.resize(std::min(results.size(), kMostTuned));
  for (const Result& untuned : std::vector(results)) {
    if (time_of(untuned) < kWorthTuning * time_of(results.front()) && !untuned.tuning.empty()) {
      results.push_back(checked(untuned, {.tuning_s = tuning_s_}));
    }
  }
  // A software device shares its cores, and its speed may halve for seconds. ggml's figure is a mean over many.
  const bool noisy = device_.is_software();
  const Result winner = std::ranges::min(timed(results, noisy ? 4 : 0), {}, time_of);
  const Result best = timed({winner}, noisy ? 40 : 1).front();
  return best.outcome == Outcome::kPass ? std::optional(best) : std::nullopt;
}

std::string Ours::every_tuning(const std::string& id) {
  const auto parts = split(id, '@');
  const Case parsed(parts.at(0));
  std::string lines;
  for (const Variant& variant : parsed.variants(device_.capabilities, false)) {
    if (!variant.unsupported.empty() || (parts.size() > 1 && !matches_glob(parts[1], variant.name))) {
      continue;
    }
    const Result planned = parsed.planned_result(variant);
    run(planned, {.timing_s = 0.001, .tuning_s = tuning_s_});  // The search compiles in parallel.
    std::multimap<double, std::string> by_time;
    for (std::size_t i = 0; i < variant.tunings.size(); ++i) {
      const Result result = run(planned, {.timing_s = 0.005, .tuning = variant.tunings[i]});
      by_time.emplace(time_of(result), formatted("  {:10.2f} us  #{:<2} {} {}\n", time_of(result), i,
                                                 dump_json(variant.tunings[i]), result.detail));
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
  worker_.compile_ahead(results);
  for (const Result& planned : results) {
    if (run(planned, {.timing_s = 0}).outcome != Outcome::kPass) {
      throw std::runtime_error(planned.id() + " did not pass");
    }
  }
  worker_.close();
  return Seconds(Clock::now() - start).count();
}

}  // namespace vkvet
