// Whether a feature is correct but slower than going without.

#include "base/core/strings.hpp"
#include "quirks/model/shader_cases.hpp"
#include "quirks/policy/parts.hpp"

namespace vkvet {
namespace {

// The fastest passes of one case, with a feature and without.
struct Contest {
  const Pass* with = nullptr;
  const Pass* without = nullptr;
  bool awaits_tuning = false;  // Some variant with the feature does.
};

using Rivals = std::vector<const VariantEvidence*>;

// The variants that a runtime could use: one that failed, or that a rule denies, is no alternative. Small kernels time
// nothing that matters.
Rivals usable_variants(const Policy& policy, const std::string& family, const FamilyEvidence& variants) {
  Rivals usable;
  for (const auto& [name, variant] : variants) {
    const auto denies = [&](const RuleStatus& status) {
      return status.state == RuleState::kApplies && denies_variant(status.rule, family, name, variant.features);
    };
    const auto concerns = [&](const Fault& fault) { return fault.variant == name && fault.family == family; };
    if (variant.decides.empty() && std::ranges::none_of(policy.rules, denies) &&
        std::ranges::none_of(policy.faults, concerns) && std::ranges::none_of(policy.inherited, concerns)) {
      usable.push_back(&variant);
    }
  }
  return usable;
}

Contest contest_on(std::string_view case_id, const Rivals& rivals, std::string_view feature) {
  Contest contest;
  for (const VariantEvidence* variant : rivals) {
    const bool with = variant->uses(feature);
    if (const Pass* pass = variant->find_pass(case_id); pass != nullptr && (with || !variant->reduced_precision)) {
      keep_faster(with ? contest.with : contest.without, *pass);
      contest.awaits_tuning |= with && pass->awaits_tuning();
    }
  }
  return contest;
}

// A loss in too few rounds proves nothing either way.
bool is_unproven_loss(const Contest& contest) {
  const Timing with = contest.with->timing();
  const Timing without = contest.without->timing();
  return std::min(with.rounds, without.rounds) < kLeastRounds && with.median_round > kLeastRatio * without.median_round;
}

// Adds the contests on large cases that the feature is proven to lose. False as soon as it holds its own in one.
bool loses_every_contest(std::string_view feature, const Rivals& rivals, std::vector<Contest>& lost) {
  for (const VariantEvidence* variant : rivals) {
    for (const Pass& pass : variant->uses(feature) ? std::span(variant->passes) : std::span<const Pass>()) {
      if (pass.size.bytes < kLeastTellingBytes) {
        continue;
      }
      const Contest contest = contest_on(pass.case_id, rivals, feature);
      if (contest.with != &pass || contest.without == nullptr) {
        continue;
      }
      if (is_proven_slower(contest.with->timing(), contest.without->timing())) {
        lost.push_back(contest);
      } else if (!is_unproven_loss(contest)) {
        return false;
      }
    }
  }
  return true;
}

std::string time_of(const Pass& pass) { return format_microseconds(static_cast<double>(pass.median_ns) / 1e3); }

}  // namespace

std::optional<std::string> slowness_of(std::string_view feature, const Policy& policy, const Evidence& evidence) {
  const auto uses_feature = [&](const auto& variant) { return variant.second.uses(feature); };
  std::vector<Contest> lost;
  for (const auto& [family, variants] : evidence.families) {
    if (is_shader_case(family) || std::ranges::none_of(variants, uses_feature) ||
        std::ranges::all_of(variants, uses_feature)) {
      continue;
    }
    if (!loses_every_contest(feature, usable_variants(policy, family, variants), lost)) {
      return std::nullopt;
    }
  }
  // Nor does a loss at our own guess of the tile sizes.
  std::erase_if(lost, [](const Contest& contest) { return contest.awaits_tuning; });
  if (lost.empty()) {
    return std::nullopt;
  }
  const Contest largest = std::ranges::max(lost, {}, [](const Contest& contest) { return contest.with->size; });
  return concat("correct, but slower than going without on every large case measured: ", time_of(*largest.with),
                " against ", time_of(*largest.without), " on ", largest.with->case_id);
}

}  // namespace vkvet
