#include "probe/supervision/prober.hpp"

#include <algorithm>
#include <cmath>

#include "base/text/text.hpp"
#include "probe/supervision/care.hpp"
#include "probe/supervision/progress.hpp"
#include "probe/supervision/schedule.hpp"
#include "quirks/compare/comparison.hpp"
#include "quirks/model/driver.hpp"

namespace vkvet {
namespace {

constexpr std::uint32_t kAttempts = 5;
constexpr int kMostShrinkingTries = 60;
// A GPU that is being reset may refuse to open for some seconds.
constexpr std::array<Seconds, 3> kWaitsToReopen{Seconds(0.5), Seconds(2), Seconds(5)};

// Adds another attempt to a result. A failure outlasts any number of passes.
void add_attempt(Result& result, const Result& attempt) {
  if (!is_verdict(attempt.outcome)) {
    return;
  }
  const std::uint32_t attempts = result.attempts + 1;
  const std::uint32_t failures = result.failures + attempt.failures;
  if (result.outcome == Outcome::kPass && attempt.outcome == Outcome::kPass && !attempt.samples_us.empty()) {
    result.rounds_us.push_back(median(attempt.samples_us));
    // Each round leaves its best sample, which is the one that comparisons use.
    result.samples_us.push_back(std::ranges::min(attempt.samples_us));
  } else if (attempt.failures > 0 &&
             (result.failures == 0 || (resets_gpu(attempt.outcome) && !resets_gpu(result.outcome)))) {
    result = attempt;
  }
  result.attempts = attempts;
  result.failures = failures;
}

void begin_rounds(Result& result) {
  if (!result.samples_us.empty()) {
    result.rounds_us = {median(result.samples_us)};
  }
}

class Prober {
 public:
  Prober(const LocalDevice& device, Journal& journal, std::size_t entry, const ProbeSettings& settings)
      : device_(device),
        journal_(journal),
        entry_(entry),
        settings_(settings),
        selection_(request()),
        pace_(pace_for(request(), device.is_software())),
        losses_(settings.home),
        worker_(device, settings.deadlines) {}

  void run() {
    progress_.say(formatted("Probing {}: {}", describe(device_.device), count_of(results().size(), "result")));
    progress_.doing("opening the device");
    worker_.open();
    if (!entry().in_flight.empty()) {
      journal_.note(entry_, {{"resumed", entry().interruption()}});
    }
    if (hang_ && !settings_.risky) {
      journal_.record(entry_, *hang_, 0);
    }
    journal_.note(entry_, worker_.notes());
    try {
      judge_all();
      shrink_failures();
      tune();
      time_rounds();
      judge_deciders();
    } catch (const DeviceUnavailable& error) {
      give_up(error.what());
    }
    close_worker();
    journal_.note(entry_, worker_.notes());
    journal_.finish(entry_);
  }

 private:
  const ProbeRequest& request() const { return journal_.request(); }
  const JournalEntry& entry() const { return journal_.entries()[entry_]; }
  const std::vector<Result>& results() const { return entry().run.results; }

  void judge_all() {
    std::vector<Result> ahead;
    std::ranges::copy_if(results(), std::back_inserter(ahead), [&](const Result& planned) {
      return entry().is_pending(planned) && !reason_to_skip(planned);
    });
    progress_.doing("compiling shaders");
    worker_.compile_ahead(ahead);
    for (std::size_t index = 0; index < results().size(); ++index) {
      if (entry().is_pending(results()[index])) {
        stage_ = formatted("[{}/{}]", index + 1, results().size());
        judge(results()[index]);
      }
    }
  }

  // Where a failure leaves several features suspect, their own small kernels decide, whichever cases were asked for.
  void judge_deciders() {
    std::set<std::string> undecided;
    for (const Result& result : results()) {
      if (const auto features = is_failure(result.outcome) ? suspects(result, results()) : std::vector<std::string>();
          features.size() > 1) {
        undecided.insert(features.begin(), features.end());
      }
    }
    if (undecided.empty()) {
      return;
    }
    stage_ = "narrowing the blame:";
    for (const std::string& case_id : suite_cases(Suite::kQuick, request().seed)) {
      for (const Result& planned : variants_of(case_id)) {
        if (undecided.contains(planned.decides) && entry().is_pending(planned)) {
          judge(planned);
        }
      }
    }
  }

