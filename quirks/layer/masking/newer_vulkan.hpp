#pragma once

// VK_EXT_cooperative_matrix_maintenance1 is newer than the headers that vkvet is built with, but programs and drivers
// can have it. These have the layout that the specification gives.

#include <vulkan/vulkan_core.h>

namespace vkvet::layer {

inline constexpr auto kMatrixMaintenanceFeaturesType = static_cast<VkStructureType>(1000659000);
inline constexpr auto kMatrixQueryType = static_cast<VkStructureType>(1000659001);
inline constexpr auto kMatrixProperties2Type = static_cast<VkStructureType>(1000659002);

// VkPhysicalDeviceCooperativeMatrixMaintenance1FeaturesEXT.
struct MatrixMaintenanceFeatures {
  VkStructureType sType;
  void* pNext;
  VkBool32 properties2;
  VkBool32 reductions;
  VkBool32 conversions;
  VkBool32 per_element_operations;
  VkBool32 get_coordinate;
};

// VkPhysicalDeviceCooperativeMatrixInfo2EXT.
struct MatrixQuery {
  VkStructureType sType;
  const void* pNext;
  VkScopeKHR scope;
  std::uint32_t invocations;
  std::uint32_t subgroup_size;
  VkFlags flags;
};

// VkCooperativeMatrixProperties2EXT. The sizes are granularities.
struct MatrixProperties2 {
  VkStructureType sType;
  void* pNext;
  std::uint32_t m;
  std::uint32_t n;
  std::uint32_t k;
  VkComponentTypeKHR a;
  VkComponentTypeKHR b;
  VkComponentTypeKHR c;
  VkComponentTypeKHR result;
};

inline constexpr char kGetMatrixProperties2[] = "vkGetPhysicalDeviceCooperativeMatrixProperties2EXT";
using GetMatrixProperties2 = VkResult (*)(VkPhysicalDevice, const MatrixQuery*, std::uint32_t*, MatrixProperties2*);

}  // namespace vkvet::layer
