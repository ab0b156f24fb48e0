#include "workflows/explain/suspects.hpp"

#include <algorithm>
#include <array>

namespace vkvet {
namespace {

// What ties a rule to a failure weighs more than how narrowly it names the device.
constexpr int kSameCaseScore = 16;
constexpr int kErrorLineScore = 8;
constexpr int kOperationScore = 8;
constexpr int kMentionScore = 6;
constexpr int kAppliesScore = 4;
constexpr int kGpuModelScore = 3;
constexpr int kGpuFamilyScore = 1;

bool is_of_kind(Symptom symptom, std::string_view kind) {
  switch (symptom) {
    case Symptom::kWrong:
      return kind == "wrong";
    case Symptom::kCrash:
    case Symptom::kCompileError:
      return kind == "crash";
    case Symptom::kDeviceLost:
      return kind == "device_lost";
    case Symptom::kSlow:
      return kind == "slow";
    default:
      return false;  // A limit needs its error line, and a program that hangs has met no watchdog.
  }
}

int device_score(const RuleStatus& status) {
  const Match& match = status.rule.match;
  int score = status.state == RuleState::kApplies ? kAppliesScore : 0;
  score += match.names.empty() && match.device_ids.empty() ? 0 : kGpuModelScore;
  score += match.architectures.empty() ? 0 : kGpuFamilyScore;
  score += match.types.empty() ? 0 : kGpuFamilyScore;
  return score;
}

// A failed test names its operation, which says more than any word in the text around it.
std::optional<int> test_score(const Rule& rule, const ShownFailure& failure) {
  const std::string case_id = failure.case_id.value_or("");
  const Symptom symptom = failure.error.symptom == Symptom::kHang ? Symptom::kDeviceLost : failure.error.symptom;
  if (!is_of_kind(symptom, rule.kind) || !(explains(rule, failure.test) || explains(rule, case_id))) {
    return std::nullopt;
  }
  const bool is_its_case = !case_id.empty() && ResultId::parse(rule.case_id).case_id == case_id;
  return kOperationScore + (is_its_case ? kSameCaseScore : 0);
}

// Whether the report speaks against a rule that no telling error line ties to it.
bool is_ruled_out(const Rule& rule, bool is_mentioned, Clues& clues) {
  if (const std::optional<Regression>& regression = clues.regression()) {
    return !regression->is_of_driver || (!is_mentioned && !rule.match.versions.from);
  }
  // Loading a model only copies it: no shader runs, and the submissions are far too short for a watchdog.
  if (clues.holds(Circumstance::kFailsWithoutVulkan) ||
      (rule.kind == "device_lost" && clues.holds(Circumstance::kWhileLoading))) {
    return true;
  }
  constexpr std::array kAgainstATimeout{Circumstance::kPageFault, Circumstance::kWhileCreatingDevice,
                                        Circumstance::kFailsInSmallSubmissions};
  if (is_watchdog(rule) &&
      std::ranges::any_of(kAgainstATimeout, [&](Circumstance each) { return clues.holds(each); })) {
    return true;
  }
  const auto was_tried = [&](const std::string& setting) { return clues.has_word(setting); };
  return !is_mentioned && std::ranges::any_of(rule.settings, was_tried);
}

// Empty if the rule does not fit, and zero if only its kind does.
std::optional<int> failure_score(const Rule& rule, const ShownFailure& failure, Clues& clues) {
  const bool is_test = !failure.test.empty();
  if (is_test && (!rule.affects.empty() || failure.error.symptom != Symptom::kDeviceLost)) {
    return test_score(rule, failure);
  }
  // A later line, such as the crash that ends a lack of memory, does not make the rule the cause of the first.
  const bool may_cause_it = rule.kind == "limit" || is_of_kind(failure.error.symptom, rule.kind);
  const bool shows_error = may_cause_it && clues.shows_error_of(rule, failure.error.symptom);
  const bool is_mentioned = clues.mentions(rule);
  const bool lacks_error = !rule.errors.empty() && !shows_error && failure.witness != ShownFailure::Witness::kAuthor;
  const bool lacks_mention = !rule.mentions.empty() && !is_mentioned;
  // A fault that only a shader's author could meet or avoid explains nothing by its kind alone.
  const bool fits = shows_error || (is_of_kind(failure.error.symptom, rule.kind) && rule.is_for_users());
  // Every lost device has the same line.
  const bool has_telling_error =
      shows_error && (failure.error.symptom != Symptom::kDeviceLost || rule.match.versions.from);
  if (!fits || lacks_error || lacks_mention || (!has_telling_error && is_ruled_out(rule, is_mentioned, clues))) {
    return std::nullopt;
  }
  return (shows_error ? kErrorLineScore : 0) + (is_mentioned ? kMentionScore : 0);
}

}  // namespace

bool is_watchdog(const Rule& rule) {
  return rule.effect.cap.contains("submission_ms") || rule.effect.cap.contains("submission_flops");
}

bool concerns(const Rule& rule, const ExplainedDevice& device) {
  const std::vector<std::string>& features = rule.features.empty() ? rule.effect.deny : rule.features;
  const auto is_off = [&](const std::string& feature) { return device.is_off(feature); };
  return rule.is_override || features.empty() || !std::ranges::all_of(features, is_off);
}

bool is_for_this_gpu(const Rule& rule, const Subject& subject) {
  const Applicability reach = applicability(rule, subject);
  return reach.applies != Applies::kNo && !reach.doubts_gpu;
}

std::vector<Suspect> rank_suspects(const Policy& policy, const ShownFailure& failure, Clues& clues) {
  const bool is_shown = failure.witness != ShownFailure::Witness::kAuthor;
  std::vector<Suspect> suspects;
  for (std::size_t index = 0; index < policy.rules.size(); ++index) {
    const RuleStatus& status = policy.rules[index];
    const bool applies = status.state == RuleState::kApplies;
    if ((!applies && status.state != RuleState::kMayApply) || clues.lacks_engine_of(status.rule)) {
      continue;
    }
    const std::optional<int> score = failure_score(status.rule, failure, clues);
    // Most drivers in use have a fault's fix, so its kind alone is no reason to suppose one that has not.
    const bool is_fixed = status.rule.match.versions.first_good() || status.rule.match.api.first_good();
    const bool is_far_fetched = score == 0 && !applies && is_fixed;
    if (score && !is_far_fetched && is_for_this_gpu(status.rule, policy.subject)) {
      // Every lost device looks like a long submission, so it takes a long input or a range of versions to say more.
      const bool is_only_a_sign = failure.error.symptom == Symptom::kDeviceLost && failure.test.empty() &&
                                  !status.rule.match.versions.from && !clues.holds(Circumstance::kWithLongInput);
      suspects.push_back(
          {index, *score + device_score(status), *score > 0, applies && *score > 0 && is_shown && !is_only_a_sign});
    }
  }
  std::ranges::stable_sort(suspects, std::greater(), &Suspect::score);
  return suspects;
}

}  // namespace vkvet
