#include "workflows/tune/tuner.hpp"

#include <algorithm>

#include "base/core/error.hpp"
#include "base/os/files.hpp"
#include "base/text/text.hpp"
#include "workflows/exec/device_plan.hpp"
#include "workflows/exec/local_policy.hpp"
#include "workflows/program/candidates.hpp"
#include "workflows/program/loss_record.hpp"
#include "workflows/program/saving.hpp"

namespace vkvet {
namespace {

// Fewer runs leave no room for a few candidates and the rounds that confirm one. The default budget then grows.
constexpr double kLeastRunsInBudget = 20;
constexpr double kRunsInGrownBudget = 40;
constexpr double kShareForOneJudgement = 0.05;

class Tuner {
 public:
  explicit Tuner(const TuneRequest& request)
      : request_(request), metric_(request.metric), runner_(request.program, progress_) {}

  TuneResult tune() && {
    try {
      apply_policy_and_cures();
      prepare_search();
      search();
    } catch (const Interrupted&) {
      result_.interrupted = true;
    }
    if (search_) {
      result_.contenders.assign(search_->contenders().begin(), search_->contenders().end());
      for (const FigureComparison& figure : compare_runs(search_->unchanged_runs(), search_->unchanged_runs())) {
        result_.unchanged.push_back(figure.before);
      }
      save();
    }
    result_.runs = runner_.runs();
    result_.has_undefined_shader = runner_.saw_undefined_shader();
    result_.time = spent();
    return std::move(result_);
  }

 private:
  Seconds spent() const { return Clock::now() - start_; }

  // What the policy denies is hidden in every run, so no switch can turn it on.
  void apply_policy_and_cures() {
    LayerOptions options{.policy_file = refreshed_policy_file()};
    const Recipient recipient{.program = program_key(request_.program.command)};
    for (const DevicePlan& plan : plan_devices(options.policy_file, runner_.local_devices(), recipient)) {
      for (const SavedSettings& saved : plan.applied) {
        if (saved.purpose != Purpose::kCure) {
          continue;
        }
        const std::string engine = recipient.is_program_of(saved) ? "" : saved.engine;
        for (const std::string& feature : saved.settings.hide) {
          options.requests.push_back({.feature = feature, .model = model_key(saved.device), .engine = engine});
          hidden_by_cures_.insert(feature);
        }
        result_.cures.env.insert(saved.settings.env.begin(), saved.settings.env.end());
      }
    }
    runner_.set_layer_options(std::move(options));
  }

  JudgedRun run_unchanged() {
    const std::optional<Seconds> left = request_.budget ? std::optional(*request_.budget - spent()) : std::nullopt;
    const LossRecord loss_record(request_.program.command, runner_.local_devices(),
                                 {.hide = hidden_by_cures_, .env = result_.cures.env});
    if (loss_record.exists()) {
      throw std::runtime_error(
          "nothing was run: this command lost the device the last time, and would reset the GPU again. "
          "`vkvet doctor --risky` looks for a cure.");
    }
    JudgedRun run = runner_.run(result_.cures, left);
    if (run.verdict.symptom == RunSymptom::kDeviceLost) {
      loss_record.write();
    }
    if (run.cut_short) {
      throw InputError(
          formatted("a budget of {:g} s is too small: it ended during run {}, and a search takes 15 or more",
                    request_.budget->count(), runner_.runs()));
    }
    const std::string_view no_device = run.vulkan.opened_vulkan ? "opened no Vulkan device" : "never opened Vulkan";
    if (run.vulkan.devices.empty()) {
      const std::string failure = run.verdict.passes() ? "" : concat(", and ", run.verdict.detail);
      throw std::runtime_error(
          formatted("there is nothing to tune: the command {}{}\n{}", no_device, failure, last_lines(run.program)));
    }
    if (!run.verdict.passes() && run.verdict.symptom != RunSymptom::kUnjudged) {
      throw std::runtime_error(formatted("the command fails as it is: {}\n{}`vkvet doctor` looks for a cure.",
                                         run.verdict.detail, last_lines(run.program)));
    }
    return run;
  }

