/* Fills a vkvet_device from a VkPhysicalDevice. Inline, so that the library itself needs no Vulkan.
 * Needs Vulkan headers of version 1.3 or later. */
#ifndef VKVET_VULKAN_H
#define VKVET_VULKAN_H

/* NOLINTBEGIN(modernize-*): this header is C. */
#include <stdlib.h>
#include <string.h>
#include <vulkan/vulkan_core.h>

#include "vkvet.h"

/* Everything down to vkvet_describe_device is private. */
typedef struct vkvet_query_ {
  vkvet_device* device;
  VkExtensionProperties* extensions;
  uint32_t extension_count;
  void* chain;
} vkvet_query_;

static inline void vkvet_add_(vkvet_query_* query, const char* name, uint64_t value) {
  vkvet_capability* capability = &query->device->capabilities[query->device->capability_count++];
  capability->name = name;
  capability->value = value;
}

/* Zeroes a structure, and chains it if the device has the extension, or the minor version (unless 0) that took it in.
 */
static inline int vkvet_chain_(vkvet_query_* query, void* structure, size_t size, VkStructureType type,
                               const char* extension, uint32_t minor) {
  VkBaseOutStructure head = {type, (VkBaseOutStructure*)query->chain};
  int known = minor != 0 && query->device->api_version >= VK_MAKE_API_VERSION(0, 1, minor, 0);
  for (uint32_t i = 0; i < query->extension_count; ++i) {
    known = known || strcmp(query->extensions[i].extensionName, extension) == 0;
  }
  memset(structure, 0, size);
  if (known) {
    memcpy(structure, &head, sizeof(head));
    query->chain = structure;
  }
  return known;
}

