#include "probe/stages/races.hpp"

#include <algorithm>

#include "base/core/strings.hpp"

namespace vkvet {
namespace {

// A family that takes this many times as long as the one whose race it shared, beyond what its wider type explains,
// must have a race of its own.
constexpr double kUnlikeItsSibling = 2.5;

// With one variant for each precision there is nothing to decide.
bool needs_no_race(std::span<const Result> starters) {
  return starters.size() == 1 ||
         (starters.size() == 2 && starters[0].reduced_precision != starters[1].reduced_precision);
}

}  // namespace

Races::Kind Races::kind_of(const Result& planned) {
  return {std::string(text_before(planned.family, '/')), planned.variant, planned.reduced_precision};
}

Races::RaceKey Races::key_of(const Entrants& entrants) const {
  const std::string& family = entrants.front().family;
  RaceKey key{.scope = racing_alone_.contains(family) ? family : std::string(text_before(family, '/')),
              .shape = entrants.front().shape};
  for (const Result& variant : entrants) {
    key.variants.emplace_back(variant.variant, variant.reduced_precision);
  }
  return key;
}

bool Races::is_ruled_out(const Result& planned) const {
  const auto is_its_failure = [&](const Result& result) {
    return is_failure(result.outcome) && result.variant == planned.variant && result.family == planned.family;
  };
  return planned.outcome == Outcome::kUnsupported ||
         decide_variant(*policy_, planned.family, planned.variant, planned.features).verdict >= Verdict::kDeny ||
         std::ranges::any_of(probe_->results(), is_its_failure) || probe_->as_skipped(planned);
}

const Races::Entrants& Races::entrants_of(const std::string& case_id) {
  const auto [found, is_new] = entrants_.try_emplace(case_id);
  if (is_new) {
    found->second = probe_->variants_of(case_id);
    std::erase_if(found->second, [&](const Result& planned) { return is_ruled_out(planned); });
  }
  return found->second;
}

// It has raced on earlier grids, and got nowhere. The portable variant is what a caller of full precision may need.
bool Races::is_outranked(const Result& planned) const {
  return planned.variant != kPortable && raced_.contains(kind_of(planned)) && !contended_.contains(kind_of(planned));
}

std::vector<Result> Races::enter(const CalibrationGrid& grid) {
  const std::span<const Result> suite = std::span(probe_->results()).first(suite_results_);
  std::vector<Result> racing;
  for (const std::string& case_id : grid.cases) {
    const Entrants& entrants = entrants_of(case_id);
    if (entrants.empty()) {
      continue;
    }
    const auto [heat, is_new] = heats_.try_emplace(key_of(entrants));
    heat_of_[case_id] = &heat->second;
    if (!is_new) {
      continue;
    }
    Entrants& starters = heat->second.starters;
    starters = without_slower_twins(entrants, suite);
    std::erase_if(starters, [&](const Result& each) { return is_outranked(each) || has_clearly_lost(each, suite); });
    if (!needs_no_race(starters)) {
      std::ranges::copy(starters, std::back_inserter(racing));
    }
  }
  return racing;
}

const Race& Races::race_of(Heat& heat) {
  auto& [starters, race] = heat;
  if (race) {
    return *race;
  }
  race.emplace();
  for (const Result& starter : starters) {
    const Result* result = probe_->find_result(starter);
    const std::optional<double> time_us = result != nullptr ? result->median_us() : std::nullopt;
    if (needs_no_race(starters)) {
      // The one of reduced precision is taken to be the faster, by enough for both to contend.
      race->finishers.push_back({starter.variant, starter.reduced_precision, starter.reduced_precision ? 0.0 : 1.0});
    } else if (time_us && !is_ruled_out(starter)) {
      race->finishers.push_back({starter.variant, starter.reduced_precision, *time_us});
    }
    raced_.insert(kind_of(starter));
  }
  return *race;
}

std::vector<Result> Races::contenders(const CalibrationGrid& grid) {
  std::vector<Race> races;
  races.reserve(grid.cases.size());
  for (const std::string& case_id : grid.cases) {
    races.push_back(heat_of_.contains(case_id) ? race_of(*heat_of_.at(case_id)) : Race());
  }
  const std::vector<std::vector<std::string>> names = choose_contenders(races);
  std::vector<Result> contenders;
  for (std::size_t index = 0; index < grid.cases.size(); ++index) {
    std::ranges::copy_if(entrants_of(grid.cases[index]), std::back_inserter(contenders),
                         [&](const Result& planned) { return std::ranges::count(names[index], planned.variant) > 0; });
  }
  std::ranges::transform(contenders, std::inserter(contended_, contended_.end()), kind_of);
  return contenders;
}

// Each of the cases, which come by rising columns, is for the contenders with more columns than the one before it has.
std::vector<Result> Races::covering_results(const CalibrationGrid& grid, std::span<const Result> contenders) {
  std::vector<Result> covering;
  std::uint64_t covered_columns = 0;
  for (const std::string& case_id : grid.largest) {
    const std::uint64_t columns = describe_case(case_id).size.columns;
    std::ranges::copy_if(entrants_of(case_id), std::back_inserter(covering), [&](const Result& planned) {
      return std::ranges::any_of(contenders, [&](const Result& contender) {
        return contender.variant == planned.variant && contender.size.columns > covered_columns &&
               contender.size.columns <= columns;
      });
    });
    covered_columns = columns;
  }
  return covering;
}

std::optional<double> Races::least_us(const std::string& case_id) const {
  std::optional<double> least;
  for (const Result& result : probe_->results()) {
    const auto time = result.case_id == case_id ? result.median_us() : std::nullopt;
    least = time && (!least || *time < *least) ? time : least;
  }
  return least;
}

bool Races::part_from_sibling(const CalibrationGrid& grid) {
  for (const std::string& case_id : grid.cases) {
    const Entrants& entrants = entrants_of(case_id);
    if (entrants.empty() || heat_of_.at(case_id)->starters.empty()) {
      continue;
    }
    const Result& sibling = heat_of_.at(case_id)->starters.front();
    const double wider = static_cast<double>(entrants.front().size.bytes) / static_cast<double>(sibling.size.bytes);
    const std::optional<double> own_us = least_us(case_id);
    const std::optional<double> siblings_us = least_us(sibling.case_id);
    if (own_us && siblings_us && *own_us > kUnlikeItsSibling * std::max(wider, 1.0) * *siblings_us) {
      return racing_alone_.insert(entrants.front().family).second;
    }
  }
  return false;
}

}  // namespace vkvet
