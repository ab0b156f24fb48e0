#include "probe/planning/contenders.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "base/core/strings.hpp"

namespace vkvet {
namespace {

// Each of these is a time over that of the fastest.
constexpr double kClearlyLost = 2;
constexpr double kAsGood = 1.07;
constexpr double kMightWinIfTuned = 1.35;

constexpr std::size_t kMostInAContest = 2;

// A smaller case times little but its dispatches, and the padding of a tile.
constexpr std::uint64_t kLeastBytes = 128 << 10;
constexpr std::uint64_t kSimilarColumnsRatio = 4;

bool is_of_one_kernel(const Result& first, const Result& second) {
  return text_before(first.family, '/') == text_before(second.family, '/');
}

// The words of the name, less those that stand for a part of a feature: "f16acc", "sg32" or "16x8x16".
std::vector<std::string_view> method_of(const Result& result) {
  std::vector<std::string_view> words = split(result.variant, '_');
  std::erase_if(words, [](std::string_view word) {
    return word == "f16acc" || word.starts_with("sg") || word.find_first_of("0123456789") == 0;
  });
  return words;
}

// By case.
std::map<std::string_view, double> times_of(const Result& planned, std::span<const Result> results) {
  std::map<std::string_view, double> times;
  for (const Result& result : results) {
    if (result.variant == planned.variant && is_of_one_kernel(result, planned) && result.median_us()) {
      times[result.case_id] = *result.median_us();
    }
  }
  return times;
}

// On all the cases together that both were timed on, and so mostly on the large ones.
bool took_less_time(const Result& planned, const Result& rival, std::span<const Result> results) {
  const std::map<std::string_view, double> rivals_times = times_of(rival, results);
  double saved_us = 0;
  for (const auto& [case_id, time_us] : times_of(planned, results)) {
    saved_us += rivals_times.contains(case_id) ? rivals_times.at(case_id) - time_us : 0;
  }
  return saved_us > 0;
}

bool tells_about(const Result& result, const Result& planned) {
  const auto [fewer, more] = std::minmax(result.size.columns, planned.size.columns);
  return result.size.bytes >= kLeastBytes && more <= kSimilarColumnsRatio * fewer && is_of_one_kernel(result, planned);
}

bool lost_clearly_on_its_case(const Result& result, std::span<const Result> results) {
  return std::ranges::any_of(results, [&](const Result& rival) {
    const bool is_as_precise = result.reduced_precision || !rival.reduced_precision;
    const auto time = rival.case_id == result.case_id && is_as_precise ? rival.median_us() : std::nullopt;
    return time && kClearlyLost * *time < *result.median_us();
  });
}

// The finishers of one race that a caller of one precision may use, the fastest first.
struct Contest {
  std::size_t race = 0;
  std::vector<Race::Finisher> finishers;

  bool is_within(double ratio, std::string_view variant) const {
    const auto found = std::ranges::find(finishers, variant, &Race::Finisher::variant);
    return found != finishers.end() && found->microseconds <= ratio * finishers.front().microseconds;
  }
};

std::vector<Contest> contests_of(std::span<const Race> races) {
  std::vector<Contest> contests;
  for (std::size_t race = 0; race < races.size(); ++race) {
    Contest contest{race, races[race].finishers};
    std::ranges::stable_sort(contest.finishers, {}, &Race::Finisher::microseconds);
    contests.push_back(contest);
    std::erase_if(contest.finishers, [](const Race::Finisher& finisher) { return finisher.reduced_precision; });
    contests.push_back(contest);
  }
  std::erase_if(contests, [](const Contest& contest) { return contest.finishers.empty(); });
  return contests;
}

// Takes the variant that is as good as the best in the most contests, and then does the same for those that are left.
std::set<std::string> fewest_good_variants(std::span<const Race> races, std::vector<Contest> open) {
  std::vector<std::string_view> names;
  for (const Race& race : races) {
    for (const Race::Finisher& finisher : race.finishers) {
      if (std::ranges::count(names, finisher.variant) == 0) {
        names.emplace_back(finisher.variant);
      }
    }
  }
  std::set<std::string> chosen;
  while (!open.empty()) {
    const std::string_view best = std::ranges::max(names, {}, [&](std::string_view name) {
      return std::ranges::count_if(open, [&](const Contest& contest) { return contest.is_within(kAsGood, name); });
    });
    chosen.emplace(best);
    std::erase_if(open, [&](const Contest& contest) { return contest.is_within(kAsGood, best); });
  }
  return chosen;
}

}  // namespace

std::vector<Result> without_slower_twins(std::span<const Result> variants, std::span<const Result> results) {
  std::vector<Result> kept;
  for (const Result& variant : variants) {
    const auto twin = std::ranges::find_if(kept, [&](const Result& other) {
      return other.reduced_precision == variant.reduced_precision && method_of(other) == method_of(variant);
    });
    if (twin == kept.end()) {
      kept.push_back(variant);
    } else if (took_less_time(variant, *twin, results)) {
      *twin = variant;
    }
  }
  return kept;
}

bool has_clearly_lost(const Result& planned, std::span<const Result> results) {
  bool was_timed = false;
  for (const Result& result : results) {
    const bool is_alike = result.variant == planned.variant && result.reduced_precision == planned.reduced_precision;
    if (is_alike && tells_about(result, planned) && result.median_us()) {
      if (!lost_clearly_on_its_case(result, results)) {
        return false;
      }
      was_timed = true;
    }
  }
  return was_timed;
}

std::vector<std::vector<std::string>> choose_contenders(std::span<const Race> races) {
  const std::vector<Contest> contests = contests_of(races);
  const std::set<std::string> chosen = fewest_good_variants(races, contests);
  std::vector<std::vector<std::string>> contenders(races.size());
  for (const Contest& contest : contests) {
    std::vector<std::string>& of_race = contenders[contest.race];
    std::size_t taken = 0;
    for (const Race::Finisher& finisher : contest.finishers) {
      const std::string& name = finisher.variant;
      if (taken < kMostInAContest && chosen.contains(name) && contest.is_within(kMightWinIfTuned, name)) {
        ++taken;
        if (std::ranges::count(of_race, name) == 0) {
          of_race.push_back(name);
        }
      }
    }
  }
  return contenders;
}

}  // namespace vkvet
