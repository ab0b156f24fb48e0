#include "quirks/layer/restrictions.hpp"

#include <algorithm>
#include <cstddef>
#include <span>

#include "base/core/strings.hpp"
#include "quirks/model/feature.hpp"

namespace vkvet::layer {
namespace {

// Globs, so that extensions newer than our headers go with the feature that they extend.
constexpr std::pair<std::string_view, std::string_view> kExtensions[]{
    {"coopmat", "VK_*_cooperative_matrix*"},
    {"coopmat2", "VK_NV_cooperative_matrix2"},
    {"coopmat2", "VK_NV_cooperative_matrix_decode_vector"},
    {"fp16", "VK_AMD_gpu_shader_half_float*"},
    {"fp16", "VK_NV_shader_atomic_float16_vector"},
    {"bf16", "VK_KHR_shader_bfloat16"},
    {"int_dot", "VK_KHR_shader_integer_dot_product"},
    {"storage16", "VK_KHR_16bit_storage"},
    {"subgroup_ballot", "VK_EXT_shader_subgroup_ballot"},
    {"subgroup_size_control", "VK_EXT_subgroup_size_control"},
    {"buffer_address", "VK_*_buffer_device_address"},
    {"buffer_address", "VK_*_acceleration_structure"},
    {"buffer_address", "VK_*_ray_tracing_*"},
    {"buffer_address", "VK_KHR_ray_query"},
    {"buffer_address", "VK_HUAWEI_invocation_mask"},
    {"buffer_address", "VK_EXT_pipeline_library_group_handles"},
    {"buffer_address", "VK_*_micromap"},
    {"buffer_address", "VK_AMDX_dense_geometry_format"},
    {"buffer_address", "VK_AMDX_shader_enqueue"},
    {"buffer_address", "VK_*_descriptor_buffer"},
    {"buffer_address", "VK_EXT_descriptor_heap"},
    {"buffer_address", "VK_*_device_generated_commands*"},
    {"buffer_address", "VK_*_copy_memory_indirect"},
    {"buffer_address", "VK_*_memory_decompression"}};

// Adjacent members of a feature structure that go with a feature.
struct Members {
  std::string_view feature;
  VkStructureType type;
  std::size_t offset;
  std::size_t count;
};

// A structure's KHR or EXT alias has the same sType.
#define VKVET_MEMBERS(feature, Structure, TYPE, first, last)                                                         \
  {feature, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_##TYPE, offsetof(VkPhysicalDevice##Structure, first),                  \
   (offsetof(VkPhysicalDevice##Structure, last) - offsetof(VkPhysicalDevice##Structure, first)) / sizeof(VkBool32) + \
       1}
#define VKVET_MEMBER(feature, Structure, TYPE, member) \
  {feature, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_##TYPE, offsetof(VkPhysicalDevice##Structure, member), 1}

constexpr Members kMembers[]{
    VKVET_MEMBERS("coopmat", CooperativeMatrixFeaturesKHR, COOPERATIVE_MATRIX_FEATURES_KHR, cooperativeMatrix,
                  cooperativeMatrixRobustBufferAccess),
    VKVET_MEMBERS("coopmat", CooperativeMatrixFeaturesNV, COOPERATIVE_MATRIX_FEATURES_NV, cooperativeMatrix,
                  cooperativeMatrixRobustBufferAccess),
    VKVET_MEMBER("coopmat", ShaderBfloat16FeaturesKHR, SHADER_BFLOAT16_FEATURES_KHR, shaderBFloat16CooperativeMatrix),
    VKVET_MEMBER("coopmat", ShaderFloat8FeaturesEXT, SHADER_FLOAT8_FEATURES_EXT, shaderFloat8CooperativeMatrix),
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
    VKVET_MEMBERS("subgroup_size_control", SubgroupSizeControlFeatures, SUBGROUP_SIZE_CONTROL_FEATURES,
                  subgroupSizeControl, computeFullSubgroups),
    VKVET_MEMBERS("subgroup_size_control", Vulkan13Features, VULKAN_1_3_FEATURES, subgroupSizeControl,
                  computeFullSubgroups),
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
  const std::size_t first = members.offset / sizeof(VkBool32);
  return std::span(reinterpret_cast<Value*>(structure) + first, members.count);
}

template <class Value>
void lower(const Restrictions& restrictions, std::string_view name, Value& value) {
  if (const auto cap = restrictions.caps.find(name); cap != restrictions.caps.end() && cap->second < value) {
    value = static_cast<Value>(cap->second);
  }
}

void clear_operations(const Restrictions& restrictions, VkSubgroupFeatureFlags& operations) {
  for (const Feature& feature : kFeatures) {
    operations &= restrictions.hides(feature.name) ? ~feature.subgroup_operations : ~0U;
  }
}

void clear_stages(const Restrictions& restrictions, std::string_view feature, VkShaderStageFlags& stages) {
  stages = restrictions.hides(feature) ? 0 : stages;
}

// The integerDotProduct...Accelerated members, which have one order in both structures.
template <class Properties>
void clear_accelerations(const Restrictions& restrictions, Properties& properties) {
  if (restrictions.hides("int_dot")) {
    std::fill(&properties.integerDotProduct8BitUnsignedAccelerated,
              &properties.integerDotProductAccumulatingSaturating64BitMixedSignednessAccelerated + 1, VK_FALSE);
  }
}

void restrict_properties(const Restrictions& restrictions, VkBaseOutStructure* structure) {
  void* const any = structure;
  switch (structure->sType) {
    case VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_PROPERTIES: {
      auto& properties = *static_cast<VkPhysicalDeviceVulkan11Properties*>(any);
      clear_operations(restrictions, properties.subgroupSupportedOperations);
      lower(restrictions, "maxMemoryAllocationSize", properties.maxMemoryAllocationSize);
      break;
    }
    case VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_PROPERTIES: {
      auto& properties = *static_cast<VkPhysicalDeviceVulkan13Properties*>(any);
      clear_stages(restrictions, "subgroup_size_control", properties.requiredSubgroupSizeStages);
      clear_accelerations(restrictions, properties);
      lower(restrictions, "maxBufferSize", properties.maxBufferSize);
      break;
    }
    case VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_PROPERTIES:
      clear_operations(restrictions, static_cast<VkPhysicalDeviceSubgroupProperties*>(any)->supportedOperations);
      break;
    case VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MAINTENANCE_3_PROPERTIES:
      lower(restrictions, "maxMemoryAllocationSize",
            static_cast<VkPhysicalDeviceMaintenance3Properties*>(any)->maxMemoryAllocationSize);
      break;
    case VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MAINTENANCE_4_PROPERTIES:
      lower(restrictions, "maxBufferSize", static_cast<VkPhysicalDeviceMaintenance4Properties*>(any)->maxBufferSize);
      break;
    case VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_SIZE_CONTROL_PROPERTIES:
      clear_stages(restrictions, "subgroup_size_control",
                   static_cast<VkPhysicalDeviceSubgroupSizeControlProperties*>(any)->requiredSubgroupSizeStages);
      break;
    case VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_INTEGER_DOT_PRODUCT_PROPERTIES:
      clear_accelerations(restrictions, *static_cast<VkPhysicalDeviceShaderIntegerDotProductProperties*>(any));
      break;
    case VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_COOPERATIVE_MATRIX_PROPERTIES_KHR:
      clear_stages(restrictions, "coopmat",
                   static_cast<VkPhysicalDeviceCooperativeMatrixPropertiesKHR*>(any)->cooperativeMatrixSupportedStages);
      break;
    case VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_COOPERATIVE_MATRIX_PROPERTIES_NV:
      clear_stages(restrictions, "coopmat",
                   static_cast<VkPhysicalDeviceCooperativeMatrixPropertiesNV*>(any)->cooperativeMatrixSupportedStages);
      break;
    case VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_COOPERATIVE_MATRIX_2_PROPERTIES_NV:
      if (restrictions.hides("coopmat2")) {
        *static_cast<VkPhysicalDeviceCooperativeMatrix2PropertiesNV*>(any) = {structure->sType, structure->pNext};
      }
      break;
    default:
      break;
  }
}

}  // namespace

bool Restrictions::hides(std::string_view feature) const {
  return denied.contains(feature) || (feature == "coopmat2" && denied.contains("coopmat"));
}

bool Restrictions::hides_extension(std::string_view name) const {
  // It stays for the one of its two features that is left.
  if (name == VK_KHR_SHADER_FLOAT16_INT8_EXTENSION_NAME) {
    return hides("fp16") && hides("int8");
  }
  return std::ranges::any_of(kExtensions,
                             [&](const auto& entry) { return hides(entry.first) && matches_glob(entry.second, name); });
}

bool Restrictions::hides_type(VkComponentTypeKHR type) const {
  return (type == VK_COMPONENT_TYPE_FLOAT16_KHR && hides("fp16")) ||
         (type == VK_COMPONENT_TYPE_BFLOAT16_KHR && hides("bf16")) ||
         ((type == VK_COMPONENT_TYPE_SINT8_KHR || type == VK_COMPONENT_TYPE_UINT8_KHR) && hides("int8"));
}

void Restrictions::restrict(VkPhysicalDeviceFeatures2& features) const {
  for (auto* node = static_cast<VkBaseOutStructure*>(features.pNext); node != nullptr; node = node->pNext) {
    for (const Members& members : kMembers) {
      if (members.type == node->sType && hides(members.feature)) {
        std::ranges::fill(values_of(members, node), VK_FALSE);
      }
    }
  }
}

void Restrictions::restrict(VkPhysicalDeviceProperties2& properties) const {
  restrict(properties.properties.limits);
  for (auto* node = static_cast<VkBaseOutStructure*>(properties.pNext); node != nullptr; node = node->pNext) {
    restrict_properties(*this, node);
  }
}

void Restrictions::restrict(VkPhysicalDeviceLimits& limits) const {
  lower(*this, "maxStorageBufferRange", limits.maxStorageBufferRange);
  lower(*this, "maxComputeSharedMemorySize", limits.maxComputeSharedMemorySize);
  lower(*this, "maxComputeWorkGroupInvocations", limits.maxComputeWorkGroupInvocations);
  // Programs take the size along one axis as a workgroup that they may launch.
  for (std::uint32_t& size : limits.maxComputeWorkGroupSize) {
    lower(*this, "maxComputeWorkGroupInvocations", size);
  }
}

std::optional<std::string_view> Restrictions::hidden_request(const VkDeviceCreateInfo& info) const {
  for (const auto* node = static_cast<const VkBaseInStructure*>(info.pNext); node != nullptr; node = node->pNext) {
    for (const Members& members : kMembers) {
      if (members.type == node->sType && hides(members.feature) &&
          std::ranges::any_of(values_of(members, node), std::identity())) {
        return members.feature;
      }
    }
  }
  return std::nullopt;
}

}  // namespace vkvet::layer
