#include "workflows/explain/triage/triage.hpp"

#include <algorithm>
#include <array>

#include "base/text/lines.hpp"
#include "base/text/text.hpp"
#include "engines/logs/common_advice.hpp"
#include "workflows/explain/reading/findings.hpp"
#include "workflows/explain/triage/evidence.hpp"
#include "workflows/explain/triage/paths.hpp"
#include "workflows/explain/triage/remedies.hpp"
#include "workflows/explain/triage/trials.hpp"

namespace vkvet {
namespace {

std::string sentences(std::string_view first, std::string_view second) {
  return concat(first, first.empty() || second.empty() ? "" : " ", second);
}

Symptom symptom_of(const Situation& situation) { return situation.failure->error.symptom; }

// Whether a path that is turned off may be the cure, or show where the fault is.
bool calls_for_trials(Symptom symptom) {
  using enum Symptom;
  constexpr std::array kSymptoms{kWrong, kCrash, kHang, kCompileError, kDeviceLost, kSlow};
  return std::ranges::count(kSymptoms, symptom) > 0;
}

std::optional<BlamedPath> path_at_fault(const Situation& situation) {
  const Symptom symptom = symptom_of(situation);
  const bool may_be_a_paths =
      calls_for_trials(symptom) || symptom == Symptom::kLoadFailure || symptom == Symptom::kUnclear;
  return may_be_a_paths ? blamed_path(situation) : std::nullopt;
}

// Empty if the report has such a run already.
std::string cpu_run_step(const Situation& situation) {
  const std::string_view option = situation.program->cpu_run;
  return holds(situation, Circumstance::kRightElsewhere)
             ? ""
             : formatted("Repeat the same steps without the GPU{}, which shows whether Vulkan has a part in it.",
                         option.empty() ? "" : concat(" (", option, ")"));
}

std::string sequel_of(const Lead& lead, const Situation& situation) {
  switch (lead.sequel) {
    case Sequel::kCpuRun:
      return cpu_run_step(situation);
    case Sequel::kRemedy:
      return remedy_for(situation, symptom_of(situation));
    case Sequel::kLessWork:
      return remedy_for(situation, Symptom::kDeviceLost);
    case Sequel::kLessMemory:
      return remedy_for(situation, Symptom::kOutOfMemory);
    case Sequel::kGpuChoice:
      return remedy_for(situation, Symptom::kWrongGpu);
    case Sequel::kTrials:
      return trials_step(situation);
    case Sequel::kNothing:
      break;
  }
  return "";
}

// Empty unless the program is old, and the step does not call for a new one anyway.
std::string update_step(std::string_view step, const Situation& situation) {
  const std::optional<Pattern>& old_version = situation.program->old_version;
  const std::optional<PatternMatch> old = old_version ? old_version->find(situation.clues->input().text) : std::nullopt;
  return old && !contains(step, "newest version") ? formatted("Build {} is old: retest in the newest.", (*old)[1]) : "";
}

// The evidence comes before a cure that is only a guess, since the report may rule that out in words that we miss.
NextStep evidence_then(const std::string& guess, const Situation& situation) {
  const std::string evidence = situation.failure->test.empty() ? missing_evidence_step(situation) : "";
  const std::string update = update_step(guess, situation);
  if (!evidence.empty() && !guess.empty()) {
    return {sentences(update, concat(evidence, " Meanwhile: ", guess))};
  }
  if (!calls_for_trials(symptom_of(situation))) {
    return {sentences(update, sentences(evidence, guess))};
  }
  return evidence.empty() ? then_trials(sentences(update, guess), situation)
                          : then_trials(sentences(update, evidence), situation, "Meanwhile,");
}

std::optional<Triage> by_leads(std::span<const Lead> leads, const Situation& situation) {
  const auto lead = std::ranges::find_if(leads, [&](const Lead& candidate) {
    return std::ranges::count(candidate.symptoms, symptom_of(situation)) > 0 &&
           std::ranges::all_of(candidate.circumstances, [&](Circumstance each) { return holds(situation, each); });
  });
  if (lead == leads.end()) {
    return std::nullopt;
  }
  const std::string step = sentences(lead->step, sequel_of(*lead, situation));
  return Triage{std::string(lead->cause), lead->cause.empty() ? evidence_then(step, situation) : NextStep{step}};
}

// How to narrow down a fault that one of two runs has, and then what to use for now.
NextStep narrowing_step(std::string_view runs, const std::string& for_now, const Situation& situation) {
  const Symptom symptom = symptom_of(situation);
  if (symptom == Symptom::kNoDevice || symptom == Symptom::kWrongGpu) {
    return {sentences(remedy_for(situation, symptom), for_now)};
  }
  if (const std::string comparison = comparison_step(situation, runs); !comparison.empty()) {
    return {sentences(comparison, for_now)};
  }
  if (is_about_resources(symptom)) {
    return {sentences(remedy_for(situation, symptom), for_now)};
  }
  if (holds(situation, Circumstance::kFailedAssertion)) {
    return {sentences("Take the options out one at a time, to see which brings the failed check on.", for_now)};
  }
  return {sentences(trials_step(situation), for_now)};
}

// Whoever has traced a fault is past collecting evidence, and vkvet cannot tell whether they are right. Only the
// driver's makers could test a finding about its inside.
std::optional<Triage> by_own_diagnosis(const Situation& situation) {
  const std::optional<std::string> diagnosis = diagnosis_told(situation.clues->input().story);
  if (!diagnosis || holds(situation, Circumstance::kCrashInDriver)) {
    return std::nullopt;
  }
  const std::optional<BlamedPath> path = path_at_fault(situation);
  return Triage{
      formatted("What the report's author found: \"{}\"", *diagnosis),
      {sentences(
          "Test that finding: run the smallest command that shows the fault in the newest version, and again with "
          "only that changed or patched.",
          path ? formatted("Meanwhile avoid {} ({}{}).", path->path, path->change, on_which_gpu(situation)) : "")}};
}

std::optional<Triage> by_regression(const Situation& situation) {
  const std::optional<Regression>& regression = situation.clues->regression();
  if (!regression) {
    return std::nullopt;
  }
  if (regression->is_of_driver) {
    return Triage{
        "A change in the driver or the kernel, to which the report puts it down.",
        {"Report it to the driver's makers, with the last good and the first bad version, the system's log and the "
         "smallest command that shows it. Meanwhile stay on one that works, and retest each new one."}};
  }
  const std::optional<BlamedPath> path = path_at_fault(situation);
  const std::string cause = formatted("A change in {}, since the report says that it once worked.",
                                      path ? concat("the program's code for ", path->path) : "the program");
  const std::string meanwhile =
      concat("stay on ", regression->last_good.empty() ? "the version that works" : regression->last_good, " meanwhile",
             path ? formatted(", or avoid that code ({}{}).", path->change, on_which_gpu(situation)) : ".");
  if (regression->is_bisected) {
    const std::string for_now = "Tell the author of the first bad change what that shows, and " + meanwhile;
    return Triage{cause, narrowing_step("the last good and the first bad version", for_now, situation)};
  }
  const std::string for_now = "Bisect to the first version that fails, and " + meanwhile;
  return Triage{cause, narrowing_step("a good and a bad version", for_now, situation)};
}

std::optional<Triage> by_blamed_path(const Situation& situation) {
  const Symptom symptom = symptom_of(situation);
  const std::optional<BlamedPath> path = path_at_fault(situation);
  if (!path) {
    return std::nullopt;
  }
  const std::string for_now =
      formatted("Avoid it for now ({}{}), and retest it in the newest version.", path->change, on_which_gpu(situation));
  const bool can_narrow = symptom != Symptom::kUnclear && symptom != Symptom::kLoadFailure;
  const std::string comparison = can_narrow ? comparison_step(situation, "runs with and without it") : "";
  return Triage{formatted("The code for {}, to which the report ties it.", path->path),
                {sentences(comparison, for_now)}};
}

std::optional<Triage> by_own_cure(const Situation& situation) {
  const std::optional<std::string> cure = cure_told(situation.clues->input().story);
  if (!cure) {
    return std::nullopt;
  }
  const Symptom symptom = symptom_of(situation);
  const std::string comparison =
      calls_for_trials(symptom) ? comparison_step(situation, "runs with and without its cure") : "";
  const std::string confirm =
      formatted("Confirm the report's own cure in the newest version, and keep to it meanwhile: \"{}\"", *cure);
  return Triage{.step = {sentences(confirm, comparison)}};
}

std::optional<Triage> by_what_the_report_settles(const Situation& situation) {
  const std::optional<Regression>& regression = situation.clues->regression();
  std::optional<Triage> found = by_leads(overriding_leads(), situation);
  found = found ? found : by_own_diagnosis(situation);
  if (!found && !path_at_fault(situation) && !(regression && regression->is_bisected)) {
    found = by_own_cure(situation);
  }
  found = found ? found : by_regression(situation);
  return found ? found : by_blamed_path(situation);
}

NextStep by_symptom(const Situation& situation) {
  const Symptom symptom = symptom_of(situation);
  const std::string remedy = remedy_for(situation, symptom);
  if (remedy.empty() && symptom == Symptom::kUnclear) {
    return {sentences(cpu_run_step(situation),
                      "Cut it down, in the newest version, to the smallest model, input and command that show it.")};
  }
  if (remedy.empty() && symptom == Symptom::kLoadFailure) {
    return {sentences(missing_evidence_step(situation), cpu_run_step(situation))};
  }
  return evidence_then(remedy, situation);
}

}  // namespace

Triage triage(const Situation& situation) {
  // A test or a probe says by itself what failed, whatever the text around it tells.
  if (!situation.failure->test.empty()) {
    return {.step = by_symptom(situation)};
  }
  if (std::optional<Triage> found = by_what_the_report_settles(situation)) {
    found->outweighs_a_guess = true;
    return *found;
  }
  std::optional<Triage> found =
      situation.engine != nullptr ? by_leads(situation.engine->leads, situation) : std::nullopt;
  found = found ? found : by_leads(common_leads(), situation);
  return found ? *found : Triage{.step = by_symptom(situation)};
}

}  // namespace vkvet
