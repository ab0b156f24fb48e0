// Times the likeliest tunings of the variants that might win, at the sizes of real models. The library scales those
// times to a runtime's shapes.
//
// Much of the cost is compiling, which keeps all cores busy only in large batches. So families go in waves, and each
// wave has two steps. First the variants race with their default tunings. Then the contenders are tuned.

#include <algorithm>
#include <set>
#include <thread>

#include "base/text/text.hpp"
#include "probe/planning/contenders.hpp"
#include "probe/stages/stages.hpp"

namespace vkvet {
namespace {

constexpr std::uint32_t kTuningsTried = 4;
// A family that takes this many times as long as the one whose race it shared must have a race of its own.
constexpr double kUnlikeItsSibling = 2.5;

// Families of one kernel that offer the same variants on a shape, as the block types do, share a race on it.
struct RaceKey {
  std::string scope;  // The kernel, or for a family that shares no race the family.
  std::optional<Shape> shape;
  std::vector<std::pair<std::string, bool>> variants;  // Each with whether its precision is reduced.

  auto operator<=>(const RaceKey&) const = default;
};

// A case of a grid, with the variants that may run on it.
struct Entrants {
  std::vector<Result> variants;

  const std::string& case_id() const { return variants.front().case_id; }
  const std::string& family() const { return variants.front().family; }
};

// One variant's name in all families of a kernel, at one precision.
using Kind = std::tuple<std::string, std::string, bool>;

Kind kind_of(const Result& planned) {
  return {std::string(text_before(planned.family, '/')), planned.variant, planned.reduced_precision};
}

class Calibration {
 public:
  Calibration(DeviceProbe& probe, const Policy& policy) : probe_(&probe), policy_(&policy) {}

  // Returns false if it was not done by `end`.
  bool run(std::span<const CalibrationGrid> grids, Clock::time_point end) {
    end_ = end;
    if (const std::vector<CalibrationGrid> unlike = run_wave(grids); !unlike.empty()) {
      run_wave(unlike);
    }
    return !ran_out_;
  }

 private:
  bool has_time() {
    ran_out_ = ran_out_ || Clock::now() >= end_;
    return !ran_out_;
  }

  // Returns the grids of the families that turned out to need their own races.
  std::vector<CalibrationGrid> run_wave(std::span<const CalibrationGrid> grids) {
    std::vector<std::vector<Entrants>> families;
    std::vector<Result> racing;
    for (const CalibrationGrid& grid : has_time() ? grids : std::span<const CalibrationGrid>()) {
      families.push_back(entrants_of(grid.cases));
      enter_new_races(families.back(), racing);
    }
    run_all(racing, 1);

    std::vector<Result> tuning;
    for (std::size_t index = 0; index < families.size(); ++index) {
      const std::vector<Result> contenders = contenders_among(families[index]);
      std::ranges::copy(contenders, std::back_inserter(tuning));
      std::ranges::move(covering_results(grids[index].largest, contenders), std::back_inserter(tuning));
    }
    run_all(tuning, kTuningsTried);
    std::ranges::transform(racing, std::inserter(raced_, raced_.end()), kind_of);
    std::ranges::transform(tuning, std::inserter(contended_, contended_.end()), kind_of);

    std::vector<CalibrationGrid> unlike;
    for (std::size_t index = 0; index < families.size(); ++index) {
      const auto is_unlike = [&](const Entrants& entrants) { return is_unlike_its_sibling(entrants); };
      if (std::ranges::any_of(families[index], is_unlike)) {
        racing_alone_.insert(families[index].front().family());
        unlike.push_back(grids[index]);
      }
    }
    return unlike;
  }

  RaceKey key_of(const Entrants& entrants) const {
    const std::string& family = entrants.family();
    RaceKey key{racing_alone_.contains(family) ? family : std::string(text_before(family, '/')),
                entrants.variants.front().shape};
    for (const Result& variant : entrants.variants) {
      key.variants.emplace_back(variant.variant, variant.reduced_precision);
    }
    return key;
  }

  std::optional<double> least_us(const std::string& case_id) const {
    std::optional<double> least;
    for (const Result& result : probe_->results()) {
      const auto time = result.case_id == case_id ? result.median_us() : std::nullopt;
      least = time && (!least || *time < *least) ? time : least;
    }
    return least;
  }

  bool is_unlike_its_sibling(const Entrants& entrants) const {
    const std::optional<double> own = least_us(entrants.case_id());
    const std::optional<double> siblings = least_us(raced_on_.at(key_of(entrants)));
    return own && siblings && *own > kUnlikeItsSibling * *siblings;
  }

