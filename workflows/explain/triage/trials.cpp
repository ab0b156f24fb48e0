#include "workflows/explain/triage/trials.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <ranges>

#include "base/text/lines.hpp"
#include "base/text/text.hpp"
#include "quirks/matching/architecture.hpp"
#include "quirks/model/feature.hpp"
#include "quirks/model/vendor.hpp"
#include "workflows/explain/triage/evidence.hpp"
#include "workflows/explain/triage/paths.hpp"

namespace vkvet {
namespace {

constexpr std::size_t kMostTrials = 4;
constexpr std::size_t kMostLaterTrials = 3;  // After another step.

bool may_have_feature(const ExplainedDevice& device, std::string_view feature) {
  const Subject& subject = device.policy.subject;
  if (device.is_off(feature)) {
    return false;
  }
  // A banner that tells of fp16 would tell of the others too, if this version of the engine had them.
  if (device.format == "ggml" && (device.is_off("fp16") || subject.capabilities.has("shaderFloat16"))) {
    return subject.capabilities.has(find_feature(feature)->member);
  }
  const bool has_matrices =
      may_have_matrix_cores(subject.device, subject.capabilities) || subject.capabilities.has("cooperativeMatrix");
  if (feature == "coopmat2") {
    return has_matrices &&
           (vendor_of(subject.device) == kNvidiaVendor || subject.capabilities.has("cooperativeMatrixWorkgroupScope"));
  }
  if (feature == "int_dot") {
    // Few GPUs of these generations accelerate it, and ggml uses it only where they do.
    const std::vector<std::string_view> possible = possible_architectures(subject.device, subject.capabilities);
    return possible.size() != 1 || !matches_any_glob("gcn|rdna1|pre-xe", possible.front());
  }
  return feature != "coopmat" || has_matrices;
}

// The device's narrowest feature, the paths that the report shows in use, the other features, and then the rest.
std::vector<std::string> untried_changes(const Situation& situation) {
  enum class Rank { kFirstFeature, kInUse, kFeature, kOther };
  // A feature is there for speed, so doing without it seldom gains any.
  const bool is_slow = symptom_of(situation) == Symptom::kSlow;
  std::multimap<Rank, std::string> ranked;
  for (const Trial* trial : paths_of(situation)) {
    if (was_tried(*trial, situation)) {
      continue;
    }
    if (!trial->feature.empty()) {
      if (!is_slow && may_have_feature(*situation.device, trial->feature)) {
        ranked.emplace(ranked.contains(Rank::kFirstFeature) ? Rank::kFeature : Rank::kFirstFeature, trial->change);
      }
    } else if (is_shown_in_use(*trial, situation)) {
      ranked.emplace(Rank::kInUse, trial->change);
    } else if (trial->is_on_by_default && !is_slow) {
      ranked.emplace(Rank::kOther, trial->change);
    }
  }
  const auto changes = std::views::values(ranked);
  return {changes.begin(), changes.end()};
}

std::string trials_text(std::string_view verb, std::span<const std::string> changes, std::size_t most,
                        const Situation& situation) {
  if (changes.empty()) {
    return "";
  }
  return formatted("{} {}{}: {}.", verb, std::string_view(changes.size() == 1 ? "this" : "one at a time"),
                   on_which_gpu(situation), join(changes.first(std::min(changes.size(), most)), "; "));
}

// Where vkvet cannot run, the program may have a test of its own. `doctor` sees no wrong result by itself and stops at
// a hang, and every search would repeat a reset of the GPU.
NextStep search_with_vkvet(const Situation& situation) {
  const Device& device = situation.device->device();
  if (!can_run_vkvet(device) || (!device.os && situation.engine != nullptr)) {
    const bool is_wrong = symptom_of(situation) == Symptom::kWrong;
    return {is_wrong ? operation_test_step(situation) : ""};
  }
  const std::string_view vkvet_can = device.os ? "vkvet can " : "On Linux, vkvet can ";
  switch (symptom_of(situation)) {
    case Symptom::kWrong:
      return {concat(vkvet_can, "find the dispatch that goes wrong, and whose fault it is:"), "vkvet check -- PROGRAM"};
    case Symptom::kHang:
      return {concat(vkvet_can, "find the shader that it hangs in, if any:"), "vkvet check -- PROGRAM"};
    case Symptom::kSlow:
      return {concat(vkvet_can, "search for faster settings:"), "vkvet tune -- PROGRAM"};
    case Symptom::kCrash:
    case Symptom::kCompileError:
      return {concat(vkvet_can, "search for a setting that avoids it (a server also needs --test):"),
              "vkvet doctor -- PROGRAM"};
    default:
      return {};
  }
}

}  // namespace

bool calls_for_trials(Symptom symptom) {
  using enum Symptom;
  constexpr std::array kSymptoms{kWrong, kCrash, kHang, kCompileError, kDeviceLost, kSlow};
  return std::ranges::count(kSymptoms, symptom) > 0;
}

std::string trials_step(const Situation& situation) {
  const std::string trials = trials_text("Try", untried_changes(situation), kMostTrials, situation);
  return trials.empty() ? "Try another version of the driver, or another GPU, which shows whether this one is at fault."
                        : trials;
}

NextStep then_trials(const std::string& first, const Situation& situation, std::string_view lead_in) {
  std::vector<std::string> changes = untried_changes(situation);
  std::erase_if(changes, [&](const std::string& change) { return contains(first, change); });
  const NextStep search = search_with_vkvet(situation);
  const std::size_t most = (first.empty() ? kMostTrials : kMostLaterTrials) - (search.command.empty() ? 0 : 1);
  const std::string trials = trials_text(first.empty() ? "Try" : concat(lead_in, " try"), changes, most, situation);
  std::vector<std::string> parts{first, trials, search.text};
  std::erase(parts, "");
  return {parts.empty() ? trials_step(situation) : join(parts, " "), search.command};
}

}  // namespace vkvet