  void judge(Result planned) {
    if (const auto reason = reason_to_skip(planned)) {
      planned.detail = *reason;
      journal_.record(entry_, planned, 0);
      return;
    }
    const Job job = job_for(planned);
    Result result = attempt(job, planned);
    begin_rounds(result);
    settle(std::move(result), job, attempt_s_);
  }

  // Records a result, and repeats it if it failed, to tell a flake from a certainty.
  void settle(Result result, Job job, double seconds) {
    journal_.record(entry_, result, seconds);
    if (!is_failure(result.outcome)) {
      return;
    }
    if (!result.tuning.empty()) {
      job.tuning = result.tuning;
      job.tuning_s = 0;
    }
    job.budget_s.reset();
    const Result planned = as_planned(result);
    for (std::uint32_t tried = result.attempts; tried < attempts_wanted(result); ++tried) {
      add_attempt(result, attempt(job, planned));
      journal_.record(entry_, result, seconds);
    }
    progress_.say(formatted("{}: {}: {}", describe_outcome(result), result.id(), result.detail));
  }

  std::uint32_t attempts_wanted(const Result& failed) const {
    if (resets_gpu(failed.outcome) && !settings_.risky) {
      return 1;
    }
    // A driver that fails everything must not take five times as long to say so.
    const auto certain = std::ranges::count_if(results(), [&](const Result& other) {
      return other.outcome == failed.outcome && other.failures == kAttempts && other.variant == failed.variant;
    });
    return certain >= 2 && failed.failures == failed.attempts ? 2 : kAttempts;
  }

  void tune() {
    const TuningPlan plan =
        plan_tuning(entry(), pace_, request().tune_s.value_or(tuning_seconds(pace_, seconds_since(began_))));
    stage_ = "tuning";
    for (const std::size_t index : plan.results) {
      Result result = results()[index];
      if (reason_to_skip(result)) {
        continue;
      }
      Job job = job_for(result);
      job.budget_s.reset();
      job.tuning_s = plan.seconds_each;
      const Result tuned = attempt(job, as_planned(result));
      add_attempt(result, tuned);
      if (tuned.outcome == Outcome::kPass) {
        result.tuning = tuned.tuning;
        result.samples_us = tuned.samples_us;
        begin_rounds(result);
      }
      settle(result, job, entry().seconds.at(result.id()));
    }
  }

  void time_rounds() {
    // However slow the verdicts were, the cheapest cases get their rounds.
    const double seconds = std::max(pace_.total_s - seconds_since(began_), pace_.total_s / 10);
    const RoundsPlan plan = plan_rounds(entry(), pace_, seconds, request().rounds);
    for (std::uint32_t round = 2; round <= plan.rounds && !plan.results.empty(); ++round) {
      stage_ = formatted("timing round {} of {}", round, plan.rounds);
      close_worker();
      for (const std::size_t index : plan.results) {
        Result result = results()[index];
        if (result.outcome == Outcome::kPass && result.rounds_us.size() < round && !reason_to_skip(result)) {
          Job job = job_for(result);
          job.budget_s.reset();
          job.tuning = result.tuning;
          job.uses = 1;
          add_attempt(result, attempt(job, as_planned(result)));
          settle(result, job, entry().seconds.at(result.id()));
        }
      }
    }
  }

  // One failure of each variant of a family, among the shapes that the full suite drew.
  void shrink_failures() {
    if (request().suite_kind() != Suite::kFull) {
      return;
    }
    stage_ = "shrinking";
    const std::vector<std::string> fixed_cases = suite_cases(Suite::kStandard, request().seed);
    std::set<std::string> shrunk;
    for (const Result& failed : std::vector(results())) {
      if (is_failure(failed.outcome) && (settings_.risky || !resets_gpu(failed.outcome)) &&
          std::ranges::count(fixed_cases, failed.case_id) == 0 &&
          shrunk.insert(failed.family + "@" + failed.variant).second) {
        shrink(failed);
      }
    }
  }

