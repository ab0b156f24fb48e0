#pragma once

// What a family's passes say about speed, arranged so that a pick only has to read it.

#include "base/core/shared_text.hpp"
#include "quirks/policy/cost_model.hpp"
#include "quirks/policy/nearest.hpp"

namespace vkvet {

// One item for a caller who wants full precision, and one for a caller who allows less.
template <class T>
struct ByPrecision {
  T full;
  T any;

  T& operator[](bool allow_reduced_precision) { return allow_reduced_precision ? any : full; }
  const T& operator[](bool allow_reduced_precision) const { return allow_reduced_precision ? any : full; }
};

struct RankedVariant {
  std::uint32_t variant = 0;    // An index into FamilyPolicy::variants.
  std::uint32_t pass = 0;       // An index into VariantPolicy::tunings.
  std::uint64_t median_ns = 0;  // Zero if it was not timed at this size.
};

// The allowed variants, the fastest first, for the sizes that are nearer to this measured one than to any other.
struct Ranking {
  Size size;
  SharedText case_id;
  std::vector<RankedVariant> variants;
  ByPrecision<std::string> reasons;  // For picking the first. Empty where it was not timed.
};

// The fastest trials of one case, of allowed variants.
struct Shortlist {
  struct Entry {
    std::uint32_t variant = 0;
    std::uint32_t k_multiple = 1;
    std::array<std::uint32_t, TuningTrial::kMostSplits>
        tunings{};  // For each of its splits, an offset into tuning_texts.
  };

  CostModel model;
  CostModel::PerTuning<Entry> entries;
};

// For the shapes that are nearer to this case than to any other with trials.
struct ShapeRanking {
  ByPrecision<Shortlist> shortlists;
  std::string reason;
};

struct ShapeRankings {
  DeviceCosts device;
  std::vector<ShapeRanking> cases;
  NearestShape nearest;
  std::string tuning_texts;  // Each ends with a null character.
};

}  // namespace vkvet
