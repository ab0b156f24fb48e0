#pragma once

#include <array>
#include <optional>
#include <string_view>

#include "quirks/model/capabilities.hpp"

namespace vkvet {

// Something optional that a variant may use and that policy gives a verdict on, and how a driver advertises it.
struct Feature {
  std::string_view name;
  std::string_view summary;
  std::string_view extension;             // Must be listed. Empty where core Vulkan has the feature.
  std::string_view member;                // The Vulkan feature that must be true.
  std::uint32_t subgroup_operations = 0;  // VkSubgroupFeatureFlags that must be supported.
};

inline constexpr std::array<Feature, 12> kFeatures{{
    {"coopmat", "KHR cooperative matrices", "VK_KHR_cooperative_matrix", "cooperativeMatrix"},
    {"coopmat2", "NV cooperative matrices 2", "VK_NV_cooperative_matrix2", "cooperativeMatrixWorkgroupScope"},
    {"fp16", "f16 arithmetic", "", "shaderFloat16"},
    {"bf16", "The bfloat16 type", "VK_KHR_shader_bfloat16", "shaderBFloat16Type"},
    {"int8", "8-bit integers", "", "shaderInt8"},
    {"int_dot", "Packed integer dot products", "", "shaderIntegerDotProduct"},
    {"storage16", "16-bit values in storage buffers", "", "storageBuffer16BitAccess"},
    {"subgroup_arithmetic", "Subgroup sums, minima and maxima", "", "", 0x4},
    {"subgroup_ballot", "Subgroup ballots and broadcasts", "", "", 0x8},
    {"subgroup_shuffle", "Subgroup shuffles", "", "", 0x10},
    {"subgroup_size_control", "Requiring a subgroup size", "", "subgroupSizeControl"},
    {"buffer_address", "64-bit buffer addresses", "", "bufferDeviceAddress"},
}};

// Null for a name that is not in kFeatures.
const Feature* find_feature(std::string_view name);

// A part of a feature that a runtime can choose apart from the rest, and that so has a verdict of its own. A result
// lists the parts that it used beside its features.
struct FeaturePart {
  enum class Kind {
    kF16Accumulator,  // "coopmat_f16acc"
    kMatrixShape,     // "coopmat_16x8x16"
    kSubgroupSize,    // "subgroup_size_32": requiring that size.
  };

  Kind kind = Kind::kF16Accumulator;
  std::uint32_t m = 0;  // These three are of a matrix shape.
  std::uint32_t n = 0;
  std::uint32_t k = 0;
  std::uint32_t subgroup_size = 0;

  std::string name() const;

  // The feature that it is a part of: the switch for a runtime that cannot avoid the part alone.
  const Feature& wider() const;

  bool operator==(const FeaturePart&) const = default;
};

inline constexpr std::string_view kF16AccumulatorPart = "coopmat_f16acc";

// Empty for any other name, a feature's among them. Does not allocate.
std::optional<FeaturePart> parse_feature_part(std::string_view name);

// The feature of that name, or the one that the named part belongs to. Null for an unknown name.
const Feature* find_feature_or_wider(std::string_view name);

// Empty where the report does not say.
std::optional<bool> is_advertised(const Feature& feature, const Capabilities& capabilities);

}  // namespace vkvet
