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

// Empty where the report does not say.
std::optional<bool> is_advertised(const Feature& feature, const Capabilities& capabilities);

}  // namespace vkvet
