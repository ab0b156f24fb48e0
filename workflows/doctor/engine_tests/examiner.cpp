#include "workflows/doctor/engine_tests/examiner.hpp"

#include <algorithm>

#include "base/text/text.hpp"
#include "quirks/model/privacy.hpp"
#include "workflows/doctor/engine_tests/case_cures.hpp"
#include "workflows/doctor/engine_tests/selection.hpp"

namespace vkvet {
namespace {

// A driver that can run nothing would otherwise cost a process for each of thousands of cases.
constexpr std::size_t kMostCrashesWithoutPass = 8;
constexpr std::size_t kMostResetsOfOperation = 2;  // Without --risky.

bool ends_process(Outcome outcome) { return is_failure(outcome) && outcome != Outcome::kWrong; }

bool is_pass(Outcome outcome) { return outcome == Outcome::kPass; }

std::unique_ptr<EngineTests> open_tests(const LocalDevice& device, const ExaminationRequest& request) {
  return request.engine->open_tests({.program = request.program,
                                     .driver = driver_environment(device.manifest),
                                     .device_index = device.index,
                                     .device_name = device.device.name,
                                     .params = request.params,
                                     .case_timeout = request.case_timeout});
}

class Examiner {
 public:
  Examiner(const LocalDevice& device, const ExaminationRequest& request, const CaseHistory& history,
           Examination& examination)
      : request_(request),
        history_(history),
        examination_(examination),
        tests_(open_tests(device, request)),
        runner_(*tests_, request.home, request.risky, progress_) {}

  void examine() {
    for (const SelectedOperation& operation :
         select_cases(*tests_, request_.operations, request_.cases_per_operation, history_.failures)) {
      examination_.engine_cases[operation.name] = operation.total;
      test(operation);
    }
    cure_failures(examination_, request_.engine->switches(), runner_);
  }

  // Policy takes an operation's cures from its newest examination, so this one repeats those that it did not disprove.
  void keep_earlier_cures() {
    for (const auto& [name, earlier] : history_.failures) {
      const bool is_gone = request_.params.empty() && std::ranges::count(tests_->cases(), name) == 0;
      const bool operation_was_examined = count(earlier.operation, [](Outcome) { return true; }) > 0;
      if (earlier.cure.empty() || is_gone || !operation_was_examined) {
        continue;
      }
      if (examination_.find(name) == nullptr) {
        skip(name, "it was not tried again");
      }
      ExaminedCase& examined = *examination_.find(name);
      const Outcome outcome = examined.result.outcome;
      const bool is_open = examined.needs_cure() || outcome == Outcome::kSkipped || outcome == Outcome::kOutOfMemory;
      if (is_open && examined.no_cure != NoCure::kNoSwitchHelps) {
        examined.cure = earlier.cure;
      }
    }
  }

 private:
  std::size_t count(std::string_view operation, bool (*has)(Outcome)) const {
    return static_cast<std::size_t>(std::ranges::count_if(examination_.cases, [&](const ExaminedCase& examined) {
      return examined.result.family == operation && has(examined.result.outcome);
    }));
  }

  void skip(const std::string& name, std::string reason) {
    Result result = tests_->planned(name);
    result.detail = std::move(reason);
    examination_.cases.push_back({.result = std::move(result)});
  }

  // Why the case is expected to reset the GPU; empty if it is not.
  std::optional<std::string> risk_of(const std::string& name) const {
    const auto earlier = history_.failures.find(name);
    if (earlier != history_.failures.end() && resets_gpu(earlier->second.outcome)) {
      return formatted("it ended in {} before", to_string(earlier->second.outcome));
    }
    Result planned = tests_->planned(name);
    planned.features = tests_->likely_features(name);
    return reset_risk(history_.policy, planned);
  }

  std::optional<std::string> reason_to_stop(const std::string& operation) const {
    if (!runner_.may_go_on() || (!request_.risky && count(operation, resets_gpu) >= kMostResetsOfOperation)) {
      return "the device was lost or hung repeatedly; --risky goes on";
    }
    if (count(operation, ends_process) >= kMostCrashesWithoutPass && count(operation, is_pass) == 0) {
      return formatted("{} cases of {} ended the program and none passed", kMostCrashesWithoutPass, operation);
    }
    return std::nullopt;
  }

  void test(const SelectedOperation& operation) {
    std::vector<std::string> pending;
    for (const std::string& name : operation.cases) {
      if (const auto risk = request_.risky ? std::nullopt : risk_of(name)) {
        skip(name, *risk + "; --risky runs it");
      } else {
        pending.push_back(name);
      }
    }
    while (!pending.empty() && !reason_to_stop(operation.name)) {
      for (Result& result : runner_.run_some(pending, {})) {
        scrub(result);
        examination_.cases.push_back({.result = std::move(result)});
      }
    }
    const std::string reason = reason_to_stop(operation.name).value_or("");
    for (const std::string& name : pending) {
      skip(name, reason);
    }
    if (const std::size_t failed = count(operation.name, is_failure); failed > 0) {
      progress_.say(formatted("{}: {} of {} failed", operation.name, failed, count_of(operation.cases.size(), "case")));
    }
  }

  const ExaminationRequest& request_;
  const CaseHistory& history_;
  Examination& examination_;
  std::unique_ptr<EngineTests> tests_;
  Progress progress_;
  CaseRunner runner_;
};

}  // namespace

void examine(const LocalDevice& device, const ExaminationRequest& request, const CaseHistory& history,
             Examination& examination) {
  Examiner examiner(device, request, history, examination);
  try {
    examiner.examine();
  } catch (const std::runtime_error&) {
    examiner.keep_earlier_cures();
    throw;
  }
  examiner.keep_earlier_cures();
}

}  // namespace vkvet
