#include "workflows/explain/triage/evidence.hpp"

#include "base/text/text.hpp"

namespace vkvet {
namespace {

std::string place_of_crash(const Situation& situation) {
  const std::optional<std::string>& os = situation.device->device().os;
  if (os == "windows") {
    return "the faulting module that Event Viewer names";
  }
  if (os == "android") {
    return "the backtrace from logcat or a debugger";
  }
  return os == "linux" ? "a backtrace (gdb -ex run -ex bt --args PROGRAM)" : "a debugger's backtrace";
}

}  // namespace

std::string whole_log(const Situation& situation) {
  const std::string_view option = situation.program->full_log;
  return option.empty() ? "the program's whole log" : formatted("the program's whole log ({})", option);
}

std::string missing_evidence_step(const Situation& situation) {
  const std::string log = whole_log(situation);
  const bool is_only_told = situation.failure->witness == ShownFailure::Witness::kAuthor;
  const bool has_backtrace = holds(situation, Circumstance::kHasBacktrace);
  switch (symptom_of(situation)) {
    case Symptom::kCrash:
      return has_backtrace || holds(situation, Circumstance::kFailedAssertion) ||
                     holds(situation, Circumstance::kCrashInDriver)
                 ? ""
                 : formatted("Get {}, which shows whether it dies in the driver.", place_of_crash(situation));
    case Symptom::kHang:
      return has_backtrace
                 ? ""
                 : "While it hangs, see whether memory is full or the system's log shows a GPU reset, and take a "
                   "debugger's backtrace.";
    case Symptom::kLoadFailure:
      return formatted("Look for the first error in {}: the line that tells of the failed load only follows from it.",
                       log);
    case Symptom::kOutOfMemory:
      return is_only_told ? formatted("Get {}, and hold the sizes of its buffers against the GPU's free memory.", log)
                          : "";
    default:
      return "";
  }
}

std::string operation_test_step(const Situation& situation) {
  const OperationTest& test = situation.program->operation_test;
  const bool is_open = !test.step.empty() && !situation.clues->has_word(std::string(test.word));
  return is_open ? formatted("To find the operation that goes wrong, {}.", test.step) : "";
}

std::string comparison_step(const Situation& situation, std::string_view runs) {
  const std::string_view profiler = situation.engine != nullptr ? situation.engine->profiler : "";
  switch (symptom_of(situation)) {
    case Symptom::kSlow:
      return formatted("Profile {}{}, to see which operations differ.", runs,
                       profiler.empty() ? "" : concat(" (", profiler, ")"));
    case Symptom::kWrong:
      return operation_test_step(situation);
    case Symptom::kCrash:
    case Symptom::kHang:
      return missing_evidence_step(situation);
    case Symptom::kUnclear:
    case Symptom::kProgramError:
      return formatted("Compare {} between {}.", whole_log(situation), runs);
    case Symptom::kDeviceLost:
    case Symptom::kCompileError:
    case Symptom::kBufferTooLarge:
      return "";
    default:
      return formatted("Compare {} and the memory in use between {}.", whole_log(situation), runs);
  }
}

}  // namespace vkvet
