#include "workflows/doctor/engine.hpp"

#include <algorithm>
#include <set>

#include "base/core/error.hpp"
#include "base/os/files.hpp"
#include "base/os/host/environment.hpp"
#include "base/text/lines.hpp"
#include "base/text/text.hpp"
#include "db/import/report.hpp"
#include "engines/ggml/logs/test_output.hpp"

namespace vkvet {
namespace fs = std::filesystem;
namespace {

// The names of a process's cases are one argument, which Linux limits to 128 KiB.
constexpr std::size_t kMostFilterBytes = 64 << 10;
constexpr std::size_t kMostProgramBytes = std::size_t{2} << 30;
constexpr std::size_t kMostQuotedBytes = 300;

// With no room for a tensor, the backend refuses every case, and the program names each without running it. Its own
// `support` mode leaves out the cases of fused operations.
constexpr std::string_view kRefuseEverything = "GGML_VK_FORCE_MAX_BUFFER_SIZE=1";

std::string_view last_line(std::string_view log) {
  std::string_view last;
  while (!log.empty()) {
    const std::string_view line = trimmed(take_line(log));
    last = line.empty() ? last : line;
  }
  return last.substr(0, kMostQuotedBytes);
}

// The program exits with 1 after a wrong result, so the exit code alone does not tell.
bool ran_to_its_end(const Completed& completed) { return contains(completed.output, " backends passed"); }

std::string hash_build(const fs::path& program, std::string_view log) {
  constexpr std::string_view kLoaded = "loaded Vulkan backend from ";
  fs::path backend = "libggml-vulkan.so";
  if (const std::size_t found = log.find(kLoaded); found != std::string_view::npos) {
    log.remove_prefix(found + kLoaded.size());
    backend = take_line(log);
  }
  backend = program.parent_path() / backend;
  // A static build has its backend inside.
  return content_hash(content_hash(read_file(program, kMostProgramBytes)) +
                      (fs::is_regular_file(backend) ? content_hash(read_file(backend, kMostProgramBytes)) : ""));
}

// Gives the case what ended the program.
void conclude_from_death(Result& result, const Completed& completed) {
  result.outcome = completed.ending.timed_out ? Outcome::kTimeout : Outcome::kCrash;
  result.detail = "test-backend-ops " + completed.ending.describe();
  result.log = completed.log;
  // "terminate called" comes before the line that names the exception, so the most specific sign wins.
  for (std::string_view rest = completed.log; !rest.empty() && result.outcome == Outcome::kCrash;) {
    const std::string_view line = trimmed(take_line(rest));
    if (const std::optional<Outcome> fault = announced_fault(line)) {
      result.outcome = *fault;
      result.detail =
          formatted("test-backend-ops {}: {}", completed.ending.describe(), line.substr(0, kMostQuotedBytes));
    }
  }
}

// A case that the program has twice keeps its failure.
void record(std::vector<Result>& results, Result result) {
  result.failures = is_failure(result.outcome) ? 1 : 0;
  const auto earlier = std::ranges::find(results, result.case_id, &Result::case_id);
  if (earlier == results.end()) {
    results.push_back(std::move(result));
  } else if (result.failures > 0) {
    results.erase(earlier);
    results.push_back(std::move(result));
  }
}

// The program does not name a case that it could not allocate.
Result unreported(std::string_view name, const Completed& completed) {
  Result result = planned_engine_result(name);
  const bool no_memory = contains(completed.output, "failed to allocate");
  result.outcome = no_memory ? Outcome::kOutOfMemory : Outcome::kSkipped;
  result.detail = no_memory ? "ggml could not allocate its tensors" : "test-backend-ops gave no verdict on it";
  return result;
}

// The program names a case only once it has run, so the one that ended it is the next in its order.
std::vector<Result> read_results(const std::vector<std::string_view>& expected, const Completed& completed) {
  std::vector<Result> results;
  auto next = expected.begin();
  for (const GgmlTest& test : read_ggml_tests(completed.output)) {
    const auto reported = std::find(next, expected.end(), test.name());
    if (reported == expected.end()) {
      continue;
    }
    for (; next != reported; ++next) {
      record(results, unreported(*next, completed));
    }
    ++next;
    Result result = planned_engine_result(*reported);
    result.outcome = test.outcome;
    result.detail = test.detail;
    // A verdict that was still in the program's buffer when the next case ended it: this one runs again.
    if (test.outcome != Outcome::kSkipped || ran_to_its_end(completed)) {
      record(results, std::move(result));
    }
  }
  if (ran_to_its_end(completed)) {
    std::for_each(next, expected.end(), [&](auto name) { record(results, unreported(name, completed)); });
  } else {
    Result fatal = planned_engine_result(next != expected.end() ? *next : expected.back());
    conclude_from_death(fatal, completed);
    record(results, std::move(fatal));
  }
  return results;
}

}  // namespace

fs::path find_test_backend_ops(const fs::path& path) {
  for (const fs::path& candidate :
       {path, path / "test-backend-ops", path / "bin/test-backend-ops", path / "build/bin/test-backend-ops"}) {
    if (is_program(candidate)) {
      return fs::absolute(candidate);
    }
  }
  throw InputError(formatted(
      "{} is neither a program nor a folder with test-backend-ops in it, in bin/ or in build/bin/", path.string()));
}

Result planned_engine_result(std::string_view name) {
  return {.case_id = std::string(name),
          .variant = "default",
          .family = std::string(name.substr(0, name.find('('))),
          .engine = std::string(kGgmlEngine)};
}

Engine::Engine(fs::path program, LocalDevice device, const std::string& params, Seconds patience)
    : program_(std::move(program)), device_(std::move(device)), patience_(patience) {
  const Completed listing = list({"-p", params});
  if (!ran_to_its_end(listing)) {
    throw std::runtime_error(formatted("{} {} while it listed its cases: {}", program_.string(),
                                       listing.ending.describe(), printable(last_line(listing.log))));
  }
  for (const GgmlTest& test : read_ggml_tests(listing.output)) {
    cases_.push_back(test.name());
  }
  hash_ = hash_build(program_, listing.log);
}

std::vector<Result> Engine::run_some(std::span<const std::string> names, const Switches& switches,
                                     const std::function<void(std::size_t)>& starting) const {
  std::set<std::string_view> chosen;
  for (std::size_t index = 0, bytes = 0; index < names.size() && bytes < kMostFilterBytes; ++index) {
    chosen.insert(names[index]);
    bytes += names[index].size() + 1;
  }
  std::vector<std::string_view> expected;
  std::ranges::copy_if(cases_, std::back_inserter(expected), [&](const auto& name) { return chosen.contains(name); });
  const Completed completed = run({"-o", join(chosen, ",")}, switches, starting);
  // A crash in the first case takes the unflushed banner along. If the device is gone instead, no case is to blame.
  if (!opened_device(completed)) {
    list({"-o", names.front()});
  }
  return read_results(expected, completed);
}

Completed Engine::run(std::vector<std::string> arguments, const Switches& switches,
                      const std::function<void(std::size_t)>& starting) const {
  arguments.insert(arguments.begin(), {program_, "test", "-b", "Vulkan0"});
  // The program looks for its backends in the working folder.
  Command command{std::move(arguments), driver_environment(device_.manifest), program_.parent_path()};
  // The user's own settings may be a cure from last time, which would hide what it cures.
  for (const auto& [name, value] : environment_variables()) {
    if (name.starts_with("GGML_VK_")) {
      command.environment[name] = std::nullopt;
    }
  }
  command.environment["GGML_VK_VISIBLE_DEVICES"] = std::to_string(device_.index);
  for (const std::string_view setting : switches) {
    command.environment[std::string(split(setting, '=').front())] = split(setting, '=').back();
  }

  Process process(command);
  process.close_input();
  Completed completed;
  std::size_t done = 0;
  starting(done);
  auto deadline = after(patience_);
  while (const auto line = process.read_line(deadline)) {
    if (completed.output.size() > kMaxReportBytes) {
      throw std::runtime_error(formatted("{} printed over {}", program_.string(), format_bytes(kMaxReportBytes)));
    }
    completed.output += *line + '\n';
    // Only a case's line is progress: a driver may chatter while it hangs.
    if (contains(*line, "): ")) {
      starting(++done);
      deadline = after(patience_);
    }
  }
  completed.ending = process.finish(deadline);
  completed.log = process.take_log();
  return completed;
}

bool Engine::opened_device(const Completed& completed) const {
  return contains(completed.output, concat("Device description: ", device_.device.name, "\n"));
}

Completed Engine::list(std::vector<std::string> filter) const {
  Completed completed = run(std::move(filter), {kRefuseEverything}, [](std::size_t) {});
  if (opened_device(completed)) {
    return completed;
  }
  const std::string_view said = last_line(completed.log);
  if (contains(said, "no test case matches")) {
    throw std::runtime_error("the engine has no case that fits --params");
  }
  throw std::runtime_error(
      formatted("{} did not open {}: it {}{}{}. It must be ggml's test-backend-ops, built with the Vulkan backend, and "
                "--params a valid regular expression",
                program_.string(), printable(device_.device.name), completed.ending.describe(),
                said.empty() ? "" : " after: ", printable(said)));
}

}  // namespace vkvet
