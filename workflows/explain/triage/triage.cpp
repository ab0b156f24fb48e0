#include "workflows/explain/triage/triage.hpp"

#include <algorithm>
#include <array>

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

// Empty if the report has such a run already.
std::string cpu_run_step(const Situation& situation) {
  const std::string_view option = situation.program->cpu_run;
  return holds(situation, Circumstance::kRightElsewhere)
             ? ""
             : formatted("A run without the GPU{} shows whether Vulkan has a part in it.",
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
    case Sequel::kNothing:
      break;
  }
  return "";
}

// The evidence comes before a cure that is only a guess, since the report may rule that out in words that we miss.
NextStep evidence_then(const std::string& guess, const Situation& situation) {
  const std::string evidence = situation.failure->test.empty() ? missing_evidence_step(situation) : "";
  if (!evidence.empty() && !guess.empty()) {
    return {concat(evidence, " Meanwhile: ", guess)};
  }
  if (!calls_for_trials(symptom_of(situation))) {
    return {sentences(evidence, guess)};
  }
  return evidence.empty() ? then_trials(guess, situation) : then_trials(evidence, situation, "Meanwhile,");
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

// Whoever has traced a fault is past collecting evidence, and vkvet cannot tell whether they are right.
std::optional<Triage> by_own_diagnosis(const Situation& situation) {
  const std::optional<std::string> diagnosis = diagnosis_told(situation.clues->input().story);
  if (!diagnosis) {
    return std::nullopt;
  }
  const std::optional<BlamedPath> path = blamed_path(situation);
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
  const std::string cause = "A change since the version that the report says worked.";
  const std::string good = regression->last_good.empty() ? "the version that works" : regression->last_good;
  if (regression->is_bisected) {
    const std::string for_now =
        formatted("Tell the author of the first bad change what that shows, and stay on {} meanwhile.", good);
    return Triage{cause, narrowing_step("the last good and the first bad version", for_now, situation)};
  }
  const std::string for_now = formatted("Bisect to the first version that fails, and stay on {} meanwhile.", good);
  return Triage{cause, narrowing_step("a good and a bad version", for_now, situation)};
}

std::optional<Triage> by_blamed_path(const Situation& situation) {
  const Symptom symptom = symptom_of(situation);
  const bool may_be_a_paths =
      calls_for_trials(symptom) || symptom == Symptom::kLoadFailure || symptom == Symptom::kUnclear;
  const std::optional<BlamedPath> path = may_be_a_paths ? blamed_path(situation) : std::nullopt;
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
  return Triage{
      .step = {sentences(
          comparison,
          formatted("Confirm the report's own cure in the newest version, and keep to it meanwhile: \"{}\"", *cure))}};
}

NextStep by_symptom(const Situation& situation) {
  const Symptom symptom = symptom_of(situation);
  const std::string remedy = remedy_for(situation, symptom);
  if (remedy.empty() && symptom == Symptom::kUnclear) {
    return {
        sentences("Run it with default options and a small, common model or input, and then add your own back one at a "
                  "time.",
                  cpu_run_step(situation))};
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
  std::optional<Triage> found = by_leads(overriding_leads(), situation);
  found = found ? found : by_own_diagnosis(situation);
  found = found ? found : by_regression(situation);
  found = found ? found : by_blamed_path(situation);
  if (found) {
    found->outweighs_a_guess = true;
    return *found;
  }
  found = by_own_cure(situation);
  if (!found && situation.engine != nullptr) {
    found = by_leads(situation.engine->leads, situation);
  }
  found = found ? found : by_leads(common_leads(), situation);
  return found ? *found : Triage{.step = by_symptom(situation)};
}

}  // namespace vkvet
