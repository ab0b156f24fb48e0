#include "probe/supervision/worker.hpp"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <iostream>
#include <nlohmann/json.hpp>

#include "base/core/error.hpp"
#include "base/os/system.hpp"
#include "base/text/table.hpp"
#include "base/text/text.hpp"
#include "quirks/model/setup.hpp"

namespace vkvet {
namespace {

// A driver that aborts usually says why just before; LLVM then goes on to dump what it was compiling.
std::string with_last_words(const std::string& sentence, std::string_view log) {
  const std::size_t error = log.rfind("ERROR");
  const std::string_view upto = trimmed(log.substr(0, error == std::string::npos ? error : log.find('\n', error)));
  const std::string_view line = upto.substr(upto.rfind('\n') + 1);
  return line.empty() ? sentence : formatted("{}: {}", sentence, printable(line.substr(0, 160)));
}

void explain_death(const Ending& ending, bool compiling, Seconds deadline, Result& result) {
  const std::string_view phase = compiling ? "compiling" : "running";
  if (ending.timed_out) {
    result.outcome = Outcome::kTimeout;
    result.detail = formatted("no progress for {:g} s while {}", deadline.count(), phase);
  } else if (ending.host_cause) {
    result.outcome = ending.host_cause->is_memory ? Outcome::kOutOfMemory : Outcome::kSkipped;
    result.detail = "the worker ended: " + ending.host_cause->description;
  } else {
    result.outcome = Outcome::kCrash;
    result.detail = with_last_words(formatted("the worker {} while {}", ending.describe(), phase), result.log);
  }
}

bool has_layers(const LocalDevice& device) { return current_setup(device.device).contains("layers"); }

}  // namespace

Worker::Worker(LocalDevice device, Deadlines deadlines) : device_(std::move(device)), deadlines_(deadlines) {}

void Worker::compile_ahead(std::span<const Result> planned) {
  // Software drivers leave most of compiling to the first dispatch.
  if (planned.size() > 1 && !device_.is_software()) {
    Job job{.case_id = planned[0].case_id, .variant = planned[0].variant};
    std::ranges::transform(planned, std::back_inserter(job.compile_ahead), &Result::id);
    run(job, planned[0]);
  }
}

void Worker::open() {
  if (process_) {
    return;
  }
  Command command = worker_command(device_.manifest, {"run", std::to_string(device_.index)});
  if (has_layers(device_) && std::getenv("VK_LOADER_DEBUG") == nullptr) {
    // The loader leaves out a layer that it cannot load, and says so only when asked. Silence would look like approval.
    command.environment["VK_LOADER_DEBUG"] = "error";
  }
  process_.emplace(command);
  last_result_.clear();
  const auto deadline = after(deadlines_.compile);
  std::optional<Event> event = next_event(deadline);
  while (event && event->kind != "ready" && event->kind != "fatal") {
    event = next_event(deadline);
  }
  std::string reason;
  if (!event) {
    const Ending ending = process_->finish(deadline);
    reason = with_last_words("the worker " + ending.describe(), take_log());
  } else if (event->kind == "fatal") {
    reason = event->message;
  } else if (!event->device || event->device->uuid != device_.uuid || event->device->device != device_.device) {
    reason = "another device or driver build has taken its place";
  } else {
    notes_.merge(event->notes);
    take_log();  // What was printed so far is about no result.
    return;
  }
  process_.reset();
  throw DeviceUnavailable(formatted("cannot open {}: {}", printable(device_.device.name), reason));
}

void Worker::close() {
  if (!process_) {
    return;
  }
  const Ending ending = process_->finish(after(deadlines_.run));
  if (const std::string log = take_log(); !ending.clean()) {
    const std::string_view last = last_result_.empty() ? std::string_view("the device") : last_result_;
    notes_["teardown"] =
        with_last_words(formatted("the worker {} after it had reported {}", ending.describe(), last), log);
  }
  process_.reset();
}

Result Worker::run(const Job& job, const Result& planned) {
  std::optional<Result> result;
  while (!result) {
    open();
    result = try_job(job, planned);
  }
  result->attempts = 1;
  result->failures = is_failure(result->outcome) ? 1 : 0;
  if (result->outcome != Outcome::kPass) {
    result->samples_us.clear();
  }
  // A failure may have damaged the process or the inputs that it keeps, and the next job must not be blamed for that.
  if (is_failure(result->outcome)) {
    process_.reset();
  }
  return *result;
}

std::optional<Result> Worker::try_job(const Job& job, const Result& planned) {
  process_->write_line(dump_json(job));
  bool begun = false;
  bool compiling = false;
  Result result = planned;
  result.tuning = job.tuning;
  Seconds allowed = allowance(compiling);
  auto deadline = after(allowed);
  while (const auto event = next_event(deadline)) {
    if (event->result && event->result->id() == planned.id()) {
      result = *event->result;
      const std::string log = take_log();
      result.log += is_failure(result.outcome) ? log : "";
      last_result_ = result.id();
      return result;
    }
    if (event->kind == "fatal") {
      process_.reset();
      result.outcome = Outcome::kSkipped;
      result.detail = "vkvet's worker could not run it: " + event->message;
      notes_["incomplete"] = result.detail;
      return result;
    }
    begun = true;
    compiling = event->kind == "compile";
    allowed = allowance(compiling);
    deadline = after(allowed);
  }
  const Ending ending = process_->finish(deadline);
  if (!begun && !last_result_.empty() && !ending.timed_out) {
    close();
    return std::nullopt;
  }
  result.log = take_log();
  process_.reset();
  explain_death(ending, compiling, allowed, result);
  return result;
}

Seconds Worker::allowance(bool compiling) const {
  const Seconds given = compiling ? deadlines_.compile : deadlines_.run;
  // A hung GPU is not waiting for a core.
  if (deadlines_.exact || !(compiling || device_.is_software())) {
    return given;
  }
  constexpr double kMostStretch = 5;
  const double stretch = std::clamp(load_per_core(), 1.0, kMostStretch);
  return (compiling ? given : given + deadlines_.compile) * std::floor(stretch);
}

std::string Worker::take_log() {
  std::string log = process_->take_log();
  // Whoever turns on a layer such as validation wants to hear from it, also about a pass.
  if (!log.empty() && (has_layers(device_) || std::getenv("VK_LOADER_DEBUG") != nullptr)) {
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
      if (Clock::now() >= deadline) {
        break;
      }
    }
  }
  return std::nullopt;
}

}  // namespace vkvet
