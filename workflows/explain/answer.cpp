#include "workflows/explain/answer.hpp"

#include <algorithm>

#include "base/text/text.hpp"
#include "engines/logs/common_advice.hpp"
#include "quirks/matching/architecture.hpp"
#include "workflows/explain/cause.hpp"
#include "workflows/explain/failures.hpp"
#include "workflows/explain/next_step.hpp"
#include "workflows/explain/request.hpp"
#include "workflows/explain/triage/triage.hpp"

namespace vkvet {
namespace {

using Witness = ShownFailure::Witness;

constexpr std::size_t kMostOtherRules = 3;
constexpr std::size_t kMostOtherDevices = 3;

// The user's own error comes first, then a broken device, a measured failure and a known fault.
int urgency(const ExplainedDevice& device, Clues& clues) {
  if (!device.failures.empty() && device.failures.front().witness != Witness::kProbe) {
    return 4;
  }
  if (device.policy.health.is_broken()) {
    return 3;
  }
  if (!device.failures.empty()) {
    return 2;
  }
  return device.device().type != "cpu" && !known_faults(device, clues).empty() ? 1 : 0;
}

std::size_t device_in_question(std::span<const ExplainedDevice> devices, Clues& clues) {
  std::vector<std::size_t> indices = devices_at_work(devices, std::nullopt);
  for (std::size_t index = 0; index < devices.size(); ++index) {
    if (!devices[index].failures.empty()) {
      indices.push_back(index);
    }
  }
  return *std::ranges::max_element(indices, {}, [&](std::size_t index) { return urgency(devices[index], clues); });
}

// The other GPUs that the program may be using. A log that picks none leaves all of them.
std::vector<const ExplainedDevice*> gpus_beside(const ExplainedDevice& device,
                                                std::span<const ExplainedDevice> devices) {
  const bool some_are_in_use = std::ranges::any_of(devices, is_in_use);
  std::vector<const ExplainedDevice*> others;
  for (const ExplainedDevice& other : devices) {
    const bool is_gpu = !other.lacks("device") && other.device().type != "cpu";
    if (&other != &device && is_gpu && (is_in_use(other) || !some_are_in_use)) {
      others.push_back(&other);
    }
  }
  return others;
}

// A failed test that a rule explains says more than the first one, and so does one that vkvet can run.
const ShownFailure* most_telling(const std::vector<ShownFailure>& failures) {
  if (failures.empty()) {
    return nullptr;
  }
  const auto weight = [&](const ShownFailure& failure) {
    const bool ended_the_run = failure.error.symptom == Symptom::kDeviceLost;
    return std::tuple(failure.witness == failures.front().witness, ended_the_run, !failure.suspects.empty(),
                      failure.case_id.has_value());
  };
  return &*std::ranges::max_element(failures, {}, weight);
}

std::string description_of(const ExplainedDevice& explained) {
  const auto& [device, setup, capabilities] = explained.policy.subject;
  if (explained.lacks("device")) {
    return "The report names none.";
  }
  std::vector<std::string> parts{device.name};
  if (const auto architectures = possible_architectures(device, capabilities); architectures.size() == 1) {
    parts.emplace_back(architectures.front());
  }
  const std::optional<std::string> driver = driver_name(device);
  if (const std::optional<Version> version = driver_version(device); driver && version) {
    parts.push_back(concat("driver ", *driver, " ", version->text));
  } else if (driver) {
    parts.push_back(
        concat("driver ", *driver, device.driver_info ? ", package " + *device.driver_info : " of unknown version"));
  } else {
    parts.emplace_back("unknown driver");
  }
  if (device.os) {
    parts.push_back(device.kernel ? concat(*device.os, " ", *device.kernel) : *device.os);
  }
  for (const auto& [variable, value] : setup) {
    parts.push_back(concat(variable, "=", value));
  }
  return join(parts);
}

std::string others_text(std::span<const ExplainedDevice> devices, std::size_t chosen, bool share_the_failure) {
  std::vector<std::string> names;
  for (std::size_t index = 0; index < devices.size(); ++index) {
    if (index != chosen && !devices[index].lacks("device")) {
      names.push_back(devices[index].format == "run" ? describe(devices[index].device())
                                                     : devices[index].device().name);
    }
  }
  if (names.empty()) {
    return "";
  }
  if (const std::size_t count = names.size(); count > kMostOtherDevices) {
    names.resize(kMostOtherDevices);
    names.push_back(formatted("and {} more", count - kMostOtherDevices));
  }
  return join(names) +
         (share_the_failure ? ". The report does not show which GPU failed: --device picks another." : "");
}

std::string problem_text(const ShownFailure* failure, const ExplainedDevice& device) {
  if (failure == nullptr) {
    return device.policy.probed != 0
               ? "The report shows no error, and no measured failure stands."
               : "The report shows no error that vkvet knows. That is no sign that the device works: it is untested.";
  }
  const std::string_view symptom = describe(failure->error.symptom);
  switch (failure->witness) {
    case Witness::kAuthor:
      return formatted("By the report's words, {}.", symptom);
    case Witness::kEngineTest:
      return device.tally.failed <= 1 ? formatted("One of the engine's tests failed: {}.", symptom)
                                      : formatted("{} of the engine's {} tests failed. In this one {}.",
                                                  device.tally.failed, device.tally.tests, symptom);
    case Witness::kProbe:
      return formatted("vkvet measured {}. In this one {}.", count_of(device.policy.faults.size(), "failure"), symptom);
    case Witness::kLog:
      break;
  }
  return formatted("The log shows that {}.", symptom);
}

std::string quotation_of(const ShownFailure& failure) {
  if (failure.test.empty() || failure.error.line.empty()) {
    return concat(failure.test, failure.error.line);
  }
  return concat(failure.test, ": ", failure.error.line);
}

// Sets the cause, and returns the rules that come into question, the likeliest first.
std::vector<const Rule*> add_cause(Answer& answer, const Situation& situation, const Knowledge& knowledge,
                                   const std::string& supposed) {
  Clues& clues = *situation.clues;
  const ExplainedDevice& device = *situation.device;
  if (situation.failure == nullptr) {
    std::vector<const Rule*> rules = known_faults(device, clues);
    if (!rules.empty()) {
      answer.cause = cause_from_rule(*rules.front(), Cause::Confidence::kKnown);
    }
    return rules;
  }
  answer.cause = cause_of(*situation.failure, device, knowledge.rules, supposed, clues);
  std::vector<const Rule*> rules;
  for (const Suspect& suspect : answer.cause->rule.empty() ? std::vector<Suspect>() : situation.failure->suspects) {
    rules.push_back(&device.policy.rules[suspect.rule].rule);
  }
  return rules;
}

}  // namespace

Answer answer_from(const Explanation& explanation, const Input& input, const Knowledge& knowledge, Clues& clues) {
  const std::vector<ExplainedDevice>& devices = explanation.devices;
  Answer answer{.device = device_in_question(devices, clues)};
  const ExplainedDevice& device = devices[answer.device];
  const ShownFailure* failure = most_telling(device.failures);
  Situation situation{.device = &device,
                      .failure = failure,
                      .engine = input.log.format,
                      .program = input.log.format != nullptr ? &advice_for(*input.log.format, input.text)
                                                             : &advice_without_engine(input.text),
                      .other_gpus = gpus_beside(device, devices),
                      .clues = &clues};
  const auto has_logged_error = [](const ExplainedDevice* other) {
    return !other->failures.empty() && other->failures.front().test.empty();
  };
  const bool others_share_it =
      failure != nullptr && failure->test.empty() && std::ranges::any_of(situation.other_gpus, has_logged_error);

  answer.description = description_of(device);
  answer.alert = device.policy.health.is_broken() ? "This device is broken: " + device.policy.health.reason : "";
  answer.others = others_text(devices, answer.device, others_share_it);
  answer.problem = problem_text(failure, device);
  if (failure != nullptr) {
    answer.quotation = quotation_of(*failure);
    answer.case_id = failure->witness == Witness::kEngineTest ? failure->case_id : std::nullopt;
  }
  const Triage general = failure != nullptr ? triage(situation) : Triage();
  std::optional<ShownFailure> without_guesses;
  if (general.outweighs_a_guess) {
    without_guesses = *failure;
    std::erase_if(without_guesses->suspects, [](const Suspect& suspect) { return !suspect.is_tied; });
    situation.failure = &*without_guesses;
  }
  for (const Rule* rule : add_cause(answer, situation, knowledge, general.cause)) {
    if (situation.rule == nullptr) {
      situation.rule = rule;
    } else if (answer.other_rules.size() < kMostOtherRules) {
      answer.other_rules.push_back(rule->name);
    }
  }
  if (others_share_it && situation.rule != nullptr && answer.cause->confidence == Cause::Confidence::kLikely) {
    answer.cause->confidence = Cause::Confidence::kPossible;
  }
  answer.next = next_step(situation, general.step, explanation.ggml_env, knowledge.plan);
  answer.request = request_text(situation, answer.cause);
  return answer;
}

}  // namespace vkvet
