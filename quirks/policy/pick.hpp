#pragma once

// Which variant, with which tuning, should compute a case. Nothing here allocates.

#include "quirks/policy/policy.hpp"

namespace vkvet {

struct PickRequest {
  Size size;
  std::optional<Shape> shape;  // With it the tuning follows the shape; without, it is that of the nearest size.
  bool allow_reduced_precision = false;
  std::span<const std::string_view> among;  // The names of the variants that may be picked. Empty for all.
};

// Points into the policy, or to constants.
struct Pick {
  Verdict verdict = Verdict::kUnknown;  // kAllow if it passed at this size or more; kDeny if there is no variant.
  Source source = Source::kDefault;
  const char* variant = nullptr;
  const char* reason = "";
  const char* tuning = "";  // One that has passed on this build. Empty where the variant's default should serve.
};

// The fastest allowed variant that was verified at this size. Failing that it is the fastest that has passed at any,
// and then the plainest. Never a denied one.
Pick pick_variant(const Policy& policy, std::string_view family, const PickRequest& request);

// The same for an item of the policy's `families`.
using NamedFamily = decltype(Policy::families)::value_type;
Pick pick_in_family(const Policy& policy, const NamedFamily& named, const PickRequest& request);

// At how many of the family's measured sizes the variant was the fastest. One of full precision competes only with
// others of full precision.
std::size_t count_wins(const FamilyPolicy& family, const VariantPolicy& variant);

}  // namespace vkvet
