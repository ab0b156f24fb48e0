#include "workflows/explain/general_step.hpp"

#include <algorithm>

#include "base/text/lines.hpp"
#include "base/text/text.hpp"
#include "quirks/matching/architecture.hpp"
#include "quirks/model/vendor.hpp"

namespace vkvet {
namespace {

std::vector<std::string> likely_features(const Subject& subject) {
  std::vector<std::string> features{"int_dot", "fp16"};
  if (may_have_matrix_cores(subject.device, subject.capabilities) || subject.capabilities.has("cooperativeMatrix")) {
    features.emplace_back("coopmat");
    if (vendor_of(subject.device) == kNvidiaVendor || subject.capabilities.has("cooperativeMatrixWorkgroupScope")) {
      features.emplace_back("coopmat2");
    }
  }
  return features;
}

// The paths that the program's own options turn off. vkvet's searches cannot try them.
std::vector<std::string> program_trials(const Situation& situation) {
  std::vector<std::string> changes;
  for (const Trial& trial : situation.program != nullptr ? situation.program->trials : std::vector<Trial>()) {
    if (situation.clues->has_word(std::string(trial.sign)) && std::ranges::count(changes, trial.change) == 0) {
      changes.emplace_back(trial.change);
    }
  }
  return changes;
}

std::vector<std::string> variable_trials(const Situation& situation) {
  std::vector<std::string> settings = switches_for(situation, likely_features(situation.device->policy.subject));
  if (situation.failure->error.symptom == Symptom::kCrash && situation.device->device().os == "windows") {
    settings.emplace_back("VK_LOADER_LAYERS_DISABLE=~implicit~ against overlays");
  }
  return settings;
}

// `doctor` sees no wrong result by itself, and stops at a hang.
NextStep search_with_vkvet(Symptom symptom) {
  switch (symptom) {
    case Symptom::kWrong:
      return {
          "let vkvet find the dispatch that goes wrong, and whose fault it is (`vkvet doctor --check-dispatches` then "
          "looks for a setting that avoids it):",
          "vkvet check -- PROGRAM"};
    case Symptom::kHang:
      return {"let vkvet find the shader that it hangs in, if any:", "vkvet check -- PROGRAM"};
    case Symptom::kSlow:
      return {"let vkvet search for faster settings:", "vkvet tune -- PROGRAM"};
    default:
      return {"let vkvet search for the least that must change (a server also needs --test):",
              "vkvet doctor -- PROGRAM"};
  }
}

// Its text goes on from a comma. It leaves out what the report or `first` has already.
NextStep search_step(const Situation& situation, std::string_view first) {
  const Device& device = situation.device->device();
  const std::vector<std::string> variables = variable_trials(situation);
  const bool uses_vkvet = can_run_vkvet(device) && (device.os == "linux" || situation.engine == nullptr);
  std::vector<std::string> changes = program_trials(situation);
  if (!uses_vkvet) {
    changes.insert(changes.end(), variables.begin(), variables.end());
  }
  std::erase_if(
      changes, [&](const std::string& change) { return situation.clues->has_word(change) || contains(first, change); });
  if (uses_vkvet) {
    NextStep step = search_with_vkvet(situation.failure->error.symptom);
    step.text = changes.empty() ? step.text : concat("try ", join(changes, " or "), ", and then ", step.text);
    return step;
  }
  if (changes.empty()) {
    return {"try another GPU or driver, which shows whether this one is at fault."};
  }
  return {formatted("try {}{}: {}.", std::string_view(changes.size() == 1 ? "this" : "one at a time"),
                    on_which_gpu(situation), join(changes, "; "))};
}

std::string going_back(Regression regression) {
  return regression == Regression::kDriver
             ? "Go back to the driver that worked, and tell its vendor the first version that fails."
             : "Go back to the version that worked, and tell the program's developers the first one that fails.";
}

// For a log that lists several GPUs, over which the program may spread its work or among which it may pick badly.
std::string one_gpu_step(const Situation& situation) {
  const bool can_choose = situation.engine != nullptr && !situation.engine->device_choice.empty();
  return can_choose && !situation.other_gpus.empty() && situation.device->format != kDescribedFormat
             ? formatted("Give the program only one GPU, with {}.", situation.engine->device_choice)
             : "";
}

NextStep unused_gpu_step(const Situation& situation) {
  std::string remedy = remedy_for(situation);
  remedy = remedy.empty() ? "Try another version of the program, and see that it is built to use Vulkan." : remedy;
  if (situation.device->format != kDescribedFormat) {
    return {remedy};
  }
  return {
      concat("If `vulkaninfo --summary` lacks the GPU where the program runs, install its Vulkan driver. Otherwise: ",
             remedy)};
}

}  // namespace

bool is_about_resources(Symptom symptom) {
  return symptom == Symptom::kBufferTooLarge || symptom == Symptom::kOutOfMemory || symptom == Symptom::kDeviceLost;
}

std::string remedy_for(const Situation& situation) {
  const Symptom symptom = situation.failure->error.symptom;
  if (situation.program != nullptr) {
    const std::vector<Remedy>& remedies = situation.program->remedies;
    const auto remedy = std::ranges::find(remedies, symptom, &Remedy::symptom);
    if (remedy != remedies.end()) {
      return std::string(remedy->step);
    }
  }
  if (symptom == Symptom::kDeviceLost) {
    return "Give the GPU less work at a time, with a smaller batch, tile or input, and update its driver.";
  }
  return is_about_resources(symptom) ? "Make the model or the input smaller, and close other programs that use the GPU."
                                     : "";
}

NextStep then_search(const std::string& first, const Situation& situation) {
  // Every search repeats the failure, and so would reset the GPU again.
  if (situation.failure->error.symptom == Symptom::kDeviceLost) {
    return {first};
  }
  NextStep step = search_step(situation, first);
  step.text = concat(first, " If that does not help, ", step.text);
  return step;
}

NextStep general_step(const Situation& situation) {
  const Symptom symptom = situation.failure->error.symptom;
  const Regression regression = situation.clues->regression();
  if (symptom == Symptom::kNoDevice) {
    return unused_gpu_step(situation);
  }
  const std::string remedy = remedy_for(situation);
  if (regression != Regression::kNone) {
    NextStep step = is_about_resources(symptom) ? NextStep{remedy} : search_step(situation, "");
    step.text =
        concat(going_back(regression), is_about_resources(symptom) ? " Or: " : " To narrow it down, ", step.text);
    return step;
  }
  if (is_about_resources(symptom)) {
    return {remedy};
  }
  if (driver_name(situation.device->device()) == "amdvlk") {
    return then_search("Try RADV, the driver that most distributions install, in place of AMDVLK.", situation);
  }
  if (const std::string one_gpu = one_gpu_step(situation); !one_gpu.empty()) {
    return then_search(one_gpu, situation);
  }
  if (symptom == Symptom::kUnclear) {
    NextStep step = search_step(situation, "");
    step.text = "Update the program and the driver. If it stays, and the same works on the CPU, " + step.text;
    return step;
  }
  return then_search(remedy.empty() ? "Update the program and the driver." : remedy, situation);
}

}  // namespace vkvet
