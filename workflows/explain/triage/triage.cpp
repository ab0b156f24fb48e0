#include "workflows/explain/triage/triage.hpp"

#include <algorithm>
#include <array>

#include "base/text/text.hpp"
#include "engines/logs/common_advice.hpp"
#include "workflows/explain/triage/remedies.hpp"
#include "workflows/explain/triage/trials.hpp"

namespace vkvet {
namespace {

std::string sentences(std::string_view first, std::string_view second) {
  return concat(first, first.empty() || second.empty() ? "" : " ", second);
}

// Whether a path that is turned off may be the cure, or show where the fault is.
bool calls_for_trials(Symptom symptom) {
  using enum Symptom;
  constexpr std::array kSymptoms{kWrong, kCrash, kHang, kCompileError, kDeviceLost, kSlow, kLoadFailure, kUnclear};
  return std::ranges::count(kSymptoms, symptom) > 0;
}

// Empty if the report has such a run already.
std::string cpu_run_step(const Situation& situation) {
  const std::string_view option = situation.program->cpu_run;
  return holds(situation, Circumstance::kRightOnCpu)
             ? ""
             : formatted("Run it once without the GPU{}, which shows whether Vulkan has a part in it.",
                         option.empty() ? "" : concat(" (", option, ")"));
}

NextStep then_cpu_run(const std::string& first, const Situation& situation) {
  const std::string cpu_run = cpu_run_step(situation);
  if (cpu_run.empty()) {
    return then_trials(first, situation);
  }
  return first.empty() ? then_trials(cpu_run, situation, "If it has,") : NextStep{sentences(first, cpu_run)};
}

Triage follow(const Lead& lead, const Situation& situation) {
  const std::string first(lead.step);
  const auto then_remedy_for = [&](Symptom symptom) { return sentences(first, remedy_for(situation, symptom)); };
  Triage followed{std::string(lead.cause), {first}};
  switch (lead.sequel) {
    case Sequel::kNothing:
      break;
    case Sequel::kTrials:
      followed.step = then_trials(first, situation);
      break;
    case Sequel::kCpuRun:
      followed.step = then_cpu_run(first, situation);
      break;
    case Sequel::kRemedy:
      followed.step = {then_remedy_for(situation.failure->error.symptom)};
      break;
    case Sequel::kLessWork:
      followed.step = then_trials(then_remedy_for(Symptom::kDeviceLost), situation);
      break;
    case Sequel::kLessMemory:
      followed.step = then_trials(then_remedy_for(Symptom::kOutOfMemory), situation);
      break;
    case Sequel::kGpuChoice:
      followed.step = {then_remedy_for(Symptom::kWrongGpu)};
      break;
  }
  return followed;
}

std::optional<Triage> by_leads(std::span<const Lead> leads, const Situation& situation) {
  const auto lead = std::ranges::find_if(leads, [&](const Lead& candidate) {
    return std::ranges::count(candidate.symptoms, situation.failure->error.symptom) > 0 &&
           std::ranges::all_of(candidate.circumstances, [&](Circumstance each) { return holds(situation, each); });
  });
  return lead != leads.end() ? std::optional(follow(*lead, situation)) : std::nullopt;
}

// What follows `first` once the report has shown which change or which path brings the fault.
NextStep narrowing_step(const std::string& first, const Situation& situation, std::string_view lead_in) {
  const Symptom symptom = situation.failure->error.symptom;
  if (symptom == Symptom::kSlow) {
    const std::string_view profiler = situation.engine != nullptr ? situation.engine->profiler : "";
    return {sentences(first, formatted("Profile a fast run and a slow one{}, to see which operations differ.",
                                       profiler.empty() ? "" : concat(" with ", profiler)))};
  }
  if (!calls_for_trials(symptom) || symptom == Symptom::kDeviceLost) {
    return {sentences(first, remedy_for(situation, symptom))};
  }
  return then_trials(first, situation, lead_in);
}

std::string regression_step(const Regression& regression) {
  if (regression.is_of_driver) {
    return "Try the newest driver. If that fails too, stay on the one that worked, and tell its vendor the first that "
           "fails.";
  }
  const std::string good = regression.last_good.empty() ? "the version that worked" : regression.last_good;
  if (regression.is_bisected) {
    return formatted("Retest with the newest version, and stay on {} while that fails.", good);
  }
  return formatted("Bisect from {} to find the first version that fails, and stay on the last good one meanwhile.",
                   good);
}

std::optional<Triage> by_regression(const Situation& situation) {
  const std::optional<Regression>& regression = situation.clues->regression();
  if (!regression) {
    return std::nullopt;
  }
  return Triage{formatted("A change in the {}, since the report says that an earlier version worked.",
                          std::string_view(regression->is_of_driver ? "driver" : "program")),
                narrowing_step(regression_step(*regression), situation, "To narrow it down,")};
}

std::optional<Triage> by_blamed_path(const Situation& situation) {
  const Trial* path = calls_for_trials(situation.failure->error.symptom) ? blamed_path(situation) : nullptr;
  if (path == nullptr) {
    return std::nullopt;
  }
  const std::string first =
      was_tried(*path, situation)
          ? formatted("Retest with the newest version, and keep to the report's way round ({}) while that fails.",
                      path->change)
          : formatted("Avoid that for now ({}), and retest it in the newest version.", path->change);
  return Triage{formatted("The code for {}, to which the report ties it.", path->path),
                narrowing_step(first, situation, "To narrow it down, leave it on and")};
}

NextStep by_symptom(const Situation& situation) {
  const Symptom symptom = situation.failure->error.symptom;
  const std::string remedy = remedy_for(situation, symptom);
  if (remedy.empty() && symptom == Symptom::kLoadFailure) {
    const std::string cpu_run = cpu_run_step(situation);
    const std::string less_memory = remedy_for(situation, Symptom::kOutOfMemory);
    return cpu_run.empty() ? then_trials(less_memory, situation)
                           : NextStep{concat(cpu_run, " If it loads there, it may not fit. ", less_memory)};
  }
  if (remedy.empty() && symptom == Symptom::kUnclear) {
    return then_cpu_run("", situation);
  }
  return calls_for_trials(symptom) ? then_trials(remedy, situation) : NextStep{remedy};
}

}  // namespace

Triage triage(const Situation& situation) {
  // A test or a probe says by itself what failed, whatever the text around it tells.
  if (!situation.failure->test.empty()) {
    return {.step = by_symptom(situation)};
  }
  std::optional<Triage> found = by_leads(overriding_leads(), situation);
  found = found ? found : by_regression(situation);
  found = found ? found : by_blamed_path(situation);
  found = found || situation.engine == nullptr ? found : by_leads(situation.engine->leads, situation);
  found = found ? found : by_leads(common_leads(), situation);
  return found ? *found : Triage{.step = by_symptom(situation)};
}

}  // namespace vkvet
