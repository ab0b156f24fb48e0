#include "quirks/policy/pick.hpp"

#include <algorithm>
#include <limits>
#include <tuple>
#include "quirks/model/shader_cases.hpp"

namespace vkvet {
namespace {

constexpr float kNever = std::numeric_limits<float>::infinity();

constexpr const char* kFastestThatCovers = "the fastest of the variants that were verified at this size or more";
constexpr const char* kFastestOnSmallerCases =
    "no variant was verified at this size on this driver build; this one was the fastest on smaller cases";
constexpr const char* kCrossedBoundary =
    "no variant was verified at this size on this driver build; this one passed beyond a limit or a 32-bit boundary "
    "that the faster ones never crossed";
constexpr const char* kPlainest =
    "no variant was verified at this size on this driver build; this is the plainest that is not denied";

bool suits_precision(const VariantPolicy& variant, bool allow_reduced_precision) {
  return allow_reduced_precision || !variant.reduced_precision;
}

bool may_pick(const VariantPolicy& variant, const PickRequest& request) {
  return suits_precision(variant, request.allow_reduced_precision) &&
         (request.among.empty() || std::ranges::find(request.among, variant.name) != request.among.end());
}

Pick verified(const VariantPolicy& variant, const char* reason, const char* tuning) {
  return {Verdict::kAllow, Source::kMeasured, variant.name.c_str(), reason, tuning};
}

Pick unverified(const char* variant, const char* reason, const char* tuning = "") {
  return {Verdict::kUnknown, Source::kDefault, variant, reason, tuning};
}

// Unlike std::ranges::min, it has no branch to mispredict.
float least_of(const CostModel::PerTuning<float>& times) {
  float least = kNever;
  for (const float time : times) {
    least = time < least ? time : least;
  }
  return least;
}

// The tuning of the nearest case's shortlist with the least estimate, among the variants that `accepts` holds for.
std::optional<Pick> pick_by_shape(const FamilyPolicy& family, const PickRequest& request, auto accepts) {
  const ShapeRankings& rankings = family.shapes;
  if (!request.shape || rankings.cases.empty()) {
    return std::nullopt;
  }
  const ShapeRanking& nearest = rankings.cases[rankings.nearest.find(*request.shape)];
  const Shortlist& shortlist = nearest.shortlists[request.allow_reduced_precision];
  CostModel::PerTuning<float> times = shortlist.model.estimate(*request.shape, rankings.device);
  for (CostModel::Estimate best{least_of(times)}; best.tagged_us < kNever; best = {least_of(times)}) {
    const Shortlist::Entry& entry = shortlist.entries[best.tuning()];
    const VariantPolicy& variant = family.variants[entry.variant];
    if (request.shape->k % entry.k_multiple == 0 && may_pick(variant, request) && accepts(variant)) {
      return verified(variant, nearest.reason.c_str(), &rankings.tuning_texts[entry.tunings[best.option()]]);
    }
    times[best.tuning()] = kNever;
  }
  return std::nullopt;
}

// That of the first pass from `start` on that is large enough. The variant must cover the size.
const char* verified_tuning(const VariantPolicy& variant, std::size_t start, Size size) {
  std::size_t pass = start;
  while (!variant.tunings[pass].first.covers(size)) {
    pass = pass + 1 < variant.tunings.size() ? pass + 1 : 0;
  }
  return variant.tunings[pass].second.c_str();
}

std::optional<Pick> pick_verified_by_size(const FamilyPolicy& family, const Ranking& nearest,
                                          const PickRequest& request) {
  const std::string& reason_for_first = nearest.reasons[request.allow_reduced_precision];
  bool is_first = !reason_for_first.empty();
  for (const RankedVariant& ranked : nearest.variants) {
    const VariantPolicy& variant = family.variants[ranked.variant];
    if (may_pick(variant, request) && variant.covers(request.size)) {
      return verified(variant, is_first ? reason_for_first.c_str() : kFastestThatCovers,
                      verified_tuning(variant, ranked.pass, request.size));
    }
    is_first = is_first && !suits_precision(variant, request.allow_reduced_precision);
  }
  return std::nullopt;
}

// Past every pass no variant is better verified than another, so speed decides. The exception is a size beyond a
// boundary that only some variants have crossed.
std::optional<Pick> pick_unverified(const FamilyPolicy& family, const Ranking& nearest, const PickRequest& request) {
  const auto reach_of = [&](const VariantPolicy& variant) {
    return std::min(variant.next_boundary, request.size.bytes);
  };
  const VariantPolicy* fastest = nullptr;
  const VariantPolicy* furthest = nullptr;
  for (const RankedVariant& ranked : nearest.variants) {
    const VariantPolicy& variant = family.variants[ranked.variant];
    if (may_pick(variant, request)) {
      fastest = fastest != nullptr ? fastest : &variant;
      furthest = furthest != nullptr && reach_of(*furthest) >= reach_of(variant) ? furthest : &variant;
    }
  }
  if (furthest == nullptr) {
    return std::nullopt;
  }
  const char* reason = furthest == fastest ? kFastestOnSmallerCases : kCrossedBoundary;
  const auto reaches_as_far = [&](const VariantPolicy& variant) { return reach_of(variant) == reach_of(*furthest); };
  if (const auto tuned = pick_by_shape(family, request, reaches_as_far)) {
    return unverified(tuned->variant, reason, tuned->tuning);
  }
  return unverified(furthest->name.c_str(), reason);
}

const VariantPolicy* plainest_of(std::span<const VariantPolicy> variants, const PickRequest& request) {
  const auto plainness = [](const VariantPolicy& variant) {
    return std::tuple(variant.decision.is_in_doubt(), variant.name != kPortable, variant.features.size());
  };
  const VariantPolicy* plainest = nullptr;
  for (const VariantPolicy& variant : variants) {
    const bool is_usable = variant.decision.verdict < Verdict::kDeny && may_pick(variant, request);
    if (is_usable && (plainest == nullptr || plainness(variant) < plainness(*plainest))) {
      plainest = &variant;
    }
  }
  return plainest;
}

// For a family in which nothing that may be picked has passed.
Pick pick_plainest(const Policy& policy, std::string_view family, std::span<const VariantPolicy> variants,
                   const PickRequest& request) {
  const char* reason = policy.health.is_broken() ? policy.health.reason.c_str() : kPlainest;
  if (const VariantPolicy* plainest = plainest_of(variants, request)) {
    return unverified(plainest->name.c_str(), reason);
  }
  const auto rule = std::ranges::find_if(policy.rules, [&](const RuleStatus& status) {
    return status.state == RuleState::kApplies && names_variant(status.rule, family, kPortable);
  });
  if (rule != policy.rules.end()) {
    const Source source = rule->rule.is_override ? Source::kOverride : Source::kRule;
    return {Verdict::kDeny, source, nullptr, rule->rule.symptom.c_str()};
  }
  // Each of our kernels has a portable variant, and a user's has only those that were probed.
  const bool has_untried_portable =
      is_shader_case(family) ? variants.empty() : std::ranges::count(variants, kPortable, &VariantPolicy::name) == 0;
  if (has_untried_portable) {
    return unverified("portable", reason);
  }
  Source strongest = Source::kDefault;
  for (const VariantPolicy& variant : variants) {
    if (variant.decision.verdict >= Verdict::kDeny) {
      strongest = std::max(strongest, variant.decision.source);
    }
  }
  return {Verdict::kDeny, strongest, nullptr,
          policy.health.is_broken() ? reason : "there is no safe variant: every one that was tried is denied"};
}

}  // namespace

Pick pick_variant(const Policy& policy, std::string_view family, const PickRequest& request) {
  const auto found = policy.families.find(family);
  return found != policy.families.end() ? pick_in_family(policy, *found, request)
                                        : pick_plainest(policy, family, {}, request);
}

Pick pick_in_family(const Policy& policy, const NamedFamily& named, const PickRequest& request) {
  const auto& [name, family] = named;
  const auto covers = [&](const VariantPolicy& variant) { return variant.covers(request.size); };
  if (const auto pick = pick_by_shape(family, request, covers)) {
    return *pick;
  }
  if (!family.rankings.empty()) {
    const Ranking& nearest = family.rankings[family.nearest_size.find(request.size)];
    if (const auto pick = pick_verified_by_size(family, nearest, request)) {
      return *pick;
    }
    if (const auto pick = pick_unverified(family, nearest, request)) {
      return *pick;
    }
  }
  return pick_plainest(policy, name, family.variants, request);
}

std::size_t count_wins(const FamilyPolicy& family, const VariantPolicy& variant) {
  const auto competes = [&](const RankedVariant& ranked) {
    const VariantPolicy& rival = family.variants[ranked.variant];
    return suits_precision(rival, variant.reduced_precision);
  };
  const auto wins = [&](const Ranking& ranking) {
    const auto first = std::ranges::find_if(ranking.variants, competes);
    return first != ranking.variants.end() && first->median_ns != 0 && &family.variants[first->variant] == &variant;
  };
  return static_cast<std::size_t>(std::ranges::count_if(family.rankings, wins));
}

}  // namespace vkvet
