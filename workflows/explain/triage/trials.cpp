#include "workflows/explain/triage/trials.hpp"

#include <algorithm>
#include <map>

#include "base/text/lines.hpp"
#include "base/text/text.hpp"
#include "quirks/matching/architecture.hpp"
#include "quirks/model/vendor.hpp"
#include "workflows/explain/triage/evidence.hpp"

namespace vkvet {
namespace {

constexpr std::size_t kMostTrials = 4;
constexpr std::size_t kMostLaterTrials = 3;  // After another step.
constexpr std::size_t kMostMentions = 100;
constexpr std::size_t kNearBytes = 24;

std::span<const Trial> engine_trials(const Situation& situation) {
  return situation.engine != nullptr ? situation.engine->trials : std::span<const Trial>();
}

bool may_have_feature(const ExplainedDevice& device, std::string_view feature) {
  const Subject& subject = device.policy.subject;
  if (device.is_off(feature)) {
    return false;
  }
  const bool has_matrices =
      may_have_matrix_cores(subject.device, subject.capabilities) || subject.capabilities.has("cooperativeMatrix");
  if (feature == "coopmat2") {
    return has_matrices &&
           (vendor_of(subject.device) == kNvidiaVendor || subject.capabilities.has("cooperativeMatrixWorkgroupScope"));
  }
  return feature != "coopmat" || has_matrices;
}

// Whether the text has the path turned off somewhere, as in "-fa 0" or "without flash attention".
bool is_turned_off_in(std::string_view text, const Trial& trial) {
  static const Pattern kOffBefore(
      R"((?i)(?:without|disabl\w{1,3}|turn\w{0,3} off|\bno|禁用|关闭)[ _-]?(?:the |use_)?\z)");
  static const Pattern kOffAfter(
      R"((?i)\A(?:_product)?\W{1,4}(?:is |was )?(?:off|0|false|disabled|on (?:or|and) off)\b)");
  return std::ranges::any_of(trial.words.find_all(text, kMostMentions), [&](const PatternMatch& match) {
    const std::size_t before = std::min(match.start, kNearBytes);
    return kOffBefore.occurs_in(text.substr(match.start - before, before)) ||
           kOffAfter.occurs_in(text.substr(match.end(), kNearBytes));
  });
}

bool was_tried(const Trial& trial, const Situation& situation) {
  // To leave out a path that is off by default is not to try the change that keeps it and works round it.
  const bool was_off = trial.is_on_by_default && is_turned_off_in(situation.clues->input().text, trial);
  return was_off || situation.clues->has_word(trial.change);
}

bool is_blamed(const Trial& trial, const Situation& situation) {
  static const Pattern kDecides(
      R"((?i)only (?:happens |occurs |fails |crashes )?(?:when|with|if)\b|when (?:adding|enabling|turning on)|goes away|)"
      R"(work(?:s|ed)?.?around|\b(?:fixes|fixed|resolves|solves|avoids) (?:it|this|the)|works (?:\w{1,9} )?(?:without|if|when)\b|)"
      R"(\b(?:without|disabling|removing)\b.{1,60}\b(?:works|fine|correct))");
  static const Pattern kAnyway(
      R"((?i)\b(?:still|neither|regardless|persists?|same|even|also|despite|with (?:or|and) without|on (?:or|and) off)\b|)"
      R"(no (?:difference|effect|change)|(?:not|n't) (?:help|fix|change|matter))");
  static const Pattern kDenial(R"((?i)\b(?:not|no|none)\b|n't)");
  const Story& story = situation.clues->input().story;
  const LoggedError& error = situation.failure->error;
  bool is_named = (trial.words.occurs_in(story.title) && !is_turned_off_in(story.title, trial)) ||
                  (error.symptom == Symptom::kCompileError && trial.words.occurs_in(error.line));
  for (const std::string_view sentence : split(story.sentences, '\n')) {
    if (!trial.words.occurs_in(sentence)) {
      continue;
    }
    if (is_turned_off_in(sentence, trial) && kAnyway.occurs_in(sentence)) {
      return false;
    }
    is_named =
        is_named || (kDecides.occurs_in(sentence) && !kAnyway.occurs_in(sentence) && !kDenial.occurs_in(sentence));
  }
  return is_named;
}

// The program's paths that the report shows in use, then the device's features, and then the rest.
std::vector<std::string> untried_changes(const Situation& situation) {
  enum class Rank { kInUse, kFeature, kOfProgram, kOfEngine };
  const std::string& text = situation.clues->input().text;
  std::multimap<Rank, const Trial*> ranked;
  for (const Trial& trial : situation.program->trials) {
    if (const bool is_shown = trial.words.occurs_in(text); is_shown || trial.is_on_by_default) {
      ranked.emplace(is_shown ? Rank::kInUse : Rank::kOfProgram, &trial);
    }
  }
  // The engine's paths are there for speed, so turning them off seldom gains any.
  for (const Trial& trial :
       situation.failure->error.symptom != Symptom::kSlow ? engine_trials(situation) : std::span<const Trial>()) {
    if (trial.is_on_by_default && (trial.feature.empty() || may_have_feature(*situation.device, trial.feature))) {
      ranked.emplace(trial.feature.empty() ? Rank::kOfEngine : Rank::kFeature, &trial);
    }
  }
  std::vector<std::string> changes;
  for (const auto& [rank, trial] : ranked) {
    if (!was_tried(*trial, situation) && !is_blamed(*trial, situation)) {
      changes.push_back(trial->change);
    }
  }
  return changes;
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
    const bool is_wrong = situation.failure->error.symptom == Symptom::kWrong;
    return {is_wrong ? operation_test_step(situation) : ""};
  }
  const std::string_view vkvet_can = device.os ? "vkvet can " : "On Linux, vkvet can ";
  switch (situation.failure->error.symptom) {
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

const Trial* blamed_path(const Situation& situation) {
  for (const std::span<const Trial> trials : {std::span(situation.program->trials), engine_trials(situation)}) {
    const auto blamed = std::ranges::find_if(trials, [&](const Trial& trial) { return is_blamed(trial, situation); });
    if (blamed != trials.end()) {
      return &*blamed;
    }
  }
  return nullptr;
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
  std::vector<std::string> sentences{first, trials, search.text};
  std::erase(sentences, "");
  return {sentences.empty() ? trials_step(situation) : join(sentences, " "), search.command};
}

}  // namespace vkvet
