#include "workflows/explain/next_step.hpp"

#include <algorithm>

#include "base/text/shell.hpp"
#include "base/text/text.hpp"
#include "quirks/formats/reproduction.hpp"
#include "quirks/model/vendor.hpp"
#include "workflows/explain/triage/remedies.hpp"
#include "workflows/explain/triage/trials.hpp"

namespace vkvet {
namespace {

// `--device` takes ids or a part of the name. A name that a person wrote may be no part of the driver's.
std::string device_option(const ExplainedDevice& explained) {
  const Device& device = explained.device();
  if (device.vendor_id && device.device_id) {
    return " --device " + device_selector(device);
  }
  const std::string choice = explained.format == kDescribedFormat ? driver_name(device).value_or("") : device.name;
  return choice.empty() ? "" : " --device " + shell_quoted(choice);
}

std::string probe_command(const ExplainedDevice& device) {
  std::string command;
  for (const auto& [variable, value] : device.policy.subject.setup) {
    const bool is_variable = variable.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_") == std::string::npos;
    command += is_variable ? concat(variable, "=", shell_quoted(value), " ") : "";
  }
  return concat(command, "vkvet probe", device_option(device));
}

// A probe skips what is expected to reset the GPU, so without --risky it would not run the failing variant.
NextStep retest_step(const Situation& situation, const CasePlanner& plan) {
  const ExplainedDevice& device = *situation.device;
  const std::string& case_id = *situation.failure->case_id;
  const auto may_reset = [&](const Result& variant) { return reset_risk(device.policy, variant).has_value(); };
  const bool is_risky = situation.failure->error.symptom == Symptom::kDeviceLost ||
                        (!device.lacks("device") && std::ranges::any_of(plan(case_id, {}), may_reset));
  return {
      concat("On that machine, run the same operation in every variant, to tell the driver's fault from the program's",
             is_risky ? ". This may reset the GPU, so save your work first:" : ":"),
      concat(probe_command(device), is_risky ? " --risky" : "", " --case ", shell_quoted(case_id))};
}

// What avoids the rule's fault without another driver.
NextStep workaround_step(const Situation& situation) {
  const Rule& rule = *situation.rule;
  std::vector<std::string> settings = rule.settings;
  if (settings.empty() && !rule.effect.deny.empty()) {
    settings = switches_for(situation, rule.effect.deny);
  }
  const bool layer_hides_it = !rule.effect.deny.empty() && can_run_vkvet(situation.device->device()) &&
                              applicability(rule, situation.device->policy.subject).applies == Applies::kYes;
  if (layer_hides_it && (settings.empty() || !on_which_gpu(situation).empty())) {
    return {formatted("Start the program through vkvet, which hides {} on this GPU only:", join(rule.effect.deny)),
            "vkvet exec -- PROGRAM"};
  }
  if (settings.empty()) {
    return {rule.workaround};
  }
  const std::string set = formatted("Set {}{}.", join(settings, " and "), on_which_gpu(situation));
  return {rule.workaround.empty() ? set : concat(set, " ", rule.workaround)};
}

NextStep rule_step(const Situation& situation) {
  NextStep step = workaround_step(situation);
  const std::optional<Version>& good = situation.rule->match.versions.first_good();
  if (!good) {
    return step;
  }
  const std::string update = situation.device->lacks("driver_version")
                                 ? formatted("If the driver is older than {}, update it.", good->text)
                                 : formatted("Update the driver to {} or later.", good->text);
  step.text = step.text.empty() ? update : concat(update, " Until then: ", step.text);
  return step;
}

NextStep measured_step(const Situation& situation) {
  const Policy& policy = situation.device->policy;
  if (policy.health.is_broken()) {
    return {"Install another version of the driver, and probe again:", probe_command(*situation.device)};
  }
  const auto is_denied = [](const auto& entry) { return entry.second.verdict == Verdict::kDeny; };
  if (std::ranges::any_of(policy.features, is_denied)) {
    return {"Start programs through vkvet, which hides what failed:", "vkvet exec -- PROGRAM"};
  }
  return {"Run the failing variant again on that machine:",
          concat(probe_command(*situation.device), " --case ", shell_quoted(situation.failure->test))};
}

NextStep step_without_failure(const Situation& situation, const EngineEnv& ggml_env) {
  std::vector<std::string> settings;
  for (const auto& [name, setting] : ggml_env.settings) {
    if (!setting.unset) {
      settings.push_back(concat(name, "=", setting.value));
    }
  }
  const bool has_reason = situation.rule != nullptr || situation.device->policy.probed != 0;
  const bool may_be_ggml = situation.engine == nullptr || situation.engine->engine == "ggml";
  if (!settings.empty() && has_reason && may_be_ggml) {
    return {formatted("For llama.cpp and other programs on ggml, set {}.", join(settings, " and "))};
  }
  if (NextStep step = situation.rule != nullptr ? rule_step(situation) : NextStep(); !step.text.empty()) {
    return step;
  }
  if (situation.device->policy.probed != 0) {
    return {"No setting is called for. `--all` shows what was tested, and what was not."};
  }
  if (situation.device->lacks("device")) {
    return {"Run the program again from a terminal, and keep all that it prints, down to the shell's own last line."};
  }
  if (can_run_vkvet(situation.device->device())) {
    return {"Nothing that is known calls for a setting. To test the driver, run this on that machine:",
            probe_command(*situation.device)};
  }
  return {"Nothing that is known calls for a setting."};
}

}  // namespace

NextStep next_step(const Situation& situation, const NextStep& general, const EngineEnv& ggml_env,
                   const CasePlanner& plan) {
  const ShownFailure* failure = situation.failure;
  if (failure == nullptr) {
    return step_without_failure(situation, ggml_env);
  }
  // How to get a driver depends on where the program runs, and an old GPU may have none.
  const bool is_special = holds(situation, Circumstance::kInContainer) || holds(situation, Circumstance::kInWsl) ||
                          holds(situation, Circumstance::kOldGpu);
  // To update is no cure for what an update brought.
  const bool is_new = failure->error.symptom == Symptom::kProgramError && situation.clues->regression();
  if ((failure->error.symptom == Symptom::kNoDevice && is_special) || is_new) {
    return general;
  }
  if (!failure->error.step.empty()) {
    return {std::string(failure->error.step)};
  }
  // Against a limit or a watchdog the engine's own remedy comes first, since it needs no change to the system.
  const Rule* rule = situation.rule;
  const bool only_advises =
      rule != nullptr && rule->settings.empty() && rule->effect.deny.empty() && !rule->match.versions.first_good();
  if (only_advises && is_about_resources(failure->error.symptom)) {
    const std::string remedy = remedy_for(situation, failure->error.symptom);
    return {rule->workaround.empty() ? remedy : concat(remedy, " ", rule->workaround)};
  }
  if (NextStep step = rule != nullptr ? rule_step(situation) : NextStep(); !step.text.empty()) {
    const bool is_guess = failure->test.empty() && !failure->suspects.front().is_likely;
    return is_guess && !only_advises && step.command.empty() ? then_trials(step.text, situation) : step;
  }
  if (failure->witness == ShownFailure::Witness::kProbe) {
    return measured_step(situation);
  }
  if (failure->case_id && can_run_vkvet(situation.device->device())) {
    return retest_step(situation, plan);
  }
  return general;
}

}  // namespace vkvet
