#include "workflows/doctor/engine_tests/examination.hpp"

#include <algorithm>

#include "base/text/text.hpp"
#include "quirks/evidence/evidence.hpp"

namespace vkvet {
namespace {

// Keys of Result::traits, beside kCureTrait.
constexpr const char* kNoCureTrait = "no_cure";
constexpr const char* kWithCuresTrait = "with_cures";

// Keys of Run::notes.
constexpr const char* kRecheckNote = "with the cures";
constexpr const char* kEngineCasesNote = "cases of ";  // Before an operation.

// In the order of NoCure.
constexpr std::array<std::string_view, 5> kNoCureReasons{
    "not searched: the examination ended first",
    "not searched: each try may reset the GPU; --risky does it",
    "not searched: the searches for others found nothing; --op and --params can single it out",
    "it does not fail every time, or not pass every time with a switch, so a pass proves nothing",
    "no switch helps: it fails with each group of them, and with all together",
};

Result stored_result(const ExaminedCase& examined) {
  Result result = examined.result;
  if (!examined.cure.empty()) {
    result.traits[kCureTrait] = join(examined.cure, " ");
  } else if (examined.no_cure) {
    result.traits[kNoCureTrait] = describe(*examined.no_cure);
  }
  if (examined.with_all_cures) {
    result.traits[kWithCuresTrait] = to_string(*examined.with_all_cures);
  }
  return result;
}

Assignments stored_cure(const Result& result) {
  Assignments cure;
  if (const auto trait = result.traits.find(kCureTrait); trait != result.traits.end()) {
    for (const std::string_view assignment : split(trait->second, ' ')) {
      cure.emplace(assignment);
    }
  }
  return cure;
}

}  // namespace

std::string_view describe(NoCure reason) { return kNoCureReasons.at(static_cast<std::size_t>(reason)); }

std::string Recheck::describe() const {
  return formatted("{} of {} of {} pass", passed, count_of(cases, "case"), join(operations));
}

ExaminedCase* Examination::find(std::string_view name) {
  const auto found = std::ranges::find_if(cases, [&](const ExaminedCase& each) { return each.result.case_id == name; });
  return found != cases.end() ? &*found : nullptr;
}

Assignments Examination::all_cures() const {
  Assignments all;
  for (const ExaminedCase& examined : cases) {
    all.insert(examined.cure.begin(), examined.cure.end());
  }
  return all;
}

bool Examination::has_verdict() const {
  return std::ranges::any_of(cases, [](const ExaminedCase& each) { return is_verdict(each.result.outcome); });
}

Run to_run(const Examination& examination) {
  Run run = examination.header;
  std::ranges::transform(examination.cases, std::back_inserter(run.results), stored_result);
  for (const auto& [operation, count] : examination.engine_cases) {
    run.notes[kEngineCasesNote + operation] = std::to_string(count);
  }
  if (examination.recheck) {
    run.notes[kRecheckNote] = examination.recheck->describe();
  }
  return run;
}

EarlierFailures earlier_failures(std::span<const Run> runs) {
  EarlierFailures newest;
  for (const Run& run : runs) {
    for (const Result& result : run.results) {
      if (!result.engine.empty() && is_verdict(result.outcome)) {
        newest.try_emplace(result.case_id, EarlierFailure{result.family, result.outcome, stored_cure(result)});
      }
    }
  }
  std::erase_if(newest, [](const auto& entry) { return !is_failure(entry.second.outcome); });
  return newest;
}

}  // namespace vkvet
