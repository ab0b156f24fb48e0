#pragma once

// What restrictions mean for each of Vulkan's answers. Only what a program chooses its paths by is changed: what it
// tells GPUs apart by stays as the driver says.

#include <vulkan/vulkan_core.h>

#include <set>
#include <span>

#include "quirks/layer/restrictions.hpp"

namespace vkvet::layer {

// Also true for an extension that is of no use without a hidden feature.
bool hides_extension(const Restrictions& restrictions, std::string_view extension);

// One entry of any of the lists of cooperative-matrix multiplications.
struct MatrixShape {
  std::uint32_t m = 0;
  std::uint32_t n = 0;
  std::uint32_t k = 0;
  VkComponentTypeKHR a;
  VkComponentTypeKHR b;
  VkComponentTypeKHR c;
  VkComponentTypeKHR result;
  VkScopeKHR scope;
};

bool hides_shape(const Restrictions& restrictions, const MatrixShape& shape);

void mask(const Restrictions& restrictions, VkPhysicalDeviceFeatures2& features);
void mask(const Restrictions& restrictions, VkPhysicalDeviceProperties2& properties);
void mask(const Restrictions& restrictions, VkPhysicalDeviceLimits& limits);

// The features that a create-info asks for.
std::set<std::string_view> requested_features(const VkDeviceCreateInfo& info);

// The features whose capabilities a SPIR-V module declares, and an f16 accumulator if it multiplies into one.
std::set<std::string_view> declared_features(std::span<const std::uint32_t> spirv);

}  // namespace vkvet::layer
