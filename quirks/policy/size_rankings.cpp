// Finds the sizes at which each variant is verified, and ranks the variants at each measured size.

#include <algorithm>
#include <limits>
#include <tuple>

#include "base/core/strings.hpp"
#include "quirks/policy/parts.hpp"

namespace vkvet {
namespace {

constexpr std::uint64_t kNoLimit = std::numeric_limits<std::uint64_t>::max();

std::uint64_t limit_of(const Policy& policy, std::string_view name) {
  const auto found = policy.limits.find(name);
  return found != policy.limits.end() ? found->second.value : kNoLimit;
}

// Sorted by size, and then by case. A pass beyond a limit or a cap must not lead a runtime there.
std::vector<UsablePass> usable_passes(const FamilyPolicy& family, const FamilyEvidence& evidence,
                                      const Policy& policy) {
  const std::uint64_t most_buffer = limit_of(policy, "maxBufferSize");
  const std::uint64_t most_binding = limit_of(policy, "maxStorageBufferRange");
  std::vector<UsablePass> usable;
  auto record = evidence.begin();
  for (std::uint32_t variant = 0; variant < family.variants.size(); ++variant, ++record) {
    if (family.variants[variant].decision.verdict != Verdict::kAllow) {
      continue;
    }
    for (const Pass& pass : record->second.passes) {
      if (pass.buffer_bytes <= most_buffer && pass.binding_bytes <= most_binding) {
        usable.push_back({&pass, variant});
      }
    }
  }
  std::ranges::sort(usable, [](const UsablePass& left, const UsablePass& right) {
    if (left.pass->size != right.pass->size) {
      return left.pass->size < right.pass->size;
    }
    return left.pass->case_id == right.pass->case_id ? left.variant < right.variant
                                                     : left.pass->case_id < right.pass->case_id;
  });
  return usable;
}

// Code that is right up to one of these sizes may be wrong past it.
using Boundaries = std::array<std::uint64_t, 5>;

Boundaries boundaries_of(const Policy& policy) {
  return {std::uint64_t{1} << 31, std::uint64_t{1} << 32, limit_of(policy, "maxStorageBufferRange"),
          limit_of(policy, "maxMemoryAllocationSize"), limit_of(policy, "maxBufferSize")};
}

std::uint64_t next_boundary(std::uint64_t verified_bytes, const Boundaries& boundaries) {
  std::uint64_t next = kNoLimit;
  for (const std::uint64_t boundary : boundaries) {
    if (boundary >= verified_bytes) {
      next = std::min(next, boundary);
    }
  }
  return next;
}

void find_verified_sizes(VariantPolicy& variant, const Boundaries& boundaries) {
  for (auto pass = variant.tunings.rbegin(); pass != variant.tunings.rend(); ++pass) {
    if (!variant.covers(pass->first)) {
      variant.verified.push_back(pass->first);
    }
  }
  if (!variant.verified.empty()) {
    variant.next_boundary = next_boundary(variant.verified.front().bytes, boundaries);
  }
}

// One variant's passes at one size. Cases of different shapes may share a size.
struct Tally {
  std::uint32_t variant = 0;
  std::uint32_t pass = 0;  // The last of them or, if there is none, its largest.
  bool is_portable = false;
  std::uint64_t timed_cases = 0;
  std::uint64_t total_ns = 0;
  std::string_view case_id;

