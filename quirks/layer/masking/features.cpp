// Vulkan's feature structures.

#include <algorithm>
#include <cstddef>

#include "quirks/layer/masking/masking.hpp"
#include "quirks/layer/masking/newer_vulkan.hpp"

namespace vkvet::layer {
namespace {

// Adjacent members of a feature structure that go with a feature.
struct Members {
  std::string_view feature;
  VkStructureType type;
  std::size_t first_offset;
  std::size_t last_offset;
};

// A structure's KHR or EXT alias has the same sType.
#define VKVET_RANGE(feature, Structure, type, first, last) \
  {feature, type, offsetof(Structure, first), offsetof(Structure, last)}
#define VKVET_MEMBERS(feature, Structure, TYPE, first, last) \
  VKVET_RANGE(feature, VkPhysicalDevice##Structure, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_##TYPE, first, last)
#define VKVET_MEMBER(feature, Structure, TYPE, member) VKVET_MEMBERS(feature, Structure, TYPE, member, member)

constexpr Members kMembers[]{
    VKVET_MEMBERS("coopmat", CooperativeMatrixFeaturesKHR, COOPERATIVE_MATRIX_FEATURES_KHR, cooperativeMatrix,
                  cooperativeMatrixRobustBufferAccess),
    VKVET_MEMBERS("coopmat", CooperativeMatrixFeaturesNV, COOPERATIVE_MATRIX_FEATURES_NV, cooperativeMatrix,
                  cooperativeMatrixRobustBufferAccess),
    VKVET_MEMBER("coopmat", ShaderBfloat16FeaturesKHR, SHADER_BFLOAT16_FEATURES_KHR, shaderBFloat16CooperativeMatrix),
    VKVET_MEMBER("coopmat", ShaderFloat8FeaturesEXT, SHADER_FLOAT8_FEATURES_EXT, shaderFloat8CooperativeMatrix),
    VKVET_RANGE("coopmat", MatrixMaintenanceFeatures, kMatrixMaintenanceFeaturesType, properties2, get_coordinate),
    VKVET_MEMBERS("coopmat2", CooperativeMatrix2FeaturesNV, COOPERATIVE_MATRIX_2_FEATURES_NV,
                  cooperativeMatrixWorkgroupScope, cooperativeMatrixBlockLoads),
    VKVET_MEMBER("fp16", ShaderFloat16Int8Features, SHADER_FLOAT16_INT8_FEATURES, shaderFloat16),
    VKVET_MEMBER("fp16", Vulkan12Features, VULKAN_1_2_FEATURES, shaderFloat16),
    VKVET_MEMBER("fp16", ShaderFmaFeaturesKHR, SHADER_FMA_FEATURES_KHR, shaderFmaFloat16),
    VKVET_MEMBER("fp16", ShaderAtomicFloat16VectorFeaturesNV, SHADER_ATOMIC_FLOAT16_VECTOR_FEATURES_NV,
                 shaderFloat16VectorAtomics),
    VKVET_MEMBERS("bf16", ShaderBfloat16FeaturesKHR, SHADER_BFLOAT16_FEATURES_KHR, shaderBFloat16Type,
                  shaderBFloat16CooperativeMatrix),
    VKVET_MEMBER("int8", ShaderFloat16Int8Features, SHADER_FLOAT16_INT8_FEATURES, shaderInt8),
    VKVET_MEMBER("int8", Vulkan12Features, VULKAN_1_2_FEATURES, shaderInt8),
    VKVET_MEMBER("int_dot", ShaderIntegerDotProductFeatures, SHADER_INTEGER_DOT_PRODUCT_FEATURES,
                 shaderIntegerDotProduct),
    VKVET_MEMBER("int_dot", Vulkan13Features, VULKAN_1_3_FEATURES, shaderIntegerDotProduct),
    VKVET_MEMBERS("storage16", 16BitStorageFeatures, 16BIT_STORAGE_FEATURES, storageBuffer16BitAccess,
                  storageInputOutput16),
    VKVET_MEMBERS("storage16", Vulkan11Features, VULKAN_1_1_FEATURES, storageBuffer16BitAccess, storageInputOutput16),
    VKVET_MEMBER("subgroup_size_control", SubgroupSizeControlFeatures, SUBGROUP_SIZE_CONTROL_FEATURES,
                 subgroupSizeControl),
    VKVET_MEMBER("subgroup_size_control", Vulkan13Features, VULKAN_1_3_FEATURES, subgroupSizeControl),
    VKVET_MEMBERS("buffer_address", BufferDeviceAddressFeatures, BUFFER_DEVICE_ADDRESS_FEATURES, bufferDeviceAddress,
                  bufferDeviceAddressMultiDevice),
    VKVET_MEMBERS("buffer_address", BufferDeviceAddressFeaturesEXT, BUFFER_DEVICE_ADDRESS_FEATURES_EXT,
                  bufferDeviceAddress, bufferDeviceAddressMultiDevice),
    VKVET_MEMBERS("buffer_address", Vulkan12Features, VULKAN_1_2_FEATURES, bufferDeviceAddress,
                  bufferDeviceAddressMultiDevice),
    VKVET_MEMBER("buffer_address", CooperativeMatrix2FeaturesNV, COOPERATIVE_MATRIX_2_FEATURES_NV,
                 cooperativeMatrixBlockLoads),
    VKVET_MEMBERS("buffer_address", AccelerationStructureFeaturesKHR, ACCELERATION_STRUCTURE_FEATURES_KHR,
                  accelerationStructure, descriptorBindingAccelerationStructureUpdateAfterBind),
    VKVET_MEMBERS("buffer_address", RayTracingPipelineFeaturesKHR, RAY_TRACING_PIPELINE_FEATURES_KHR,
                  rayTracingPipeline, rayTraversalPrimitiveCulling),
    VKVET_MEMBER("buffer_address", RayQueryFeaturesKHR, RAY_QUERY_FEATURES_KHR, rayQuery),
    VKVET_MEMBERS("buffer_address", DescriptorBufferFeaturesEXT, DESCRIPTOR_BUFFER_FEATURES_EXT, descriptorBuffer,
                  descriptorBufferPushDescriptors)};

// `Node` is VkBaseOutStructure or const VkBaseInStructure.
template <class Node>
auto values_of(const Members& members, Node* structure) {
  using Value = std::conditional_t<std::is_const_v<Node>, const VkBool32, VkBool32>;
  auto* const words = reinterpret_cast<Value*>(structure);
  const std::size_t first = members.first_offset / sizeof(VkBool32);
  const std::size_t last = members.last_offset / sizeof(VkBool32);
  return std::span(words + first, words + last + 1);
}

}  // namespace

void mask(const Restrictions& restrictions, VkPhysicalDeviceFeatures2& features) {
  for (auto* node = static_cast<VkBaseOutStructure*>(features.pNext); node != nullptr; node = node->pNext) {
    for (const Members& members : kMembers) {
      if (members.type == node->sType && restrictions.hides(members.feature)) {
        std::ranges::fill(values_of(members, node), VK_FALSE);
      }
    }
  }
}

std::set<std::string_view> requested_features(const VkDeviceCreateInfo& info) {
  std::set<std::string_view> features;
  for (const auto* node = static_cast<const VkBaseInStructure*>(info.pNext); node != nullptr; node = node->pNext) {
    for (const Members& members : kMembers) {
      if (members.type == node->sType && std::ranges::any_of(values_of(members, node), std::identity())) {
        features.insert(members.feature);
      }
    }
  }
  return features;
}

}  // namespace vkvet::layer
