#include "bench/kernels/ours.hpp"

#include <nlohmann/json.hpp>

#include "compute/kernels/case.hpp"
#include "compute/kernels/catalog.hpp"
#include "probe/care.hpp"
#include "quirks/text.hpp"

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

std::optional<Result> Ours::fastest(const std::string& case_id, std::string_view without) {
  const auto checked = [&](const Result& planned, const Job& job) {
    Result result = run(planned, job);
    if (is_failure(result.outcome)) {
      failures_.insert(formatted("{}: {}: {}", result.id(), to_string(result.outcome), result.detail));
    }
    return result;
  };
  std::vector<Result> results = planned_results(case_id, device_.capabilities);
  std::erase_if(results, [&](const Result& planned) { return std::ranges::count(planned.features, without) > 0; });
  worker_.compile_ahead(results);
  for (Result& result : results) {
    result = checked(result, {.timing_s = 0.005});
  }
  std::ranges::sort(results, {}, time_of);
  const double untuned = time_of(results.front());
  for (Result& result : std::span(results).first(std::min(results.size(), kMostTuned))) {
    if (time_of(result) < kWorthTuning * untuned && !result.tuning.empty()) {
      result = checked(result, {.tuning_s = tuning_s_});
    }
  }
  const Result best = std::ranges::min(results, {}, time_of);
  if (best.outcome != Outcome::kPass) {
    return std::nullopt;
  }
  return checked(best, {.timing_s = kFinalTimingSeconds, .tuning = best.tuning, .host_clock = true});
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