  const Result* find_result(const std::string& case_id, const std::string& variant) const {
    const auto found = std::ranges::find_if(probe_->results(), [&](const Result& result) {
      return result.variant == variant && result.case_id == case_id;
    });
    return found != probe_->results().end() ? &*found : nullptr;
  }

  // Nothing is gained by timing a variant that will not be picked.
  bool is_ruled_out(const Result& planned) const {
    const auto is_its_failure = [&](const Result& result) {
      return is_failure(result.outcome) && result.variant == planned.variant && result.family == planned.family;
    };
    return planned.outcome == Outcome::kUnsupported ||
           decide_variant(*policy_, planned.family, planned.variant, planned.features).verdict >= Verdict::kDeny ||
           std::ranges::any_of(probe_->results(), is_its_failure) || probe_->as_skipped(planned);
  }

  std::vector<Entrants> entrants_of(std::span<const std::string> cases) const {
    std::vector<Entrants> all;
    for (const std::string& case_id : cases) {
      Entrants entrants{probe_->variants_of(case_id)};
      std::erase_if(entrants.variants, [&](const Result& planned) { return is_ruled_out(planned); });
      if (!entrants.variants.empty()) {
        all.push_back(std::move(entrants));
      }
    }
    return all;
  }

  // It has raced in an earlier wave, and got nowhere. The portable variant is what a caller of full precision may need.
  bool is_outranked(const Result& planned) const {
    return planned.variant != kPortable && raced_.contains(kind_of(planned)) && !contended_.contains(kind_of(planned));
  }

  void enter_new_races(std::span<const Entrants> cases, std::vector<Result>& racing) {
    const std::span<const Result> verdicts = std::span(probe_->results()).first(results_before_);
    for (const Entrants& entrants : cases) {
      if (!raced_on_.try_emplace(key_of(entrants), entrants.case_id()).second) {
        continue;
      }
      std::vector<Result> starters = entrants.variants;
      std::erase_if(starters,
                    [&](const Result& each) { return is_outranked(each) || has_clearly_lost(each, verdicts); });
      // With one variant for each precision there is nothing to decide.
      if (starters.size() == 2 && starters[0].reduced_precision != starters[1].reduced_precision) {
        unopposed_[entrants.case_id()] = {starters[0].variant, starters[1].variant};
      } else {
        std::ranges::move(starters, std::back_inserter(racing));
      }
    }
  }

  Race race_of(const Entrants& entrants) const {
    const std::string& case_id = raced_on_.at(key_of(entrants));
    Race race;
    for (const Result& planned : entrants.variants) {
      const auto time = default_us_.find(ResultId{case_id, planned.variant}.text());
      if (time != default_us_.end() && !is_ruled_out(planned)) {
        race.finishers.push_back({planned.variant, planned.reduced_precision, time->second});
      }
    }
    return race;
  }

  std::vector<Result> contenders_among(std::span<const Entrants> cases) const {
    std::vector<Race> races;
    std::ranges::transform(cases, std::back_inserter(races), [&](const Entrants& each) { return race_of(each); });
    std::vector<std::vector<std::string>> names = choose_contenders(races);
    std::vector<Result> contenders;
    for (std::size_t index = 0; index < cases.size(); ++index) {
      if (const auto unopposed = unopposed_.find(raced_on_.at(key_of(cases[index]))); unopposed != unopposed_.end()) {
        names[index] = unopposed->second;
      }
      std::ranges::copy_if(cases[index].variants, std::back_inserter(contenders), [&](const Result& planned) {
        return std::ranges::count(names[index], planned.variant) > 0;
      });
    }
    return contenders;
  }

  // A pick is "allow" only up to its variant's largest pass. Each of these cases, which come by rising columns, is for
  // the contenders with more columns than the one before it has.
  std::vector<Result> covering_results(std::span<const std::string> largest, std::span<const Result> contenders) const {
    std::vector<Result> covering;
    std::uint64_t covered_columns = 0;
    for (const Entrants& entrants : entrants_of(largest)) {
      const std::uint64_t columns = entrants.variants.front().size.columns;
      std::ranges::copy_if(entrants.variants, std::back_inserter(covering), [&](const Result& planned) {
        return std::ranges::any_of(contenders, [&](const Result& contender) {
          return contender.variant == planned.variant && contender.size.columns > covered_columns &&
                 contender.size.columns <= columns;
        });
      });
      covered_columns = columns;
    }
    return covering;
  }

