#include "probe/supervision/worker.hpp"

#include <algorithm>
#include <cmath>
#include <iostream>
#include <nlohmann/json.hpp>

#include "base/core/error.hpp"
#include "base/os/host/environment.hpp"
#include "base/os/system.hpp"
#include "base/text/text.hpp"
#include "probe/supervision/host_blame.hpp"
#include "probe/supervision/notes.hpp"
#include "quirks/model/setup.hpp"

namespace vkvet {
namespace {

constexpr int kMostVoidAttempts = 3;
// The two clocks whose difference tells of a suspend are not read at the same instant.
constexpr Seconds kLeastSuspend{1};

// A driver that aborts usually says why just before; LLVM then goes on to dump what it was compiling.
std::string with_last_words(const std::string& sentence, std::string_view log) {
  constexpr std::size_t kMostBytes = 160;
  if (const std::size_t error = log.rfind("ERROR"); error != std::string::npos) {
    log = log.substr(0, log.find('\n', error));
  }
  log = trimmed(log);
  const std::string_view line = log.substr(log.rfind('\n') + 1);
  return line.empty() ? sentence : formatted("{}: {}", sentence, printable(line.substr(0, kMostBytes)));
}

bool has_layers(const LocalDevice& device) { return current_setup(device.device).contains("layers"); }

bool loader_is_verbose() { return environment_variable("VK_LOADER_DEBUG").has_value(); }

}  // namespace

Worker::Worker(LocalDevice device, Deadlines deadlines) : device_(std::move(device)), deadlines_(deadlines) {}

void Worker::open() {
  if (process_) {
    return;
  }
  std::vector<std::string> arguments{case_features_ ? "run-cases" : "run", std::to_string(device_.index)};
  std::ranges::copy(case_features_.value_or(std::vector<std::string>()), std::back_inserter(arguments));
  Command command = worker_command(device_.manifest, arguments);
  if (has_layers(device_) && !loader_is_verbose()) {
    // The loader leaves out a layer that it cannot load, and says so only when asked. Silence would look like approval.
    command.environment["VK_LOADER_DEBUG"] = "error";
  }
  suspended_at_start_ = time_suspended();
  try {
    process_.emplace(command);
  } catch (const std::system_error& error) {
    throw DeviceUnavailable(error.what());
  }
  last_result_.clear();
  compiles_ahead_ = false;
  const auto deadline = after(deadlines_.compile);
  const std::optional<Event> event = next_event(deadline);
  std::string reason;
  if (!event) {
    const Ending ending = process_->finish(deadline);
    reason = with_last_words("the worker " + ending.describe(), take_log());
  } else if (event->kind == Event::Kind::kFatal) {
    reason = event->message;
  } else if (!event->device || event->device->uuid != device_.uuid || event->device->device != device_.device) {
    reason = "another device or driver build has taken its place";
  } else {
    notes_.insert(event->notes.begin(), event->notes.end());
    take_log();  // What was printed so far is about no result.
    return;
  }
  if (const auto shortage = process_->shortage(0)) {
    reason += "; " + shortage->description;
  }
  process_.reset();
  throw DeviceUnavailable(formatted("cannot open {}: {}", printable(device_.device.name), reason));
}

void Worker::close() {
  if (!process_) {
    return;
  }
  const Ending ending = process_->finish(after(deadlines_.run));
  const std::string log = take_log();
  if (!ending.clean() && !ending.host_cause) {
    const std::string_view last = last_result_.empty() ? std::string_view("the device") : last_result_;
    notes_[kTeardownNote] =
        with_last_words(formatted("the worker {} after it had reported {}", ending.describe(), last), log);
  }
  process_.reset();
}

void Worker::compile_ahead(Job job, std::span<const Result> planned) {
  // Software drivers leave most of compiling to the first dispatch.
  if (planned.size() < 2 || device_.is_software()) {
    return;
  }
  job.case_id = planned.front().case_id;
  job.variant = planned.front().variant;
  std::ranges::transform(planned, std::back_inserter(job.compile_ahead), &Result::id);
  prepare_for(job);
  open();
  const Attempt attempt = attempt_job(job, planned.front());
  const Result& result = attempt.result;
  if (is_failure(result.outcome)) {
    notes_[kCompileAheadNote] = formatted("{} while the shaders of {} were compiled at once: {}",
                                          to_string(result.outcome), count_of(planned.size(), "result"), result.detail);
  }
  if (attempt.is_void || is_failure(result.outcome)) {
    process_.reset();
  }
}

void Worker::prepare_for(const Job& job) {
  if (const auto needed = job.shader_case ? std::optional(job.shader_case->enable) : std::nullopt;
      needed != case_features_) {
    close();
    case_features_ = needed;
  }
}

Result Worker::run(const Job& job, const Result& planned) {
  prepare_for(job);
  const Attempt attempt = undisturbed_attempt(job, planned);
  const bool has_several_suspects = is_failure(attempt.result.outcome) && attempt.tunings.size() > 1;
  return has_several_suspects ? find_fatal_tuning(job, planned, attempt) : attempt.result;
}

// The worker died while it compiled several tunings at once. Each is tried alone.
Result Worker::find_fatal_tuning(Job job, const Result& planned, const Attempt& death) {
  job.tuning_s = 0;
  job.timing_s = 0;
  for (const Tuning& tuning : death.tunings) {
    job.tuning = tuning;
    if (Result alone = undisturbed_attempt(job, planned).result; is_failure(alone.outcome)) {
      return alone;
    }
  }
  Result result = death.result;
  result.detail +=
      formatted("; this tuning was one of {} being compiled, of which none fails alone", death.tunings.size());
  return result;
}

Worker::Attempt Worker::undisturbed_attempt(const Job& job, const Result& planned) {
  Attempt attempt;
  for (int tries = 0; tries == 0 || (attempt.is_void && tries < kMostVoidAttempts); ++tries) {
    open();
    attempt = attempt_job(job, planned);
    // A failure may have damaged the process or the inputs that it keeps, and the next job must not be blamed for that.
    if (attempt.is_void || is_failure(attempt.result.outcome)) {
      process_.reset();
    }
  }
  Result& result = attempt.result;
  result.attempts = 1;
  result.failures = is_failure(result.outcome) ? 1 : 0;
  if (result.outcome != Outcome::kPass) {
    result.samples_us.clear();
  }
  if (attempt.blames_host || result.skip == SkipReason::kInternalError) {
    notes_.try_emplace(kIncompleteNote, concat(result.id(), ": ", result.detail));
    process_.reset();
  }
  return attempt;
}

Worker::Attempt Worker::attempt_job(const Job& job, const Result& planned) {
  const std::uint32_t pauses_before = process_->pauses();
  process_->write_line(dump_json(job));
  Attempt attempt{.result = planned};
  attempt.result.tuning = job.tuning;
  Seconds allowed = allowance(attempt.compiling);
  auto deadline = after(allowed);
  std::optional<Event> event = next_event(deadline);
  const bool died_between_jobs = !event && !last_result_.empty() && !compiles_ahead_ && !process_->is_past(deadline);
  while (event && event->is_progress()) {
    attempt.compiling = event->kind == Event::Kind::kCompiling;
    if (!event->tunings.empty()) {
      attempt.tunings = event->tunings;
      attempt.result.tuning = event->tunings.front();
    }
    allowed = allowance(attempt.compiling);
    deadline = after(allowed);
    event = next_event(deadline);
  }
  if (died_between_jobs) {
    close();
    attempt.is_void = true;
    return attempt;
  }
  if (event) {
    take_answer(attempt, *event);
  } else {
    take_death(attempt, process_->finish(deadline), allowed);
    void_if_compiling_ahead(attempt);
  }
  void_if_paused(attempt, pauses_before);
  if (!event || !event->result) {
    process_.reset();
  }
  return attempt;
}

void Worker::take_answer(Attempt& attempt, const Event& event) {
  Result& result = attempt.result;
  last_log_ = take_log();
  attempt.tunings.clear();
  compiles_ahead_ = event.compiles_ahead;
  if (event.result) {
    result = *event.result;
    last_result_ = result.id();
  } else {
    result.outcome = Outcome::kSkipped;
    result.skip = SkipReason::kInternalError;
    result.detail = "vkvet's worker could not run it: " + event.message;
  }
  if (is_failure(result.outcome)) {
    result.log += last_log_;
  }
  if (!event.result || shortage_can_explain(result.outcome, attempt.compiling, device_.is_software())) {
    attempt.excuse(process_->shortage(result.size.bytes));
  }
}

void Worker::take_death(Attempt& attempt, const Ending& ending, Seconds allowed) {
  Result& result = attempt.result;
  const std::string_view phase = attempt.compiling ? "compiling" : "running";
  result.log = take_log();
  if (ending.timed_out) {
    result.outcome = Outcome::kTimeout;
    result.detail = formatted("no progress for {:g} s while {}", allowed.count(), phase);
  } else {
    result.outcome = Outcome::kCrash;
    result.detail = with_last_words(formatted("the worker {} while {}", ending.describe(), phase), result.log);
  }
  if (shortage_can_explain(result.outcome, attempt.compiling, device_.is_software())) {
    attempt.excuse(ending.host_cause ? ending.host_cause : process_->shortage(result.size.bytes));
  }
  // Earlier jobs may have used up its CPU time or its files. A lack of memory is not provoked twice.
  attempt.is_void = result.skip == SkipReason::kHost && !last_result_.empty();
}

// A GPU that hangs is not waiting for the compiler, and must not be made to hang again.
void Worker::void_if_compiling_ahead(Attempt& attempt) {
  const Result& result = attempt.result;
  const bool may_be_the_compiler =
      result.outcome == Outcome::kCrash || (result.outcome == Outcome::kTimeout && attempt.compiling);
  if (compiles_ahead_ && may_be_the_compiler) {
    // The compiler's thread may have had its last words just before the previous job's answer.
    const std::string detail = trimmed(result.log).empty() ? with_last_words(result.detail, last_log_) : result.detail;
    notes_[kCompileAheadNote] =
        formatted("{} while shaders were compiled in the background: {}", to_string(result.outcome), detail);
    attempt.is_void = true;
  }
}

void Worker::void_if_paused(Attempt& attempt, std::uint32_t pauses_before) const {
  // A GPU may come back from a suspend without its memory, or lost.
  const bool was_suspended = time_suspended() - suspended_at_start_ > kLeastSuspend;
  if (was_suspended || (process_->pauses() != pauses_before && pause_can_spoil(attempt.result))) {
    attempt.excuse(HostCause{.description = was_suspended ? "the machine was suspended" : "it was paused"});
    attempt.is_void = true;
  }
}

void Worker::Attempt::excuse(const std::optional<HostCause>& cause) {
  if (cause) {
    blame_host(*cause, result);
    blames_host = true;
  }
}

Seconds Worker::allowance(bool compiling) const {
  const Seconds given = compiling ? deadlines_.compile : deadlines_.run;
  // A hung GPU is not waiting for a core.
  if (deadlines_.exact || !(compiling || device_.is_software())) {
    return given;
  }
  constexpr double kMostStretch = 5;
  const double stretch = std::floor(std::clamp(load_per_core(), 1.0, kMostStretch));
  return (compiling ? given : given + deadlines_.compile) * stretch;
}

std::string Worker::take_log() {
  std::string log = process_->take_log();
  // Whoever turns on a layer such as validation wants to hear from it, also about a pass.
  if (!log.empty() && (has_layers(device_) || loader_is_verbose())) {
    for (const std::string_view line : split(log, '\n')) {
      std::cerr << printable(line) + '\n';
    }
  }
  return log;
}

std::optional<Event> Worker::next_event(Clock::time_point deadline) {
  while (const auto line = process_->read_line(deadline)) {
    try {
      return parse_json(*line).get<Event>();
    } catch (const InputError&) {
      // Half a line from a dying worker, or a driver's scribble: it is no sign of progress.
      if (process_->is_past(deadline)) {
        break;
      }
    }
  }
  return std::nullopt;
}

}  // namespace vkvet
