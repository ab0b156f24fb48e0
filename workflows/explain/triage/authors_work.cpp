#include "workflows/explain/triage/authors_work.hpp"

#include "base/text/text.hpp"
#include "workflows/explain/reading/findings.hpp"
#include "workflows/explain/triage/evidence.hpp"
#include "workflows/explain/triage/paths.hpp"
#include "workflows/explain/triage/remedies.hpp"
#include "workflows/explain/triage/trials.hpp"

namespace vkvet {
namespace {

std::optional<BlamedPath> path_at_fault(const Situation& situation) {
  const Symptom symptom = symptom_of(situation);
  const bool may_be_a_paths =
      calls_for_trials(symptom) || symptom == Symptom::kLoadFailure || symptom == Symptom::kUnclear;
  return may_be_a_paths ? blamed_path(situation) : std::nullopt;
}

// How to narrow down a fault that one of two runs has.
std::string narrowing_step(std::string_view runs, const Situation& situation) {
  const Symptom symptom = symptom_of(situation);
  if (symptom == Symptom::kNoDevice || symptom == Symptom::kWrongGpu) {
    return remedy_for(situation, symptom);
  }
  if (std::string comparison = comparison_step(situation, runs); !comparison.empty()) {
    return comparison;
  }
  if (is_about_resources(symptom)) {
    return remedy_for(situation, symptom);
  }
  if (holds(situation, Circumstance::kFailedAssertion)) {
    return "Take the options out one at a time, to see which brings the failed check on.";
  }
  return trials_step(situation);
}

// Whoever has traced a fault is past collecting evidence, and vkvet cannot tell whether they are right. Only the
// driver's makers could test a finding about its inside.
std::optional<Triage> by_own_diagnosis(const Situation& situation, const std::optional<BlamedPath>& path) {
  const std::optional<std::string> diagnosis = diagnosis_told(situation.clues->input().story);
  if (!diagnosis || holds(situation, Circumstance::kCrashInDriver)) {
    return std::nullopt;
  }
  return Triage{
      formatted("What the report's author found: \"{}\"", *diagnosis),
      {sentences(
          "Test that finding: run the smallest command that shows the fault in the newest version, and again with "
          "only that changed or patched.",
          path ? formatted("Meanwhile avoid {} ({}{}).", path->path, path->change, on_which_gpu(situation)) : "")}};
}

std::optional<Triage> by_regression(const Situation& situation, const std::optional<BlamedPath>& path) {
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
  const std::string cause = formatted("A change in {}, since the report tells of a regression.",
                                      path ? concat("the program's code for ", path->path) : "the program");
  const std::string meanwhile =
      concat("stay on ", regression->last_good.empty() ? "the version that works" : regression->last_good, " meanwhile",
             path ? formatted(", or avoid that code ({}{}).", path->change, on_which_gpu(situation)) : ".");
  if (regression->is_bisected) {
    const std::string for_now = "Tell the author of the first bad change what that shows, and " + meanwhile;
    return Triage{cause, {sentences(narrowing_step("the last good and the first bad version", situation), for_now)}};
  }
  const std::string for_now = "Bisect to the first version that fails, and " + meanwhile;
  return Triage{cause, {sentences(narrowing_step("a good and a bad version", situation), for_now)}};
}

std::optional<Triage> by_blamed_path(const Situation& situation, const std::optional<BlamedPath>& path) {
  const Symptom symptom = symptom_of(situation);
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

}  // namespace

std::optional<Triage> by_authors_work(const Situation& situation) {
  const std::optional<Regression>& regression = situation.clues->regression();
  const std::optional<BlamedPath> path = path_at_fault(situation);
  std::optional<Triage> found = by_own_diagnosis(situation, path);
  // A path or a first bad version says more than the sentence that tells of it.
  if (!found && !path && !(regression && regression->is_bisected)) {
    found = by_own_cure(situation);
  }
  found = found ? found : by_regression(situation, path);
  return found ? found : by_blamed_path(situation, path);
}

}  // namespace vkvet
