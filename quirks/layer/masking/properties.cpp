// Vulkan's property structures.

#include <algorithm>

#include "quirks/layer/masking/masking.hpp"
#include "quirks/model/feature.hpp"

namespace vkvet::layer {
namespace {

template <class Value>
void lower_to_cap(const Restrictions& restrictions, std::string_view limit, Value& value) {
  if (const auto cap = restrictions.caps.find(limit); cap != restrictions.caps.end() && cap->second.value < value) {
    value = static_cast<Value>(cap->second.value);
  }
}

void mask_subgroup_operations(const Restrictions& restrictions, VkSubgroupFeatureFlags& operations) {
  for (const Feature& feature : kFeatures) {
    if (restrictions.hides(feature.name)) {
      operations &= ~feature.subgroup_operations;
    }
  }
}

template <class Properties>
void mask_subgroup_sizes(const Restrictions& restrictions, Properties& properties) {
  if (restrictions.hides("subgroup_size_control")) {
    properties.requiredSubgroupSizeStages = 0;
  }
  properties.minSubgroupSize = std::max(properties.minSubgroupSize, restrictions.least_subgroup_size);
}

// ggml chooses dot products by these members alone, and not by the feature. One of them stays: it is how programs tell
// RDNA 3 from RDNA 2.
template <class Properties>
void mask_dot_products(const Restrictions& restrictions, Properties& properties) {
  if (!restrictions.hides("int_dot")) {
    return;
  }
  const VkBool32 architecture_mark = properties.integerDotProduct4x8BitPackedMixedSignednessAccelerated;
  VkBool32* const first = &properties.integerDotProduct8BitUnsignedAccelerated;
  VkBool32* const last = &properties.integerDotProductAccumulatingSaturating64BitMixedSignednessAccelerated;
  std::fill(first, last + 1, VK_FALSE);
  properties.integerDotProduct4x8BitPackedMixedSignednessAccelerated = architecture_mark;
}

template <class Properties>
void mask_matrix_stages(const Restrictions& restrictions, Properties& properties) {
  if (restrictions.hides("coopmat")) {
    properties.cooperativeMatrixSupportedStages = 0;
  }
}

template <class Structure>
Structure& as(VkBaseOutStructure* node) {
  return *reinterpret_cast<Structure*>(node);
}

void mask_structure(const Restrictions& restrictions, VkBaseOutStructure* node) {
  switch (node->sType) {
    case VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_PROPERTIES: {
      auto& properties = as<VkPhysicalDeviceVulkan11Properties>(node);
      mask_subgroup_operations(restrictions, properties.subgroupSupportedOperations);
      lower_to_cap(restrictions, "maxMemoryAllocationSize", properties.maxMemoryAllocationSize);
      break;
    }
    case VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_PROPERTIES: {
      auto& properties = as<VkPhysicalDeviceVulkan13Properties>(node);
      mask_subgroup_sizes(restrictions, properties);
      mask_dot_products(restrictions, properties);
      lower_to_cap(restrictions, "maxBufferSize", properties.maxBufferSize);
      break;
    }
    case VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_PROPERTIES:
      mask_subgroup_operations(restrictions, as<VkPhysicalDeviceSubgroupProperties>(node).supportedOperations);
      break;
    case VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MAINTENANCE_3_PROPERTIES:
      lower_to_cap(restrictions, "maxMemoryAllocationSize",
                   as<VkPhysicalDeviceMaintenance3Properties>(node).maxMemoryAllocationSize);
      break;
    case VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MAINTENANCE_4_PROPERTIES:
      lower_to_cap(restrictions, "maxBufferSize", as<VkPhysicalDeviceMaintenance4Properties>(node).maxBufferSize);
      break;
    case VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_SIZE_CONTROL_PROPERTIES:
      mask_subgroup_sizes(restrictions, as<VkPhysicalDeviceSubgroupSizeControlProperties>(node));
      break;
    case VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_INTEGER_DOT_PRODUCT_PROPERTIES:
      mask_dot_products(restrictions, as<VkPhysicalDeviceShaderIntegerDotProductProperties>(node));
      break;
    case VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_COOPERATIVE_MATRIX_PROPERTIES_KHR:
      mask_matrix_stages(restrictions, as<VkPhysicalDeviceCooperativeMatrixPropertiesKHR>(node));
      break;
    case VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_COOPERATIVE_MATRIX_PROPERTIES_NV:
      mask_matrix_stages(restrictions, as<VkPhysicalDeviceCooperativeMatrixPropertiesNV>(node));
      break;
    case VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_COOPERATIVE_MATRIX_2_PROPERTIES_NV:
      if (restrictions.hides("coopmat2")) {
        as<VkPhysicalDeviceCooperativeMatrix2PropertiesNV>(node) = {.sType = node->sType, .pNext = node->pNext};
      }
      break;
    default:
      break;
  }
}

}  // namespace

void mask(const Restrictions& restrictions, VkPhysicalDeviceProperties2& properties) {
  mask(restrictions, properties.properties.limits);
  for (auto* node = static_cast<VkBaseOutStructure*>(properties.pNext); node != nullptr; node = node->pNext) {
    mask_structure(restrictions, node);
  }
}

void mask(const Restrictions& restrictions, VkPhysicalDeviceLimits& limits) {
  lower_to_cap(restrictions, "maxStorageBufferRange", limits.maxStorageBufferRange);
  lower_to_cap(restrictions, "maxComputeSharedMemorySize", limits.maxComputeSharedMemorySize);
  lower_to_cap(restrictions, "maxComputeWorkGroupInvocations", limits.maxComputeWorkGroupInvocations);
  // Programs take the size along one axis as a workgroup that they may launch.
  for (std::uint32_t& size : limits.maxComputeWorkGroupSize) {
    lower_to_cap(restrictions, "maxComputeWorkGroupInvocations", size);
  }
}

}  // namespace vkvet::layer
