#include "workflows/explain/request.hpp"

#include <algorithm>

#include "base/text/lines.hpp"
#include "base/text/text.hpp"
#include "workflows/explain/reading/identity.hpp"
#include "workflows/explain/triage/evidence.hpp"

namespace vkvet {
namespace {

std::string driver_version_request(const Situation& situation) {
  const std::vector<std::string> named =
      versions_named_in(situation.clues->input().text, driver_name(situation.device->device()).value_or(""));
  return named.size() > 1 ? formatted("Which driver fails, of {}. Give it with --driver-version.", join(named))
                          : "The driver's version: the output of `vulkaninfo --summary`. Or give --driver-version.";
}

// Empty where the symptom calls for nothing in particular.
std::string symptom_request(const Situation& situation) {
  const LoggedError& error = situation.failure->error;
  const std::optional<std::string>& os = situation.device->device().os;
  switch (error.symptom) {
    case Symptom::kUnclear:
      return formatted("The end of {}, with any error in it.", whole_log(situation));
    case Symptom::kNoDevice:
    case Symptom::kWrongGpu:
      return formatted("The output of `vulkaninfo --summary` where it runs, and {}.", whole_log(situation));
    case Symptom::kDeviceLost:
      return os == "linux" && !error.vendor
                 ? "The kernel's version and its lines about the reset: `uname -r` and the end of `sudo dmesg`."
                 : "";
    default:
      return "";
  }
}

}  // namespace

std::string request_text(const Situation& situation, const std::optional<Cause>& cause) {
  const ExplainedDevice& device = *situation.device;
  const ShownFailure* failure = situation.failure;
  if (cause && cause->confidence == Cause::Confidence::kCertain) {
    return "";
  }
  const bool is_only_told = failure != nullptr && failure->witness == ShownFailure::Witness::kAuthor;
  const bool lacks_log = is_only_told && !contains(missing_evidence_step(situation), whole_log(situation));
  if (device.lacks("device")) {
    return concat("The GPU and its driver: the output of `vulkaninfo --summary`",
                  lacks_log ? concat(", with ", whole_log(situation), ".") : ".");
  }
  if (failure == nullptr) {
    return device.format == "run" ? "" : formatted("What goes wrong, with {}.", whole_log(situation));
  }
  const bool version_decides = std::ranges::any_of(failure->suspects, [&](const Suspect& suspect) {
    return device.policy.rules[suspect.rule].rule.match.versions != VersionRange{};
  });
  const std::string for_symptom = failure->test.empty() ? symptom_request(situation) : "";
  if (device.lacks("driver_version") && (version_decides || for_symptom.empty())) {
    return driver_version_request(situation);
  }
  return for_symptom.empty() && lacks_log ? formatted("The end of {}.", whole_log(situation)) : for_symptom;
}

}  // namespace vkvet
