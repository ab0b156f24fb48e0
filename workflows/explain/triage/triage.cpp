#include "workflows/explain/triage/triage.hpp"

#include <algorithm>

#include "base/text/lines.hpp"
#include "base/text/text.hpp"
#include "engines/logs/common_advice.hpp"
#include "workflows/explain/triage/authors_work.hpp"
#include "workflows/explain/triage/evidence.hpp"
#include "workflows/explain/triage/remedies.hpp"
#include "workflows/explain/triage/trials.hpp"

namespace vkvet {
namespace {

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

std::string sentences(std::string_view first, std::string_view second) {
  return concat(first, first.empty() || second.empty() ? "" : " ", second);
}

Triage triage(const Situation& situation) {
  // A test or a probe says by itself what failed, whatever the text around it tells.
  if (!situation.failure->test.empty()) {
    return {.step = by_symptom(situation)};
  }
  std::optional<Triage> found = by_leads(overriding_leads(), situation);
  found = found ? found : by_authors_work(situation);
  if (found) {
    found->outweighs_a_guess = true;
    return *found;
  }
  if (situation.engine != nullptr) {
    found = by_leads(situation.engine->leads, situation);
  }
  found = found ? found : by_leads(common_leads(), situation);
  return found ? *found : Triage{.step = by_symptom(situation)};
}

}  // namespace vkvet
