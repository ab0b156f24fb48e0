#include "workflows/program/verdict.hpp"

#include <algorithm>
#include <array>

#include "base/core/strings.hpp"
#include "engines/logs/common_errors.hpp"

namespace vkvet {
namespace {

// In the order of RunSymptom.
constexpr std::array<std::string_view, 10> kSymptomNames{"none",           "device_lost", "hang",         "signal",
                                                         "exit_code",      "test_failed", "wrong_output", "left_device",
                                                         "wrong_dispatch", "unjudged"};

RunVerdict verdict_on_ending(const Ending& ending) {
  const std::string detail = "it " + ending.describe();
  if (ending.signal == 0) {
    return {.symptom = RunSymptom::kExitCode, .code = ending.exit_code, .detail = detail};
  }
  const std::optional<HostCause> cause = cause_of_signal(ending.signal, Seconds(0));
  return {.symptom = RunSymptom::kSignal,
          .code = ending.signal,
          .detail = cause ? concat(detail, ": ", cause->description) : detail};
}

// The layer does not see a loss in a process that it is not in, nor one that a layer above it reports.
bool says_device_was_lost(const CommandRun& run) {
  return std::ranges::any_of(common_errors(), [&](const ErrorSign& sign) {
    return sign.symptom == Symptom::kDeviceLost && sign.pattern.occurs_in(run.errors);
  });
}

}  // namespace

std::string_view to_string(RunSymptom symptom) { return kSymptomNames.at(static_cast<std::size_t>(symptom)); }

RunVerdict judge(const ProgramRun& run, const std::optional<ExpectedOutput>& expected) {
  const bool ended_badly = run.program.ending && !run.program.ending->clean();
  if (run.vulkan.lost_device() || (ended_badly && says_device_was_lost(run.program))) {
    return {.symptom = RunSymptom::kDeviceLost, .detail = "it lost the device"};
  }
  if (run.hang) {
    return {.symptom = RunSymptom::kHang, .detail = concat(run.test ? "its test " : "it ", *run.hang)};
  }
  if (ended_badly) {
    return verdict_on_ending(*run.program.ending);
  }
  if (run.test && run.test->ending && !run.test->ending->clean()) {
    const Ending& ending = *run.test->ending;
    return {.symptom = RunSymptom::kTestFailed, .code = ending.exit_code, .detail = "its test " + ending.describe()};
  }
  if (const auto difference = expected ? expected->difference(run.work()) : std::nullopt) {
    return {.symptom = RunSymptom::kWrongOutput,
            .detail = difference->detail,
            .bytes_agreeing = difference->bytes_agreeing};
  }
  return {};
}

}  // namespace vkvet