#define VKVET_CHAIN_(structure, type, extension, minor) \
  vkvet_chain_(query, &(structure), sizeof(structure), VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_##type, extension, minor)
#define VKVET_ADD_(structure, member) vkvet_add_(query, #member, (structure).member)

static inline void vkvet_query_features_(vkvet_query_* query, PFN_vkGetPhysicalDeviceFeatures2 get,
                                         VkPhysicalDevice physical) {
  VkPhysicalDeviceFeatures2 all;
  VkPhysicalDevice16BitStorageFeatures storage;
  VkPhysicalDeviceShaderFloat16Int8Features small_types;
  VkPhysicalDeviceBufferDeviceAddressFeatures address;
  VkPhysicalDeviceShaderIntegerDotProductFeatures dot;
  VkPhysicalDeviceSubgroupSizeControlFeatures sizes;
#ifdef VK_KHR_cooperative_matrix
  VkPhysicalDeviceCooperativeMatrixFeaturesKHR coopmat;
#endif
#ifdef VK_NV_cooperative_matrix2
  VkPhysicalDeviceCooperativeMatrix2FeaturesNV coopmat2;
#endif
#ifdef VK_KHR_shader_bfloat16
  VkPhysicalDeviceShaderBfloat16FeaturesKHR bf16;
#endif
  query->chain = NULL;
  VKVET_CHAIN_(storage, 16BIT_STORAGE_FEATURES, "VK_KHR_16bit_storage", 1);
  VKVET_CHAIN_(small_types, SHADER_FLOAT16_INT8_FEATURES, "VK_KHR_shader_float16_int8", 2);
  VKVET_CHAIN_(address, BUFFER_DEVICE_ADDRESS_FEATURES, "VK_KHR_buffer_device_address", 2);
  VKVET_CHAIN_(dot, SHADER_INTEGER_DOT_PRODUCT_FEATURES, "VK_KHR_shader_integer_dot_product", 3);
  VKVET_CHAIN_(sizes, SUBGROUP_SIZE_CONTROL_FEATURES, "VK_EXT_subgroup_size_control", 3);
#ifdef VK_KHR_cooperative_matrix
  VKVET_CHAIN_(coopmat, COOPERATIVE_MATRIX_FEATURES_KHR, "VK_KHR_cooperative_matrix", 0);
#endif
#ifdef VK_NV_cooperative_matrix2
  VKVET_CHAIN_(coopmat2, COOPERATIVE_MATRIX_2_FEATURES_NV, "VK_NV_cooperative_matrix2", 0);
#endif
#ifdef VK_KHR_shader_bfloat16
  VKVET_CHAIN_(bf16, SHADER_BFLOAT16_FEATURES_KHR, "VK_KHR_shader_bfloat16", 0);
#endif
  all.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2;
  all.pNext = query->chain;
  get(physical, &all);
  VKVET_ADD_(storage, storageBuffer16BitAccess);
  VKVET_ADD_(small_types, shaderFloat16);
  VKVET_ADD_(small_types, shaderInt8);
  VKVET_ADD_(address, bufferDeviceAddress);
  VKVET_ADD_(dot, shaderIntegerDotProduct);
  VKVET_ADD_(sizes, subgroupSizeControl);
#ifdef VK_KHR_cooperative_matrix
  VKVET_ADD_(coopmat, cooperativeMatrix);
#endif
#ifdef VK_NV_cooperative_matrix2
  VKVET_ADD_(coopmat2, cooperativeMatrixWorkgroupScope);
#endif
#ifdef VK_KHR_shader_bfloat16
  VKVET_ADD_(bf16, shaderBFloat16Type);
#endif
}

static inline void vkvet_query_properties_(vkvet_query_* query, PFN_vkGetPhysicalDeviceProperties2 get,
                                           VkPhysicalDevice physical) {
  VkPhysicalDeviceProperties2 all;
  VkPhysicalDeviceIDProperties id;
  VkPhysicalDeviceDriverProperties driver;
  VkPhysicalDeviceSubgroupProperties subgroup;
  VkPhysicalDeviceMaintenance3Properties allocation;
  VkPhysicalDeviceMaintenance4Properties buffer;
  VkPhysicalDeviceSubgroupSizeControlProperties sizes;
  VkPhysicalDeviceShaderIntegerDotProductProperties dot;
  VkPhysicalDeviceShaderCorePropertiesAMD amd;
  VkPhysicalDeviceShaderSMBuiltinsPropertiesNV nvidia;
  query->chain = NULL;
  VKVET_CHAIN_(id, ID_PROPERTIES, "", 1);
  VKVET_CHAIN_(subgroup, SUBGROUP_PROPERTIES, "", 1);
  VKVET_CHAIN_(allocation, MAINTENANCE_3_PROPERTIES, "", 1);
  VKVET_CHAIN_(driver, DRIVER_PROPERTIES, "VK_KHR_driver_properties", 2);
  const int has_buffer = VKVET_CHAIN_(buffer, MAINTENANCE_4_PROPERTIES, "VK_KHR_maintenance4", 3);
  const int has_sizes = VKVET_CHAIN_(sizes, SUBGROUP_SIZE_CONTROL_PROPERTIES, "VK_EXT_subgroup_size_control", 3);
  const int has_dot = VKVET_CHAIN_(dot, SHADER_INTEGER_DOT_PRODUCT_PROPERTIES, "VK_KHR_shader_integer_dot_product", 3);
  const int has_amd = VKVET_CHAIN_(amd, SHADER_CORE_PROPERTIES_AMD, "VK_AMD_shader_core_properties", 0);
  const int has_nvidia = VKVET_CHAIN_(nvidia, SHADER_SM_BUILTINS_PROPERTIES_NV, "VK_NV_shader_sm_builtins", 0);
  all.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2;
  all.pNext = query->chain;
  get(physical, &all);
  query->device->driver_id = (uint32_t)driver.driverID;
  memcpy(query->device->driver_info, driver.driverInfo, sizeof(driver.driverInfo));
  memcpy(query->device->driver_uuid, id.driverUUID, sizeof(id.driverUUID));
  vkvet_add_(query, "subgroupSupportedOperations", subgroup.supportedOperations);
  VKVET_ADD_(allocation, maxMemoryAllocationSize);
  if (has_buffer) {
    VKVET_ADD_(buffer, maxBufferSize);
  }
  if (has_sizes) {
    VKVET_ADD_(sizes, minSubgroupSize);
    VKVET_ADD_(sizes, maxSubgroupSize);
  }
  if (has_dot) {
    VKVET_ADD_(dot, integerDotProduct4x8BitPackedSignedAccelerated);
    VKVET_ADD_(dot, integerDotProduct4x8BitPackedMixedSignednessAccelerated);
  }
  if (has_amd) {
    VKVET_ADD_(amd, wavefrontsPerSimd);
  }
  if (has_nvidia) {
    VKVET_ADD_(nvidia, shaderWarpsPerSM);
  }
}

/* `get_proc` is vkGetInstanceProcAddr, and `instance` must have been made for Vulkan 1.1 or later.
 * Returns VKVET_OK, or VKVET_ERROR_MEMORY; either way `*device` can be opened. */
static inline vkvet_status vkvet_describe_device(PFN_vkGetInstanceProcAddr get_proc, VkInstance instance,
                                                 VkPhysicalDevice physical, vkvet_device* device) {
#define VKVET_FUNCTION_(name) ((PFN_##name)get_proc(instance, #name))
  vkvet_query_ state = {device, NULL, 0, NULL};
  vkvet_query_* query = &state;
  PFN_vkEnumerateDeviceExtensionProperties list = VKVET_FUNCTION_(vkEnumerateDeviceExtensionProperties);
  PFN_vkGetPhysicalDeviceFeatures2 get_features = VKVET_FUNCTION_(vkGetPhysicalDeviceFeatures2);
  PFN_vkGetPhysicalDeviceProperties2 get_properties = VKVET_FUNCTION_(vkGetPhysicalDeviceProperties2);
  VkPhysicalDeviceProperties properties;
  VKVET_FUNCTION_(vkGetPhysicalDeviceProperties)(physical, &properties);
#undef VKVET_FUNCTION_
  memset(device, 0, sizeof(*device));
  device->vendor_id = properties.vendorID;
  device->device_id = properties.deviceID;
  device->device_type = (uint32_t)properties.deviceType;
  device->api_version = properties.apiVersion;
  device->driver_version = properties.driverVersion;
  memcpy(device->pipeline_cache_uuid, properties.pipelineCacheUUID, sizeof(properties.pipelineCacheUUID));
  memcpy(device->name, properties.deviceName, sizeof(properties.deviceName));
  VKVET_ADD_(properties.limits, maxStorageBufferRange);
  VKVET_ADD_(properties.limits, maxComputeSharedMemorySize);
  VKVET_ADD_(properties.limits, maxComputeWorkGroupInvocations);
  if (properties.apiVersion < VK_API_VERSION_1_1 || get_features == NULL || get_properties == NULL) {
    return VKVET_OK;
  }
  if (list(physical, NULL, &state.extension_count, NULL) == VK_SUCCESS) {
    state.extensions = (VkExtensionProperties*)calloc((size_t)state.extension_count + 1, sizeof(VkExtensionProperties));
  }
  if (state.extensions == NULL || list(physical, NULL, &state.extension_count, state.extensions) < VK_SUCCESS) {
    free(state.extensions);
    return VKVET_ERROR_MEMORY;
  }
  vkvet_query_features_(query, get_features, physical);
  vkvet_query_properties_(query, get_properties, physical);
  free(state.extensions);
  return VKVET_OK;
}

#undef VKVET_ADD_
#undef VKVET_CHAIN_
/* NOLINTEND(modernize-*) */

#endif
