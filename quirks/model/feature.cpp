#include "quirks/model/feature.hpp"

#include <algorithm>
#include <charconv>

#include "base/core/strings.hpp"

namespace vkvet {
namespace {

constexpr std::string_view kMatrixShapePrefix = "coopmat_";
constexpr std::string_view kSubgroupSizePrefix = "subgroup_size_";

// Takes `prefix`, and a positive number after it, off the front of `text`.
bool take_number(std::string_view& text, std::string_view prefix, std::uint32_t& number) {
  if (!text.starts_with(prefix) || text.substr(prefix.size()).starts_with('0')) {
    return false;
  }
  const auto [end, error] = std::from_chars(text.data() + prefix.size(), text.data() + text.size(), number);
  text.remove_prefix(end - text.data());
  return error == std::errc();
}

}  // namespace

std::string FeaturePart::name() const {
  switch (kind) {
    case Kind::kMatrixShape:
      return concat(kMatrixShapePrefix, std::to_string(m), "x", std::to_string(n), "x", std::to_string(k));
    case Kind::kSubgroupSize:
      return concat(kSubgroupSizePrefix, std::to_string(subgroup_size));
    case Kind::kF16Accumulator:
      break;
  }
  return std::string(kF16AccumulatorPart);
}

const Feature& FeaturePart::wider() const {
  return *find_feature(kind == Kind::kSubgroupSize ? "subgroup_size_control" : "coopmat");
}

std::optional<FeaturePart> parse_feature_part(std::string_view name) {
  if (name == kF16AccumulatorPart) {
    return FeaturePart{FeaturePart::Kind::kF16Accumulator};
  }
  FeaturePart shape{FeaturePart::Kind::kMatrixShape};
  if (std::string_view rest = name; take_number(rest, kMatrixShapePrefix, shape.m) && take_number(rest, "x", shape.n) &&
                                    take_number(rest, "x", shape.k) && rest.empty()) {
    return shape;
  }
  FeaturePart size{FeaturePart::Kind::kSubgroupSize};
  if (std::string_view rest = name; take_number(rest, kSubgroupSizePrefix, size.subgroup_size) && rest.empty()) {
    return size;
  }
  return std::nullopt;
}

const Feature* find_feature_or_wider(std::string_view name) {
  const auto part = parse_feature_part(name);
  return part ? &part->wider() : find_feature(name);
}

const Feature* find_feature(std::string_view name) {
  const auto* found = std::ranges::find(kFeatures, name, &Feature::name);
  return found != kFeatures.end() ? found : nullptr;
}

std::optional<bool> is_advertised(const Feature& feature, const Capabilities& capabilities) {
  if (feature.subgroup_operations != 0) {
    const auto supported = capabilities.limit("subgroupSupportedOperations");
    return supported ? std::optional((*supported & feature.subgroup_operations) != 0) : std::nullopt;
  }
  if (!feature.extension.empty() && !capabilities.extensions.empty() && !capabilities.has(feature.extension)) {
    return false;
  }
  const auto member = capabilities.features.find(feature.member);
  return member != capabilities.features.end() ? std::optional(member->second) : std::nullopt;
}

}  // namespace vkvet