  // Empty if dispatches are not to be checked.
  std::optional<Seconds> judging_time() const {
    const bool is_wanted = request_.program.checks_dispatches || !request_.program.checks_results();
    const Seconds share = request_.budget.value_or(kDefaultBudget) * kShareForOneJudgement;
    return is_wanted ? std::optional(std::min(share, kDefaultJudgingTime)) : std::nullopt;
  }

  // The first run warms the shader cache and has its dispatches checked. The second is the first to be measured.
  void prepare_search() {
    progress_.say(
        "The command will run many times. Whatever else it does, it will do each time. Leave the machine "
        "idle. Ctrl-C stops, and reports what was found.");
    runner_.set_judging_time(judging_time());
    const Clock::time_point cold_start = Clock::now();
    const JudgedRun cold = run_unchanged();
    const Seconds judging_took = Clock::now() - cold_start - cold.program.duration;
    runner_.set_judging_time(std::nullopt);
    result_.vulkan = cold.vulkan;
    metric_.choose_by(cold);
    const Clock::time_point warm_start = Clock::now();
    const JudgedRun warm = run_unchanged();
    const TimedRun timed = timed_run(warm, Clock::now() - warm_start);
    if (timed.end != TimedRun::End::kMeasured) {
      throw std::runtime_error(concat("the command cannot be measured: in its second run, ", timed.failure));
    }
    result_.results_checked = request_.program.checks_results() || expect_same_output(cold, warm);
    result_.candidates = speed_candidates(result_.vulkan, result_.cures);

    const bool is_slow = timed.cost * kLeastRunsInBudget > kDefaultBudget;
    budget_ = request_.budget.value_or(is_slow ? timed.cost * kRunsInGrownBudget : kDefaultBudget);
    progress_.say(formatted("A run takes {:.1f} s. Trying {} within {:.0f} s, on {}.", timed.cost.count(),
                            count_of(result_.candidates.size(), "change"), budget_.count(), metric_.describe()));
    search_.emplace(result_.candidates.size(), timed, budget_ - spent(),
                    [this](const Subset& subset, Seconds limit) { return time(subset, limit); });
    if (judging_time() && cold.verdict.passes()) {
      result_.dispatches_checked = true;
      search_->require([this](const Subset& subset) { return check_dispatches(subset); },
                       judging_took + 2 * timed.cost);
    }
  }

  TimedRun check_dispatches(const Subset& subset) {
    runner_.set_judging_time(judging_time());
    TimedRun checked = time(subset, std::nullopt);
    runner_.set_judging_time(std::nullopt);
    return checked;
  }

  // A setting may be fast because it is wrong. With no other check, a program that repeats its output must keep it.
  bool expect_same_output(const JudgedRun& first, const JudgedRun& second) {
    ExpectedOutput output(first.program.output, "what it prints unchanged");
    if (!metric_.is_wall_time() || output.is_empty() || output.difference(second.program)) {
      return false;
    }
    own_output_ = std::move(output);
    return true;
  }

  void search() {
    try {
      search_->search();
    } catch (const Interrupted&) {
      throw;
    } catch (const std::runtime_error& error) {
      result_.error = error.what();
    }
  }

  TimedRun time(const Subset& subset, std::optional<Seconds> limit) {
    const Clock::time_point start = Clock::now();
    runner_.set_progress_note(formatted("{:.0f} s left", (budget_ - spent()).count()));
    const Settings settings = settings_with(result_.candidates, subset, result_.cures);
    const LossRecord loss_record(request_.program.command, runner_.local_devices(), settings);
    if (loss_record.exists()) {
      return {.end = TimedRun::End::kFailed, .failure = "it lost the device in an earlier search"};
    }
    JudgedRun run = runner_.run(settings, limit);
    if (run.verdict.symptom == RunSymptom::kDeviceLost) {
      loss_record.write();
    }
    if (own_output_ && run.verdict.passes() && !run.cut_short) {
      run.verdict = judge(run, own_output_);
    }
    // Two runs can agree by chance, as on a time in whole seconds.
    if (own_output_ && subset.empty() && run.verdict.symptom == RunSymptom::kWrongOutput) {
      own_output_.reset();
      result_.results_checked = false;
      run.verdict = {};
    }
    return timed_run(run, Clock::now() - start);
  }

