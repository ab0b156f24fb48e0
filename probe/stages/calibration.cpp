// Times the likeliest tunings of the variants that might win, at the sizes of real models. The library scales those
// times to a runtime's shapes.
//
// Grids go in waves. First the variants of a wave race, and then its contenders are tuned. The worker is told of each
// job as early as it is known, so that it can compile for later jobs while it times the present one.

#include <algorithm>

#include "base/text/text.hpp"
#include "probe/stages/races.hpp"
#include "probe/stages/stages.hpp"

namespace vkvet {
namespace {

using Grids = std::span<const CalibrationGrid>;

// For each grid of a wave, the results to run.
using WaveResults = std::vector<std::vector<Result>>;

// The largest cases are there to verify a size. A search on them would take seconds, and change few picks.
constexpr SearchWidth kDefaultTuningAlone{.tunings = 1, .trials = 0};

// Compiling would take power and memory bandwidth from any other device, and so spoil its times.
bool compiles_in_background(const DeviceProbe& probe) { return probe.device().device.type == "discrete"; }

class Calibration {
 public:
  Calibration(DeviceProbe& probe, const Policy& policy)
      : probe_(&probe),
        races_(probe, policy),
        costs_(measured_costs(policy, summarize(probe.entry().run))),
        grids_(calibration_grids(probe.device().is_software())) {}

  void run() {
    Grids wave = first_wave(grids_);
    WaveResults racing = enter(wave);
    while (!wave.empty() && !ran_out_) {
      const WaveResults contenders = race(wave, racing);
      const Grids next = first_wave(Grids(grids_).subspan(finished_ + wave.size()));
      racing = enter(next);
      for (std::size_t index = 0; index < wave.size(); ++index) {
        tune(wave[index], contenders[index]);
      }
      wave = next;
    }
    if (finished_ < grids_.size()) {
      const bool has_all_common = grids_[finished_].priority > CalibrationGrid::Priority::kCommon;
      probe_->say(formatted("Picks are calibrated on {} of {} grids of cases{}; `--tune SECONDS` gives longer",
                            finished_, grids_.size(), has_all_common ? ", those of all common families" : ""));
    }
  }

 private:
  // Compiling that is waited for cannot be cut short, so it is done for one grid at a time.
  Grids first_wave(Grids left) const {
    if (left.empty()) {
      return left;
    }
    const auto equals = std::ranges::count(left, left.front().priority, &CalibrationGrid::priority);
    return left.first(compiles_in_background(*probe_) ? static_cast<std::size_t>(equals) : 1);
  }

  bool has_time(const CalibrationGrid& grid) const {
    const double allowed_s = calibration_seconds(probe_->suite_budget(), began_s_, grid.priority);
    return probe_->seconds_spent() - began_s_ < probe_->request().tune_s.value_or(allowed_s);
  }

  Job job_for(const Result& planned, const SearchWidth& width) const {
    const CalibrationBudget& budget = probe_->suite_budget().calibration;
    Job job = probe_->job_for(planned);
    job.budget_s = budget.result_s;
    job.timing_s = budget.timing_s;
    job.tuning_s = width.trials > 0 ? budget.search_s : 0;
    job.most_tunings = width.tunings;
    job.most_trials = width.trials;
    job.costs = costs_;
    job.uses = 1;
    return job;
  }

  const SearchWidth& of_a_race() const { return probe_->suite_budget().calibration.race; }
  const SearchWidth& of_a_contender() const { return probe_->suite_budget().calibration.contender; }

  void compile_ahead(const CalibrationGrid& grid, std::span<const Result> planned, const SearchWidth& width) {
    if (!planned.empty() && has_time(grid)) {
      Job job = job_for(planned.front(), width);
      job.in_background = compiles_in_background(*probe_);
      probe_->compile_ahead(planned, job);
    }
  }

  WaveResults enter(Grids wave) {
    WaveResults racing;
    for (const CalibrationGrid& grid : wave) {
      compile_ahead(grid, racing.emplace_back(races_.enter(grid)), of_a_race());
    }
    return racing;
  }

  // Returns the contenders.
  WaveResults race(Grids wave, const WaveResults& racing) {
    WaveResults contenders;
    for (std::size_t index = 0; index < wave.size(); ++index) {
      run_all(wave[index], racing[index], of_a_race());
      compile_ahead(wave[index], contenders.emplace_back(races_.contenders(wave[index])), of_a_contender());
      compile_ahead(wave[index], races_.covering_results(wave[index], contenders.back()), kDefaultTuningAlone);
    }
    return contenders;
  }

  void tune(const CalibrationGrid& grid, std::vector<Result> contenders) {
    run_all(grid, contenders, of_a_contender());
    if (!ran_out_ && races_.part_from_sibling(grid)) {
      const Grids alone(&grid, 1);
      contenders = race(alone, enter(alone)).front();
      run_all(grid, contenders, of_a_contender());
    }
    run_all(grid, races_.covering_results(grid, contenders), kDefaultTuningAlone);
    finished_ += ran_out_ ? 0 : 1;
  }

  void run_all(const CalibrationGrid& grid, std::span<const Result> planned, const SearchWidth& width) {
    probe_->set_stage(formatted("calibrating picks [{}/{}]", finished_ + 1, grids_.size()));
    std::string_view case_id;
    for (const Result& each : planned) {
      // A case with only its first variants would make them look the fastest.
      ran_out_ = ran_out_ || (each.case_id != case_id && !has_time(grid));
      case_id = each.case_id;
      if (!ran_out_ && !races_.is_ruled_out(each)) {
        run_one(each, job_for(each, width));
      }
    }
  }

  void run_one(const Result& planned, const Job& job) {
    const Result* known = probe_->find_result(planned);
    if (known == nullptr || known->skip == SkipReason::kHost) {
      // If the machine goes down, the next probe must find what was in flight among the results.
      Result in_flight = planned;
      in_flight.skip = SkipReason::kHost;
      in_flight.detail = "in flight when the probe was interrupted";
      probe_->record(in_flight);
      probe_->judge(planned, job);
    } else if (known->outcome == Outcome::kPass && job.tuning_s > 0) {
      tune_result(*probe_, *known, job);
    }
  }

  DeviceProbe* probe_;
  Races races_;
  DeviceCosts costs_;
  std::vector<CalibrationGrid> grids_;
  double began_s_ = probe_->seconds_spent();
  std::size_t finished_ = 0;  // Grids.
  bool ran_out_ = false;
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
  if (!policy.health.is_broken()) {
    Calibration(probe, policy).run();
    probe.discard_worker();  // It may still be compiling, and would take seconds to destroy its pipelines one by one.
  }
}

}  // namespace vkvet
