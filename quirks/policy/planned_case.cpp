#include "quirks/policy/planned_case.hpp"

#include <algorithm>

#include "base/core/strings.hpp"

namespace vkvet {

CaseChoice fit_to_plan(const Policy& policy, const PlannedCase& planned, const CaseChoice& picked,
                       bool allow_reduced_precision) {
  std::vector<const Result*> usable;
  std::vector<std::string> refusals;
  Decision none{Verdict::kUnsupported, Source::kCapability};
  for (const Result& variant : planned) {
    const Decision decision = decide_variant(policy, variant.family, variant.variant, variant.features);
    if (variant.outcome == Outcome::kUnsupported) {
      refusals.push_back(concat(variant.variant, ": ", variant.detail));
    } else if (decision.verdict >= Verdict::kDeny) {
      refusals.push_back(concat(variant.variant, ": ", decision.reason));
      none = decision.verdict == Verdict::kDeny ? decision : none;
    } else if (allow_reduced_precision || !variant.reduced_precision) {
      usable.push_back(&variant);
    }
  }
  if (usable.empty()) {
    none.reason = "there is no safe variant; " + join(refusals, "; ");
    return {std::nullopt, none};
  }
  if (picked.decision.verdict == Verdict::kAllow && std::ranges::count(usable, picked.variant, &Result::variant) > 0) {
    return picked;
  }
  const Result* plainest = std::ranges::min(usable, {}, [&](const Result* variant) {
    return std::pair(decide_variant(policy, variant->family, variant->variant, variant->features).is_in_doubt(),
                     variant->features.size());
  });
  std::string reason =
      "no variant that can run it was verified at this size on this driver build; this is the plainest";
  if (plainest != &planned.front() && !refusals.empty()) {
    reason += concat(" (not ", refusals.front(), ")");
  }
  return {plainest->variant, {Verdict::kUnknown, Source::kDefault, reason}};
}

}  // namespace vkvet