  void shrink(Result failed) {
    std::string smallest = failed.case_id;
    std::vector<std::string> candidates = smaller_cases(smallest);
    for (int tries = 0; !candidates.empty() && tries < kMostShrinkingTries; ++tries) {
      const std::string candidate = candidates.front();
      candidates.erase(candidates.begin());
      const std::vector<Result> variants = variants_of(candidate);
      const auto planned = std::ranges::find(variants, failed.variant, &Result::variant);
      if (planned == variants.end() || planned->outcome != Outcome::kSkipped || reason_to_skip(*planned)) {
        continue;
      }
      const Result result = attempt(job_for(*planned), *planned);
      if (result.outcome == failed.outcome) {
        smallest = candidate;
        candidates = smaller_cases(smallest);
      } else if (resets_gpu(result.outcome)) {
        journal_.record(entry_, result, attempt_s_);
      }
    }
    if (smallest != failed.case_id) {
      failed.detail += "; shrunk to " + smallest;
      judge_new_case(smallest);
    }
    journal_.record(entry_, failed, entry().seconds.at(failed.id()));
  }

  // All its variants, since blame needs those that pass.
  void judge_new_case(const std::string& case_id) {
    for (const Result& planned : variants_of(case_id)) {
      if (entry().is_pending(planned)) {
        judge(planned);
      }
    }
  }

  std::vector<Result> variants_of(const std::string& case_id) const {
    return planned_results(case_id, device_.capabilities, request().beyond_limits);
  }

  Result as_planned(const Result& result) const {
    const std::vector<Result> variants = variants_of(result.case_id);
    const auto planned = std::ranges::find(variants, result.variant, &Result::variant);
    return planned == variants.end() ? result : *planned;
  }

  std::optional<std::string> reason_to_skip(const Result& planned) const {
    if (auto reason = settings_.excluded ? settings_.excluded(planned) : std::nullopt; reason || settings_.risky) {
      return reason;
    }
    auto risk = risk_within_run(planned, results());
    if (hang_ && planned.family == hang_->family && planned.variant == hang_->variant) {
      risk = concat(hang_->id(), ": ", hang_->detail);
    } else if (!risk && settings_.reset_risk) {
      risk = settings_.reset_risk(planned);
    }
    return risk ? std::optional(*risk + "; --risky runs it") : std::nullopt;
  }

  Job job_for(const Result& planned) const {
    return {.case_id = planned.case_id,
            .variant = planned.variant,
            .seed = request().seed,
            .budget_s = selection_.is_named_in_full(planned.case_id) ? std::nullopt : std::optional(pace_.budget_s),
            .timing_s = pace_.timing_s,
            .tuning = request().tuning,
            .uses = pace_.uses,
            .beyond_limits = request().beyond_limits};
  }

  Result attempt(const Job& job, const Result& planned) {
    if (const Seconds wait = device_.is_software() ? Seconds(0) : losses_.wait_needed(); wait > Seconds(0)) {
      progress_.say(formatted("The GPU was reset twice within a minute: waiting {} s", std::ceil(wait.count())));
      progress_.doing("waiting after two resets");
      interruptible_sleep(wait);
    }
    progress_.doing(stage_ + " " + planned.id());
    reopen();
    journal_.start(entry_, planned.id());
    const auto start = Clock::now();
    Result result = worker_.run(job, planned);
    attempt_s_ = seconds_since(start);
    if (resets_gpu(result.outcome) && !device_.is_software()) {
      losses_.note_loss();
    }
    return result;
  }

  // A new worker's `ready` shows that the device came back.
  void reopen() {
    for (const Seconds wait : kWaitsToReopen) {
      try {
        worker_.open();
        return;
      } catch (const DeviceUnavailable& error) {
        progress_.say(error.what());
        interruptible_sleep(wait);
      }
    }
    worker_.open();
  }

  void close_worker() {
    progress_.doing("closing the device");
    worker_.close();
  }

  void give_up(const std::string& reason) {
    for (Result result : std::vector(results())) {
      if (entry().is_pending(result)) {
        result.detail = "the device did not come back: " + reason;
        journal_.record(entry_, result, 0);
      }
    }
    journal_.note(entry_, {{"incomplete", "the device did not come back: " + reason}});
  }

  const LocalDevice& device_;
  Journal& journal_;
  std::size_t entry_;
  const ProbeSettings& settings_;
  Selection selection_;
  SuitePace pace_;
  LossLimit losses_;
  Worker worker_;
  Progress progress_;
  Clock::time_point began_ = Clock::now();
  std::string stage_;
  std::optional<Result> hang_ = entry().hang();  // What a resumed probe was running when the machine went down.
  double attempt_s_ = 0;                         // How long the last attempt took.
};

}  // namespace

void probe_device(const LocalDevice& device, Journal& journal, std::size_t entry, const ProbeSettings& settings) {
  Prober(device, journal, entry, settings).run();
}

}  // namespace vkvet