  Job job_for(const Result& planned, std::uint32_t most_tunings) const {
    const CalibrationBudget& budget = probe_->suite_budget().calibration;
    Job job = probe_->job_for(planned);
    job.budget_s = budget.result_s;
    job.timing_s = budget.timing_s;
    job.tuning_s = budget.search_s;
    job.most_tunings = most_tunings;
    job.uses = 1;
    return job;
  }

  void run_all(std::span<const Result> planned, std::uint32_t most_tunings) {
    if (planned.empty() || !has_time()) {
      return;
    }
    probe_->compile_ahead(planned, job_for(planned.front(), most_tunings));
    std::string_view case_id;
    for (const Result& each : planned) {
      // A case with only its first variants would make them look the fastest.
      if (each.case_id != case_id && !has_time()) {
        return;
      }
      case_id = each.case_id;
      if (!is_ruled_out(each)) {
        run_one(each, job_for(each, most_tunings));
      }
    }
  }

  void run_one(const Result& planned, const Job& job) {
    const Result* known = find_result(planned.case_id, planned.variant);
    if (known == nullptr || known->skip == SkipReason::kHost) {
      // If the machine goes down, the next probe must find what was in flight among the results.
      Result in_flight = planned;
      in_flight.skip = SkipReason::kHost;
      in_flight.detail = "in flight when the probe was interrupted";
      probe_->record(in_flight);
      probe_->judge(planned, job);
    } else if (known->outcome == Outcome::kPass) {
      tune_result(*probe_, *known, job);
    }
    const Result* result = find_result(planned.case_id, planned.variant);
    if (job.most_tunings == 1 && result->median_us()) {
      default_us_[planned.id()] = *result->median_us();
    }
  }

  DeviceProbe* probe_;
  const Policy* policy_;
  Clock::time_point end_;
  bool ran_out_ = false;
  std::size_t results_before_ = probe_->results().size();
  std::map<RaceKey, std::string> raced_on_;                    // The case of each race.
  std::map<std::string, double> default_us_;                   // Of each result that raced, by its id.
  std::map<std::string, std::vector<std::string>> unopposed_;  // The contenders of the cases that needed no race.
  std::set<std::string> racing_alone_;                         // Families.
  std::set<Kind> raced_;
  std::set<Kind> contended_;
};

}  // namespace

bool calibrates(const DeviceProbe& probe) {
  const ProbeRequest& request = probe.request();
  return probe.settings().policy_so_far && request.suite_kind() != Suite::kQuick && request.cases.empty() &&
         request.tuning.empty() && !request.beyond_limits;
}

void calibrate_picks(DeviceProbe& probe) {
  if (!calibrates(probe) || probe.request().tune_s == 0.0) {
    return;
  }
  const Policy policy = probe.settings().policy_so_far();
  if (policy.health.is_broken()) {
    return;
  }
  const std::vector<CalibrationGrid> grids = calibration_grids(probe.device().is_software());
  // A software driver compiles as it runs, so nothing is gained by a batch.
  const std::ptrdiff_t most_in_a_wave =
      probe.device().is_software() ? 1 : std::max(std::thread::hardware_concurrency(), 1U);
  const auto start = Clock::now();
  const double spent_s = probe.seconds_spent();
  Calibration calibration(probe, policy);
  for (auto first = grids.begin(); first != grids.end();) {
    const CalibrationGrid::Priority priority = first->priority;
    const auto end_of_priority = std::ranges::upper_bound(grids, priority, {}, &CalibrationGrid::priority);
    const bool is_optional = priority > CalibrationGrid::Priority::kCommon;
    // The compiling of a wave cannot be cut short, so those that only fill spare time are small.
    const std::ptrdiff_t count =
        std::min(end_of_priority - first, is_optional ? (most_in_a_wave + 3) / 4 : most_in_a_wave);
    const Seconds allowed(
        probe.request().tune_s.value_or(calibration_seconds(probe.suite_budget(), spent_s, priority)));
    probe.set_stage(formatted("calibrating picks [{}/{}]", first - grids.begin() + 1, grids.size()));
    if (!calibration.run({first, first + count}, start + std::chrono::duration_cast<Clock::duration>(allowed))) {
      probe.say(formatted("Picks are calibrated on {} of {} grids of cases{}; `--tune SECONDS` gives longer",
                          first - grids.begin(), grids.size(), is_optional ? ", those of all common families" : ""));
      return;
    }
    first += count;
  }
}

}  // namespace vkvet
