#include "probe/planning/slowness.hpp"

#include <algorithm>

#include "quirks/model/timing.hpp"

namespace vkvet {
namespace {

// The timed results of one large case, the fastest first.
using TimedCase = std::vector<const Result*>;

std::vector<TimedCase> large_cases(std::span<const Result> results) {
  std::map<std::string_view, TimedCase> by_id;
  for (const Result& result : results) {
    if (result.size.bytes >= kLeastTellingBytes && result.decides.empty() && result.median_us()) {
      by_id[result.case_id].push_back(&result);
    }
  }
  std::vector<TimedCase> cases;
  for (auto& [id, timed] : by_id) {
    std::ranges::stable_sort(timed, {}, &Result::median_us);
    cases.push_back(std::move(timed));
  }
  return cases;
}

bool uses(const Result& result, const std::string& feature) { return std::ranges::count(result.features, feature) > 0; }

// The best time with the feature, over the best without it at full precision. Empty if either is missing.
std::optional<double> time_ratio(const TimedCase& timed, const std::string& feature) {
  const auto with = std::ranges::find_if(timed, [&](const Result* result) { return uses(*result, feature); });
  const auto without = std::ranges::find_if(
      timed, [&](const Result* result) { return !uses(*result, feature) && !result->reduced_precision; });
  if (with == timed.end() || without == timed.end()) {
    return std::nullopt;
  }
  return *(*with)->median_us() / *(*without)->median_us();
}

}  // namespace

std::set<std::string> losing_features(std::span<const Result> results) {
  std::set<std::string> losing;
  std::set<std::string> keeping_up;
  for (const TimedCase& timed : large_cases(results)) {
    for (const Result* result : timed) {
      for (const std::string& feature : result->features) {
        if (const auto ratio = time_ratio(timed, feature)) {
          (*ratio > kLeastRatio ? losing : keeping_up).insert(feature);
        }
      }
    }
  }
  std::erase_if(losing, [&](const std::string& feature) { return keeping_up.contains(feature); });
  return losing;
}

std::vector<std::size_t> results_to_defend(const std::string& feature, std::span<const Result> results,
                                           const std::set<std::string>& cases) {
  std::vector<TimedCase> largest_first = large_cases(results);
  std::ranges::stable_sort(largest_first, std::greater(), [](const TimedCase& timed) { return timed.front()->size; });
  std::set<std::string_view> families;
  std::vector<std::size_t> indices;
  for (const TimedCase& timed : largest_first) {
    const Result& any = *timed.front();
    if (!cases.contains(any.case_id) || !time_ratio(timed, feature) || families.contains(any.family)) {
      continue;
    }
    families.insert(any.family);
    for (const Result* result : timed) {
      if (uses(*result, feature)) {
        indices.push_back(static_cast<std::size_t>(result - results.data()));
      }
    }
  }
  return indices;
}

}  // namespace vkvet
