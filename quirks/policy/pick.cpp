// Ranks the variants at each measured size, and picks one for any size.

#include <algorithm>
#include <bit>
#include <limits>
#include <tuple>

#include "base/core/strings.hpp"
#include "quirks/policy/parts.hpp"

namespace vkvet {
namespace {

constexpr std::uint64_t kNoLimit = std::numeric_limits<std::uint64_t>::max();

struct Entry {
  const Pass* pass = nullptr;
  std::size_t variant = 0;
  std::size_t index = 0;  // Among the variant's tunings.
};

std::uint64_t limit_of(const Policy& policy, std::string_view name) {
  const auto found = policy.limits.find(name);
  return found != policy.limits.end() ? found->second.value : kNoLimit;
}

// Ranks the passes of one size. Cases of different shapes may share it: then the sum of their times counts.
Ranking rank_size(std::span<const Entry> entries, const FamilyPolicy& family, std::span<const Entry* const> largest) {
  struct Tally {
    std::size_t variant = 0;
    std::uint64_t cases = 0;
    std::uint64_t total_ns = 0;
    const Entry* entry = nullptr;
  };
  std::vector<Tally> tallies(family.variants.size());
  for (const Entry& entry : entries) {
    Tally& tally = tallies[entry.variant];
    tally.cases += entry.pass->median_ns != 0 ? 1 : 0;
    tally.total_ns += entry.pass->median_ns;
    tally.entry = &entry;
  }
  for (std::size_t i = 0; i < tallies.size(); ++i) {
    tallies[i].variant = i;
    tallies[i].entry = tallies[i].entry != nullptr ? tallies[i].entry : largest[i];
  }
  std::erase_if(tallies, [](const Tally& tally) { return tally.entry == nullptr; });
  std::ranges::sort(tallies, {}, [&](const Tally& tally) {
    return std::tuple(kNoLimit - tally.cases, tally.total_ns, family.variants[tally.variant].name != kPortable,
                      tally.variant);
  });

  Ranking ranking{entries.back().pass->size, entries.back().pass->case_id};
  ranking.variants.resize(tallies.size());
  std::string runner_up;
  for (std::size_t i = tallies.size(); i-- > 0;) {
    const auto& [variant, cases, total_ns, entry] = tallies[i];
    RankedVariant& ranked = ranking.variants[i];
    ranked = {variant, cases != 0 ? total_ns / cases : 0, entry->index};
    if (cases == 0) {
      ranked.reason = concat("verified at this size or more, but not timed on the nearest case, ", ranking.case_id);
      continue;
    }
    const std::string time = format_microseconds(static_cast<double>(ranked.median_ns) / 1e3);
    ranked.reason = concat("the fastest verified: ", time, cases > 1 ? " on average on " : " on ", entry->pass->case_id,
                           cases > 1 ? " and others of its size" : "", runner_up);
    runner_up = concat(", against ", time, " for ", family.variants[variant].name);
  }
  return ranking;
}

// Rises like a logarithm: the bits of a float are its exponent, and then a straight line to the next.
std::uint64_t magnitude(std::uint64_t value) {
  const auto exact = static_cast<std::int64_t>(std::clamp<std::uint64_t>(value, 1, kNoLimit / 2));
  return std::bit_cast<std::uint32_t>(static_cast<float>(exact));
}

std::uint64_t place_of(Size size) { return magnitude(size.bytes) << 32 | magnitude(size.columns); }

// The index of the nearest place by ratios, where columns count double: they decide between mat-vec and tiles.
// Selections take the place of branches where they can, since no predictor can guess these.
std::size_t nearest(std::span<const std::uint64_t> places, std::uint64_t place) {
  std::size_t start = 0;
  for (std::size_t count = places.size(); count > 1; count -= count / 2) {
    start += places[start + count / 2] <= place ? count / 2 : 0;
  }
  // The distance is in the high bits of `best`, and the index in the low ones.
  constexpr int kIndexBits = 24;
  std::uint64_t best = kNoLimit;
  const auto visit = [&](std::size_t i) {
    const auto apart = [&](int shift) {
      const auto difference = static_cast<std::int32_t>((places[i] >> shift) - (place >> shift));
      return static_cast<std::uint64_t>(std::abs(difference)) << kIndexBits;
    };
    best = std::min(best, apart(32) + 2 * apart(0) + i);
    return apart(32) < best;
  };
  // Outwards, each way until the bytes alone are too far off.
  for (std::size_t up = start; up < places.size() && visit(up); ++up) {
  }
  for (std::size_t down = start; down > 0 && visit(down - 1); --down) {
  }
  return best % (1U << kIndexBits);
}

// That of the first pass from `start` on that is large enough. The variant must cover the size.
const char* verified_tuning(const VariantPolicy& variant, std::size_t start, Size size) {
  std::size_t pass = start;
  while (!variant.tunings[pass].first.covers(size)) {
    pass = pass + 1 < variant.tunings.size() ? pass + 1 : 0;
  }
  return variant.tunings[pass].second.c_str();
}

Pick unverified(const char* variant) {
  return {Verdict::kUnknown, Source::kDefault, variant,
          "no variant was verified at this size on this driver build; this is the plainest that is not denied"};
}

// For a size that nothing covers: the portable variant, unless it is denied, it hung, or its bindings cannot be that
// large.
Pick fall_back(const Policy& policy, std::string_view name, std::span<const VariantPolicy> variants, Size size,
               bool allow_reduced_precision) {
  const std::uint64_t binding = limit_of(policy, "maxStorageBufferRange");
  const auto plainness = [&](const VariantPolicy& variant) {
    return std::tuple(variant.decision.is_in_doubt(), size.bytes > binding && !variant.covers({binding + 1, 1}),
                      variant.name != kPortable, variant.features.size());
  };
  const VariantPolicy* plainest = nullptr;
  Source refused_by = Source::kDefault;
  for (const VariantPolicy& variant : variants) {
    if (variant.decision.verdict >= Verdict::kDeny) {
      refused_by = std::max(refused_by, variant.decision.source);
    } else if ((allow_reduced_precision || !variant.reduced_precision) &&
               (plainest == nullptr || plainness(variant) < plainness(*plainest))) {
      plainest = &variant;
    }
  }
  if (plainest != nullptr) {
    return unverified(plainest->name.c_str());
  }
  const auto rule = std::ranges::find_if(policy.rules, [&](const RuleStatus& status) {
    return status.state == RuleState::kApplies && names_variant(status.rule, name, kPortable);
  });
  if (rule != policy.rules.end()) {
    return {Verdict::kDeny, rule->rule.is_override ? Source::kOverride : Source::kRule, nullptr,
            rule->rule.symptom.c_str()};
  }
  if (std::ranges::count(variants, kPortable, &VariantPolicy::name) == 0) {
    return unverified("portable");
  }
  return {Verdict::kDeny, refused_by, nullptr, "there is no safe variant: every one that was tried is denied"};
}

}  // namespace

bool VariantPolicy::covers(Size size) const {
  return std::ranges::any_of(verified, [&](Size pass) { return pass.covers(size); });
}

void rank_variants(FamilyPolicy& family, const FamilyEvidence& evidence, const Policy& policy) {
  const std::uint64_t most_buffer = limit_of(policy, "maxBufferSize");
  const std::uint64_t most_binding = limit_of(policy, "maxStorageBufferRange");
  std::vector<Entry> entries;
  for (std::size_t i = 0; i < family.variants.size(); ++i) {
    for (const Pass& pass : evidence.at(family.variants[i].name).passes) {
      // A pass beyond a limit or a cap must not lead a runtime there.
      if (family.variants[i].decision.verdict == Verdict::kAllow && pass.buffer_bytes <= most_buffer &&
          pass.binding_bytes <= most_binding) {
        entries.push_back({&pass, i});
      }
    }
  }
  std::ranges::stable_sort(entries, {}, [](const Entry& entry) { return entry.pass->size; });

  for (auto& [pass, variant, index] : entries) {
    index = family.variants[variant].tunings.size();
    family.variants[variant].tunings.emplace_back(pass->size, pass->tuning);
  }

  std::vector<const Entry*> largest(family.variants.size());
  std::ranges::for_each(entries.rbegin(), entries.rend(), [&](const Entry& entry) {
    if (VariantPolicy& variant = family.variants[entry.variant]; !variant.covers(entry.pass->size)) {
      largest[entry.variant] = variant.verified.empty() ? &entry : largest[entry.variant];
      variant.verified.push_back(entry.pass->size);
    }
  });
  for (auto first = entries.begin(); first != entries.end();) {
    const auto last = std::find_if(first, entries.end(), [&](auto& e) { return e.pass->size != first->pass->size; });
    family.rankings.push_back(rank_size({first, last}, family, largest));
    family.places.push_back(place_of(first->pass->size));
    first = last;
  }
}

Pick pick_variant(const Policy& policy, std::string_view family, Size size, bool allow_reduced_precision) {
  const auto found = policy.families.find(family);
  return found != policy.families.end() ? pick_in_family(policy, *found, size, allow_reduced_precision)
                                        : fall_back(policy, family, {}, size, allow_reduced_precision);
}

Pick pick_in_family(const Policy& policy, const NamedFamily& family, Size size, bool allow_reduced_precision) {
  const auto& [variants, rankings, places] = family.second;
  if (!rankings.empty()) {
    for (const RankedVariant& ranked : rankings[nearest(places, place_of(size))].variants) {
      const VariantPolicy& variant = variants[ranked.variant];
      if ((allow_reduced_precision || !variant.reduced_precision) && variant.covers(size)) {
        return {Verdict::kAllow, Source::kMeasured, variant.name.c_str(), ranked.reason.c_str(),
                verified_tuning(variant, ranked.pass, size)};
      }
    }
  }
  return fall_back(policy, family.first, variants, size, allow_reduced_precision);
}

}  // namespace vkvet
