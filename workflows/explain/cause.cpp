#include "workflows/explain/cause.hpp"

#include <algorithm>

#include "base/text/text.hpp"
#include "quirks/model/feature.hpp"

namespace vkvet {
namespace {

using Confidence = Cause::Confidence;

// The least maxBufferSize that Vulkan allows.
constexpr std::uint64_t kBufferSizeOfEveryDriver = std::uint64_t{1} << 30;

// Sizes that round to the same text are told apart by their bytes.
std::string size_beside(std::uint64_t bytes, std::uint64_t other) {
  return format_bytes(bytes) == format_bytes(other) ? formatted("{} bytes", bytes) : format_bytes(bytes);
}

Cause buffer_too_large(const ShownFailure& failure, const Policy& policy) {
  const std::optional<std::uint64_t> asked = failure.error.asked_bytes;
  const bool log_has_limit = failure.error.limit_bytes.has_value();
  const std::optional<std::uint64_t> limit = log_has_limit ? failure.error.limit_bytes : largest_buffer(policy);
  Cause cause{Confidence::kCertain};
  if (!log_has_limit && !failure.suspects.empty()) {
    cause = cause_from_rule(policy.rules[failure.suspects.front().rule].rule, Confidence::kCertain);
  }
  if (asked && limit && *asked > *limit) {
    cause.text =
        formatted("{} was asked for in one buffer, and {} {}: it is {} too large.", size_beside(*asked, *limit),
                  std::string_view(log_has_limit ? "the limit is" : "this driver allows"), size_beside(*limit, *asked),
                  format_bytes(*asked - *limit));
  } else if (asked) {
    cause = {Confidence::kCertain,
             formatted("{} was asked for in one buffer, which is more than this driver allows.", format_bytes(*asked))};
  } else {
    cause.text = "One tensor needs a larger buffer than this driver allows";
    cause.text += limit ? formatted(", which is {}.", format_bytes(*limit)) : ".";
  }
  cause.text += " Free memory does not help.";
  return cause;
}

Cause out_of_memory(const ShownFailure& failure) {
  const std::optional<std::uint64_t> asked = failure.error.asked_bytes;
  if (failure.witness == ShownFailure::Witness::kAuthor) {
    return {Confidence::kUnknown, "No known quirk fits. The report does not show what takes the memory."};
  }
  if (!asked || *asked > kBufferSizeOfEveryDriver) {
    return {
        Confidence::kLikely,
        formatted("Either the memory that the GPU can use is full, or {} is more than the driver allows in one buffer.",
                  asked ? format_bytes(*asked) : "a tensor")};
  }
  return {Confidence::kLikely, formatted("Another {} did not fit in the memory that the driver lets the program use.",
                                         format_bytes(*asked))};
}

// The rule that would fit best if the driver's version were not known.
std::optional<Rule> fixed_rule_that_fits(const ShownFailure& failure, const ExplainedDevice& device,
                                         std::span<const Rule> all_rules, Clues& clues) {
  const std::optional<Version> version = driver_version(device.device());
  if (!version) {
    return std::nullopt;
  }
  Subject versionless = device.policy.subject;
  versionless.device.driver_version.reset();
  versionless.device.driver_info.reset();
  const Policy policy = derive_policy(versionless, all_rules);
  for (const Suspect& suspect : rank_suspects(policy, failure, clues)) {
    const Rule& rule = policy.rules[suspect.rule].rule;
    const std::optional<Version>& good = rule.match.versions.first_good();
    if (good && *version >= *good && concerns(rule, device)) {
      return rule;
    }
  }
  return std::nullopt;
}

std::string_view usual_cause(Symptom symptom) {
  switch (symptom) {
    case Symptom::kDeviceLost:
      return " Most often one submission outlasted the GPU's watchdog; or else a shader went out of bounds.";
    case Symptom::kCompileError:
      return " The driver's compiler refused a shader.";
    case Symptom::kWrong:
    case Symptom::kCrash:
    case Symptom::kHang:
      return " The fault may be the program's or the driver's.";
    default:
      return "";
  }
}

// Wrong results are the worst, since nothing announces them.
std::ptrdiff_t mildness(const Rule* rule) { return std::ranges::find(kRuleKinds, rule->kind) - kRuleKinds.begin(); }

}  // namespace

std::optional<std::uint64_t> largest_buffer(const Policy& policy) {
  const auto limit = policy.limits.find("maxBufferSize");
  return limit != policy.limits.end() ? limit->second.value : policy.subject.capabilities.limit("maxBufferSize");
}

Cause cause_from_rule(const Rule& rule, Confidence confidence) {
  return {.confidence = confidence,
          .text = rule.symptom,
          .versions = describe_fix(rule.match.versions),
          .rule = rule.name,
          .is_reproduced = rule.reproduced,
          .link = rule.evidence.empty() ? "" : rule.evidence.front()};
}

Cause cause_of(const ShownFailure& failure, const ExplainedDevice& device, std::span<const Rule> all_rules,
               const std::string& supposed, Clues& clues) {
  if (!failure.error.cause.empty()) {
    return {Confidence::kCertain, std::string(failure.error.cause)};
  }
  if (failure.error.symptom == Symptom::kBufferTooLarge) {
    return buffer_too_large(failure, device.policy);
  }
  if (!failure.suspects.empty()) {
    const Suspect& first = failure.suspects.front();
    const Rule& rule = device.policy.rules[first.rule].rule;
    Cause cause = cause_from_rule(rule, first.is_likely ? Confidence::kLikely : Confidence::kPossible);
    if (!first.is_likely && failure.error.symptom == Symptom::kDeviceLost) {
      cause.text = is_watchdog(rule) ? cause.text + " Or else a shader hangs."
                                     : "A submission outlasted the GPU's watchdog, or else this: " + cause.text;
    }
    return cause;
  }
  if (!supposed.empty()) {
    return {Confidence::kPossible, supposed};
  }
  if (failure.error.symptom == Symptom::kOutOfMemory) {
    return out_of_memory(failure);
  }
  std::string text = device.lacks("device") ? "No quirk can be matched without the GPU." : "No known quirk fits.";
  if (const std::optional<Rule> fixed = fixed_rule_that_fits(failure, device, all_rules, clues)) {
    text = formatted("It is not {}, which is gone since driver {}, and no other known quirk fits.", fixed->name,
                     fixed->match.versions.first_good()->text);
  }
  return {Confidence::kUnknown, concat(text, usual_cause(failure.error.symptom))};
}

std::vector<const Rule*> known_faults(const ExplainedDevice& device, Clues& clues) {
  std::vector<const Rule*> rules;
  for (const auto& [rule, state, reason] : device.policy.rules) {
    const bool is_for_users = !rule.effect.deny.empty() || (rule.reproduced && !rule.workaround.empty());
    // Programs often leave a slow feature alone by themselves, and a fault with an error line would have shown, so
    // those count only where the report shows the feature.
    const auto is_shown = [&](const std::string& name) {
      return is_advertised(*find_feature_or_wider(name), device.policy.subject.capabilities) == true;
    };
    const bool matters = (rule.kind != "slow" && (rule.errors.empty() || rule.reproduced)) ||
                         std::ranges::any_of(rule.effect.deny, is_shown);
    if (state == RuleState::kApplies && is_for_users && matters && !clues.lacks_engine_of(rule)) {
      rules.push_back(&rule);
    }
  }
  std::ranges::stable_sort(rules, {}, mildness);
  return rules;
}

}  // namespace vkvet
