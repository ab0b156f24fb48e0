#include "quirks/policy/planned_case.hpp"

#include <algorithm>

#include "base/core/strings.hpp"
#include "quirks/policy/pick.hpp"

namespace vkvet {
namespace {

Decision decision_on(const Policy& policy, const Result& variant) {
  return decide_variant(policy, variant.family, variant.variant, variant.features);
}

// A case's variants, sorted by whether they may compute it.
struct Screening {
  std::vector<const Result*> usable;
  std::vector<std::string_view> passed;  // The names of the usable ones that have passed at some size.
  std::vector<std::string> refusals;
  Decision if_none{Verdict::kUnsupported, Source::kCapability};
};

Screening screen(const Policy& policy, const PlannedCase& planned, bool allow_reduced_precision) {
  Screening screening;
  for (const Result& variant : planned) {
    const Decision decision = decision_on(policy, variant);
    if (variant.outcome == Outcome::kUnsupported) {
      screening.refusals.push_back(concat(variant.variant, ": ", variant.detail));
    } else if (decision.verdict >= Verdict::kDeny) {
      screening.refusals.push_back(concat(variant.variant, ": ", decision.reason));
      if (decision.verdict == Verdict::kDeny) {
        screening.if_none = decision;
      }
    } else if (allow_reduced_precision || !variant.reduced_precision) {
      screening.usable.push_back(&variant);
      if (decision.verdict == Verdict::kAllow) {
        screening.passed.emplace_back(variant.variant);
      }
    }
  }
  return screening;
}

CaseChoice plainest_choice(const Policy& policy, const PlannedCase& planned, const Screening& screening) {
  const Result* plainest = std::ranges::min(screening.usable, {}, [&](const Result* variant) {
    return std::pair(decision_on(policy, *variant).is_in_doubt(), variant->features.size());
  });
  std::string reason =
      "no variant that can run it was verified at this size on this driver build; this is the plainest";
  if (policy.health.is_broken()) {
    reason = policy.health.reason;
  } else if (plainest != &planned.front() && !screening.refusals.empty()) {
    reason += concat(" (not ", screening.refusals.front(), ")");
  }
  return {.variant = plainest->variant, .decision = {Verdict::kUnknown, Source::kDefault, reason}};
}

}  // namespace

CaseChoice choose_for_case(const Policy& policy, const PlannedCase& planned, bool allow_reduced_precision) {
  Screening screening = screen(policy, planned, allow_reduced_precision);
  if (screening.usable.empty()) {
    screening.if_none.reason = "there is no safe variant; " + join(screening.refusals, "; ");
    return {.decision = screening.if_none};
  }
  const Result& any = planned.front();
  const Pick pick = pick_variant(policy, any.family,
                                 {.size = any.size,
                                  .shape = any.shape,
                                  .allow_reduced_precision = allow_reduced_precision,
                                  .among = screening.passed});
  if (pick.variant == nullptr || std::ranges::count(screening.passed, pick.variant) == 0) {
    return plainest_choice(policy, planned, screening);
  }
  return {pick.variant, {pick.verdict, pick.source, pick.reason}, parse_tuning(pick.tuning)};
}

CaseChoice fit_to_plan(const Policy& policy, const PlannedCase& planned, const CaseChoice& picked,
                       bool allow_reduced_precision) {
  const Screening screening = screen(policy, planned, allow_reduced_precision);
  const bool fits = picked.variant && std::ranges::count(screening.passed, *picked.variant) > 0;
  return fits ? picked : choose_for_case(policy, planned, allow_reduced_precision);
}

std::optional<bool> fits_one_buffer(const Policy& policy, const PlannedCase& planned) {
  const auto largest = policy.subject.capabilities.limit("maxBufferSize");
  return largest ? std::optional(planned.front().size.bytes <= *largest) : std::nullopt;
}

}  // namespace vkvet