  TimedRun timed_run(const JudgedRun& run, Seconds cost) const {
    using End = TimedRun::End;
    if (run.verdict.may_have_reset_gpu()) {
      return {.end = End::kMayHaveReset, .cost = cost, .failure = run.verdict.detail};
    }
    if (run.cut_short) {
      return {.end = End::kCutShort, .cost = cost};
    }
    if (!run.verdict.passes()) {
      return {.end = End::kFailed, .cost = cost, .failure = run.verdict.detail};
    }
    std::optional<Figures> figures = metric_.read(run);
    if (!figures) {
      return {.end = End::kFailed, .cost = cost, .failure = "it did not print the figures of its first run"};
    }
    return {.figures = std::move(*figures), .cost = cost};
  }

  void save() {
    const Contender* winner = result_.winner();
    if (winner != nullptr) {
      result_.settings = settings_with(result_.candidates, winner->changes);
    }
    for (SavedSettings& tuning : settings_to_save(Purpose::kTuning, request_.program, result_.vulkan)) {
      if (winner == nullptr) {
        drop_if_disproved(tuning);
        continue;
      }
      const auto best = std::ranges::max_element(winner->comparison, {}, [](const FigureComparison& figure) {
        return std::pair(figure.difference == SpeedDifference::kFaster, figure.speedup);
      });
      tuning.settings = result_.settings;
      tuning.speedup = best->speedup;
      tuning.reason = formatted("it was {:.2f}x as fast on {}", best->speedup, best->before.name);
      save_settings(data_folder(), std::move(tuning));
    }
  }

  // A search that found no gain says nothing of a tuning for other arguments, or of what it had no time for.
  void drop_if_disproved(const SavedSettings& now) {
    const std::optional<SavedSettings> earlier = saved_before(now);
    if (!earlier) {
      return;
    }
    const bool is_complete =
        !result_.interrupted && result_.error.empty() &&
        std::ranges::count(result_.contenders, Contender::Standing::kUntried, &Contender::standing) == 0;
    const bool has_lapsed = validity_on(*earlier, now.device) == Validity::kLapsed;
    const std::string name = formatted("The saved {} ({})", label_of(*earlier), describe(earlier->settings));
    if (has_lapsed ? !result_.interrupted : is_complete && earlier->command == now.command) {
      drop_settings(data_folder(), earlier->id);
      result_.notes.push_back(name + " was dropped.");
    } else {
      result_.notes.push_back(formatted("{} stays. `vkvet settings --drop {}` removes it.", name, earlier->id));
    }
  }

  const TuneRequest& request_;
  Clock::time_point start_ = Clock::now();
  Seconds budget_{0};
  Metric metric_;
  std::set<std::string> hidden_by_cures_;
  Progress progress_;
  ProgramRunner runner_;
  std::optional<ExpectedOutput> own_output_;
  std::optional<SpeedSearch> search_;
  TuneResult result_;
};

}  // namespace

const Contender* TuneResult::winner() const {
  const Contender* best = nullptr;
  for (const Contender& contender : contenders) {
    const bool goes_further = best == nullptr || contender.changes.size() > best->changes.size();
    best = contender.standing == Contender::Standing::kConfirmed && goes_further ? &contender : best;
  }
  return best;
}

TuneResult tune(const TuneRequest& request) { return Tuner(request).tune(); }

}  // namespace vkvet
