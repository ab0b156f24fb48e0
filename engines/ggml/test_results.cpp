#include "engines/ggml/test_results.hpp"

#include <algorithm>

#include "base/text/lines.hpp"
#include "base/text/text.hpp"
#include "engines/ggml/engine.hpp"
#include "engines/ggml/logs/test_output.hpp"

namespace vkvet {
namespace {

// The result of the case that ended the program.
Result fatal_result(std::string_view name, const Completed& completed) {
  Result result = planned_ggml_result(name);
  result.detail = "test-backend-ops " + completed.ending.describe();
  if (const std::optional<HostCause>& cause = completed.ending.host_cause) {
    result.outcome = cause->is_memory ? Outcome::kOutOfMemory : Outcome::kSkipped;
    result.detail += concat(": ", cause->description);
    return result;
  }
  result.outcome = completed.ending.timed_out ? Outcome::kTimeout : Outcome::kCrash;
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
  return result;
}

// The program does not name a case that it could not allocate.
Result unreported_result(std::string_view name, const Completed& completed) {
  Result result = planned_ggml_result(name);
  const bool no_memory = contains(completed.output, "failed to allocate");
  result.outcome = no_memory ? Outcome::kOutOfMemory : Outcome::kSkipped;
  result.detail = no_memory ? "ggml could not allocate its tensors" : "test-backend-ops gave no verdict on it";
  return result;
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

}  // namespace

Result planned_ggml_result(std::string_view name) {
  return {.case_id = std::string(name),
          .variant = "default",
          .family = std::string(text_before(name, '(')),
          .engine = std::string(kGgmlEngine)};
}

bool ran_to_its_end(const Completed& completed) { return contains(completed.output, " backends passed"); }

std::vector<Result> read_ggml_results(std::span<const std::string_view> expected, const Completed& completed) {
  const bool finished = ran_to_its_end(completed);
  std::vector<Result> results;
  auto next = expected.begin();
  const auto pass_over_until = [&](auto end) {
    for (; next != end; ++next) {
      record(results, unreported_result(*next, completed));
    }
  };
  for (const GgmlTest& test : read_ggml_tests(completed.output)) {
    const auto reported = std::find(next, expected.end(), test.name());
    if (reported == expected.end()) {
      continue;
    }
    pass_over_until(reported);
    ++next;
    Result result = planned_ggml_result(*reported);
    result.outcome = test.outcome;
    result.detail = test.detail;
    // A verdict that was still in the program's buffer when the next case ended it: this one runs again.
    if (test.outcome != Outcome::kSkipped || finished) {
      record(results, std::move(result));
    }
  }
  if (finished) {
    pass_over_until(expected.end());
  } else {
    // The program names a case only once it has run, so the one that ended it is the next in its order.
    record(results, fatal_result(next != expected.end() ? *next : expected.back(), completed));
  }
  return results;
}

}  // namespace vkvet