  std::uint64_t mean_ns() const { return timed_cases != 0 ? total_ns / timed_cases : 0; }
  std::string time() const { return format_microseconds(static_cast<double>(mean_ns()) / 1e3); }
};

// Empty if no variant of that precision was timed.
std::string reason_for_first(std::span<const Tally> ranked, const FamilyPolicy& family, bool allow_reduced_precision) {
  const auto competes = [&](const Tally& tally) {
    return tally.timed_cases != 0 && (allow_reduced_precision || !family.variants[tally.variant].reduced_precision);
  };
  const auto first = std::ranges::find_if(ranked, competes);
  if (first == ranked.end()) {
    return "";
  }
  const auto second = std::find_if(first + 1, ranked.end(), competes);
  const bool is_mean = first->timed_cases > 1;
  const auto followed_by = [&](const auto&... rest) {
    return concat("the fastest verified: ", first->time(), is_mean ? " on average on " : " on ", first->case_id,
                  is_mean ? " and others of its size" : "", rest...);
  };
  if (second == ranked.end()) {
    return followed_by();
  }
  return followed_by(", against ", second->time(), " for ", family.variants[second->variant].name);
}

// A tally for each variant that has passed at some size.
std::vector<Tally> empty_tallies(const FamilyPolicy& family) {
  std::vector<Tally> tallies;
  tallies.reserve(family.variants.size());
  for (std::uint32_t index = 0; index < family.variants.size(); ++index) {
    if (const VariantPolicy& variant = family.variants[index]; !variant.tunings.empty()) {
      tallies.push_back({.variant = index,
                         .pass = static_cast<std::uint32_t>(variant.tunings.size() - 1),
                         .is_portable = variant.name == kPortable});
    }
  }
  return tallies;
}

// `tallies` come empty. `seen` counts each variant's passes at smaller sizes, and is advanced past these.
Ranking rank_size(std::span<const UsablePass> passes, const FamilyPolicy& family, std::span<Tally> tallies,
                  std::vector<std::uint32_t>& seen) {
  for (const auto [pass, variant] : passes) {
    Tally& tally = *std::ranges::find(tallies, variant, &Tally::variant);
    tally.pass = seen[variant]++;
    tally.timed_cases += pass->median_ns != 0 ? 1 : 0;
    tally.total_ns += pass->median_ns;
    tally.case_id = pass->case_id;
  }
  std::ranges::sort(tallies, {}, [](const Tally& tally) {
    return std::tuple(kNoLimit - tally.timed_cases, tally.total_ns, !tally.is_portable, tally.variant);
  });

  Ranking ranking{.size = passes.back().pass->size, .case_id = passes.back().pass->case_id};
  ranking.variants.reserve(tallies.size());
  for (const Tally& tally : tallies) {
    ranking.variants.push_back({.variant = tally.variant, .pass = tally.pass, .median_ns = tally.mean_ns()});
  }
  const auto is_reduced = [&](const Tally& tally) {
    return tally.timed_cases != 0 && family.variants[tally.variant].reduced_precision;
  };
  ranking.reasons.full = reason_for_first(tallies, family, false);
  ranking.reasons.any =
      std::ranges::any_of(tallies, is_reduced) ? reason_for_first(tallies, family, true) : ranking.reasons.full;
  return ranking;
}

}  // namespace

bool VariantPolicy::covers(Size size) const {
  return std::ranges::any_of(verified, [&](Size pass) { return pass.covers(size); });
}

void rank_variants(FamilyPolicy& family, const FamilyEvidence& evidence, const Policy& policy,
                   const DeviceCosts& device) {
  const std::vector<UsablePass> passes = usable_passes(family, evidence, policy);
  for (std::uint32_t variant = 0; variant < family.variants.size(); ++variant) {
    family.variants[variant].tunings.reserve(std::ranges::count(passes, variant, &UsablePass::variant));
  }
  for (const auto [pass, variant] : passes) {
    family.variants[variant].tunings.emplace_back(pass->size, pass->tuning);
  }
  const Boundaries boundaries = boundaries_of(policy);
  for (VariantPolicy& variant : family.variants) {
    find_verified_sizes(variant, boundaries);
  }
  std::vector<std::uint32_t> seen(family.variants.size());
  const std::vector<Tally> empty = empty_tallies(family);
  std::vector<Tally> tallies;
  for (auto first = passes.begin(); first != passes.end();) {
    const Size size = first->pass->size;
    const auto last =
        std::find_if(first, passes.end(), [&](const UsablePass& each) { return each.pass->size != size; });
    tallies = empty;
    family.rankings.push_back(rank_size({first, last}, family, tallies, seen));
    family.nearest_size.add(size);
    first = last;
  }
  family.shapes = rank_shapes(passes, family, device);
}

}  // namespace vkvet
