#include "probe/supervision/device_probe.hpp"

#include <algorithm>
#include <cmath>

#include "base/text/text.hpp"
#include "probe/supervision/attempts.hpp"
#include "probe/supervision/notes.hpp"
#include "quirks/compare/comparison.hpp"
#include "quirks/model/driver.hpp"
#include "quirks/model/shader_cases.hpp"

namespace vkvet {
namespace {

constexpr std::uint32_t kAttempts = 5;
// For a variant that has failed every attempt on this many cases, so that a dead driver is soon done with.
constexpr std::ptrdiff_t kCertainCases = 2;
constexpr std::uint32_t kAttemptsOnceCertain = 2;
// A GPU that is being reset may refuse to open for some seconds.
constexpr std::array<Seconds, 3> kWaitsToReopen{Seconds(0.5), Seconds(2), Seconds(5)};

Result skipped(Result planned, SkipReason reason, std::string detail) {
  planned.outcome = Outcome::kSkipped;
  planned.skip = reason;
  planned.detail = std::move(detail);
  return planned;
}

Seconds time_to_judge_a_case(const ProbeRequest& request) {
  constexpr std::array<double, kSuiteNames.size()> kBySuite{0.5, 2, 20};
  return Seconds(request.budget_s.value_or(kBySuite.at(static_cast<std::size_t>(request.suite_kind()))));
}

}  // namespace

DeviceProbe::DeviceProbe(const LocalDevice& device, Journal& journal, std::size_t entry, const ProbeSettings& settings)
    : device_(&device),
      journal_(&journal),
      entry_(entry),
      settings_(&settings),
      selection_(request()),
      suite_budget_(budget_for(request(), device.is_software())),
      losses_(settings.home),
      worker_(device, settings.deadlines),
      case_runner_({device.device, {}, device.capabilities}, time_to_judge_a_case(request())) {}

std::vector<Result> DeviceProbe::variants_of(const std::string& case_id) const {
  if (last_planned_.empty() || last_planned_.front().case_id != case_id) {
    last_planned_ = selection_.variants_of(case_id, device_->capabilities);
  }
  return last_planned_;
}

std::set<std::string> DeviceProbe::cases_besides_calibration() const {
  std::set<std::string> cases;
  std::ranges::transform(results(), std::inserter(cases, cases.end()), &Result::case_id);
  for (const CalibrationGrid& grid : calibration_grids(device_->is_software())) {
    for (const std::vector<std::string>* added : {&grid.cases, &grid.largest}) {
      for (const std::string& case_id : *added) {
        if (!selection_.has(case_id)) {
          cases.erase(case_id);
        }
      }
    }
  }
  return cases;
}

const Result* DeviceProbe::find_result(const Result& planned) const {
  const auto found = std::ranges::find_if(results(), [&](const Result& result) {
    return result.variant == planned.variant && result.case_id == planned.case_id;
  });
  return found != results().end() ? &*found : nullptr;
}

std::optional<Result> DeviceProbe::planned_result(const std::string& case_id, const std::string& variant) const {
  const std::vector<Result> variants = variants_of(case_id);
  const auto found = std::ranges::find(variants, variant, &Result::variant);
  return found == variants.end() ? std::nullopt : std::optional(*found);
}

std::optional<Result> DeviceProbe::as_skipped(const Result& planned) const {
  if (const auto reason = settings_->excluded ? settings_->excluded(planned) : std::nullopt) {
    return skipped(planned, SkipReason::kExcluded, *reason);
  }
  if (const auto risk = settings_->risky ? std::nullopt : reset_risk(planned)) {
    return skipped(planned, SkipReason::kResetRisk, *risk + "; --risky runs it");
  }
  return std::nullopt;
}

std::optional<std::string> DeviceProbe::reset_risk(const Result& planned) const {
  if (hang_ && planned.family == hang_->family && planned.variant == hang_->variant) {
    return concat(hang_->id(), ": ", hang_->detail);
  }
  if (entry().run.is_compile_only()) {
    return std::nullopt;  // Nothing reaches the GPU.
  }
  if (is_shader_case(planned.case_id) && request().folders->dispatch_of(planned).variant().may_reset_gpu) {
    return "its case says that it may reset the GPU";
  }
  if (auto risk = risk_within_run(planned, results())) {
    return risk;
  }
  return settings_->reset_risk ? settings_->reset_risk(planned) : std::nullopt;
}

Job DeviceProbe::job_for(const Result& planned) const {
  const bool has_budget = !selection_.is_named_in_full(planned.case_id);
  return {.case_id = planned.case_id,
          .variant = planned.variant,
          .seed = request().seed,
          .budget_s = has_budget ? std::optional(suite_budget_.result_s) : std::nullopt,
          .timing_s = suite_budget_.timing_s,
          .tuning = request().tuning,
          .uses = suite_budget_.uses,
          .beyond_limits = request().beyond_limits,
          .compile_only = entry().run.is_compile_only()};
}

void DeviceProbe::open() {
  progress_.say(formatted("Probing {}: {}", describe(device_->device), count_of(results().size(), "result")));
  progress_.doing("opening the device");
  worker_.open();
  if (!entry().in_flight.empty()) {
    journal_->note(entry_, {{kResumedNote, entry().interruption()}});
  }
  if (hang_ && !settings_->risky) {
    record(*hang_);
  }
  journal_->note(entry_, worker_.notes());
}

void DeviceProbe::compile_ahead(std::vector<Result> planned) {
  std::erase_if(planned, [&](const Result& each) { return is_shader_case(each.case_id) || as_skipped(each); });
  if (!planned.empty()) {
    compile_ahead(planned, job_for(planned.front()));
  }
}

void DeviceProbe::compile_ahead(std::span<const Result> planned, const Job& job) {
  progress_.doing("compiling shaders");
  reopen();
  worker_.compile_ahead(job, planned);
  const auto failure = worker_.notes().find(kCompileAheadNote);
  if (failure != worker_.notes().end() && !entry().run.notes.contains(kCompileAheadNote)) {
    progress_.say(failure->second);
    journal_->note(entry_, worker_.notes());
  }
}

void DeviceProbe::judge(const Result& planned) { judge(planned, job_for(planned)); }

void DeviceProbe::judge(const Result& planned, const Job& job) {
  if (const auto skip = as_skipped(planned)) {
    journal_->record(entry_, *skip, 0);
    return;
  }
  Result result = attempt(job);
  begin_rounds(result);
  journal_->record(entry_, result, attempt_s_);
  if (is_failure(result.outcome)) {
    settle(std::move(result), job);
  }
}

void DeviceProbe::judge_variants(const std::string& case_id, const std::function<bool(const Result&)>& wanted) {
  for (const Result& planned : variants_of(case_id)) {
    if (wanted(planned) && entry().is_pending(planned)) {
      judge(planned);
    }
  }
}

Result DeviceProbe::attempt(const Job& job) {
  const Result planned = planned_result(job.case_id, job.variant).value();
  if (is_shader_case(planned.case_id)) {
    return attempt_shader_case(job, planned);
  }
  Result result = run_job(job, planned);
  if (job.seed != request().seed) {
    result.seed = job.seed;
  }
  second_opinions_.review(result, job.seed);
  return result;
}

Result DeviceProbe::attempt_shader_case(const Job& job, const Result& planned) {
  progress_.doing(concat(stage_, " ", planned.id()));
  attempt_s_ = 0;
  auto [result, full_detail] = case_runner_.attempt(request().folders->dispatch_of(planned), job,
                                                    [&](const Job& staged) { return run_job(staged, planned); });
  throw_if_interrupted();
  if (!full_detail.empty() && said_in_full_.insert(result.id()).second) {
    settings_->take_full_detail ? settings_->take_full_detail(result, full_detail)
                                : progress_.say(concat(result.id(), ": ", full_detail));
  }
  return std::move(result);
}

Result DeviceProbe::run_job(const Job& job, const Result& planned) {
  wait_out_resets();
  progress_.doing(concat(stage_, " ", planned.id()));
  worker_.prepare_for(job);
  reopen();
  journal_->start(entry_, planned.id());
  const auto start = Clock::now();
  Result result = worker_.run(job, planned);
  attempt_s_ = seconds_since(start);
  if (resets_gpu(result.outcome) && !device_->is_software() && !job.compile_only) {
    losses_.note_loss();
  }
  return result;
}

void DeviceProbe::settle(Result result, Job job) {
  record(result);
  if (!is_failure(result.outcome)) {
    return;
  }
  job.tuning = result.tuning;
  job.seed = result.seed.value_or(request().seed);
  job.tuning_s = 0;
  job.budget_s.reset();
  for (std::uint32_t tried = result.attempts; is_failure(result.outcome) && tried < attempts_wanted(result); ++tried) {
    add_attempt(result, attempt(job));
    record(result);
  }
  progress_.say(formatted("{}: {}: {}", describe_outcome(result), result.id(), result.detail));
}

void DeviceProbe::record(const Result& result) {
  const auto known = entry().seconds.find(result.id());
  journal_->record(entry_, result, known != entry().seconds.end() ? known->second : attempt_s_);
}

std::uint32_t DeviceProbe::attempts_wanted(const Result& failed) const {
  if (resets_gpu(failed.outcome) && entry().run.is_compile_only()) {
    return kAttemptsOnceCertain;  // A hang harms nothing here, but each takes its whole deadline.
  }
  if (resets_gpu(failed.outcome) && !settings_->risky) {
    return 1;
  }
  const auto certain_cases = std::ranges::count_if(results(), [&](const Result& other) {
    return other.outcome == failed.outcome && other.failures == kAttempts && other.variant == failed.variant;
  });
  return certain_cases >= kCertainCases && failed.failures == failed.attempts ? kAttemptsOnceCertain : kAttempts;
}

void DeviceProbe::wait_out_resets() {
  const Seconds wait = device_->is_software() ? Seconds(0) : losses_.wait_needed();
  if (wait > Seconds(0)) {
    progress_.say(formatted("The GPU was reset twice within a minute: waiting {} s", std::ceil(wait.count())));
    progress_.doing("waiting after two resets");
    interruptible_sleep(wait);
  }
}

// A new worker that is ready shows that the device came back.
void DeviceProbe::reopen() {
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

void DeviceProbe::close_worker() {
  progress_.doing("closing the device");
  worker_.close();
}

void DeviceProbe::finish(const std::optional<std::string>& why_cut_short) {
  close_worker();
  journal_->note(entry_, worker_.notes());
  if (why_cut_short) {
    for (const Result& result : std::vector(results())) {
      if (entry().is_pending(result)) {
        journal_->record(entry_, skipped(result, SkipReason::kHost, *why_cut_short), 0);
      }
    }
    journal_->note(entry_, {{kIncompleteNote, *why_cut_short}});
  }
  journal_->finish(entry_);
}

}  // namespace vkvet
