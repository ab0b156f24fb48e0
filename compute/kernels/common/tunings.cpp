#include "compute/kernels/common/tunings.hpp"

#include <array>
#include <cmath>

namespace vkvet {
namespace {

// Kernels order such a list by little more than a guess, and trying all of it costs little.
constexpr std::size_t kShortList = 9;

constexpr std::uint32_t kMostSplitsOfASum = 1024;

// Trials keep to these, so that a value which one case has checked serves the next.
constexpr std::array<std::uint32_t, 14> kUsualSplits{1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 96, 128};

std::uint32_t nearest_usual_splits(double wanted) {
  return std::ranges::min(kUsualSplits, {}, [&](std::uint32_t splits) { return std::abs(std::log(splits / wanted)); });
}

}  // namespace

bool differ_only_in_splits(const Tuning& first, const Tuning& second) {
  return std::ranges::equal(first, second, [](const auto& one, const auto& other) {
    return one.first == other.first && (one.second == other.second || one.first == kSplits);
  });
}

Tuning tuning_or_first(const Variant& variant, const Tuning& wanted) {
  const std::uint32_t splits = size_or(wanted, kSplits, 1);
  const bool is_own =
      std::ranges::any_of(variant.tunings, [&](const Tuning& own) { return differ_only_in_splits(own, wanted); });
  const bool is_usable = is_own && splits >= 1 && splits <= kMostSplitsOfASum && variant.fits(wanted);
  return is_usable ? wanted : variant.tunings.front();
}

std::vector<Tuning> likeliest_tunings(const Variant& variant, std::size_t most) {
  const bool takes_all = most == 0 || (most > 1 && variant.tunings.size() <= kShortList);
  std::vector<Tuning> chosen;
  for (const Tuning& tuning : variant.tunings) {
    if (!takes_all && chosen.size() == most) {
      break;
    }
    if (std::ranges::none_of(chosen, [&](const Tuning& other) { return differ_only_in_splits(other, tuning); })) {
      chosen.push_back(tuning);
    }
  }
  return chosen;
}

std::vector<Tuning> with_other_splits(const Variant& variant, const Tuning& tuning) {
  // The most useful first. Any large shape wants no splits at all.
  constexpr double kToOne = 1.0 / kMostSplitsOfASum;
  constexpr std::array kFactors{kToOne, 2.0, 0.5, 4.0, 1.5, 0.25, 0.75, 8.0, 3.0, 6.0};
  if (!tuning.contains(kSplits)) {
    return {};
  }
  const std::uint64_t most = variant.plan(tuning).most_splits;
  std::vector<Tuning> others;
  for (const double factor : kFactors) {
    Tuning other = tuning;
    other[kSplits] = nearest_usual_splits(tuning.at(kSplits) * factor);
    const bool is_new = other != tuning && std::ranges::count(others, other) == 0;
    if (is_new && other[kSplits] <= most && others.size() + 1 < TuningTrial::kMostSplits && variant.fits(other)) {
      others.push_back(std::move(other));
    }
  }
  return others;
}

}  // namespace vkvet
