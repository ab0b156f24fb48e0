// Presents another identity, other limits and other memory types.

#include <algorithm>
#include <span>

#include "tests/fault_layer/script.hpp"

namespace vkvet::layer {
namespace {

const nlohmann::json& identity() {
  static const nlohmann::json kIdentity = script().value("identity", nlohmann::json::object());
  return kIdentity;
}

template <class T>
void pose(T& field, const char* key) {
  field = identity().value(key, field);
}

void pose_text(std::span<char> field, const char* key) {
  const std::string text = identity().value(key, std::string(field.data()));
  field[text.copy(field.data(), field.size() - 1)] = '\0';
}

// The least that Vulkan 1.2 allows.
void lower(VkPhysicalDeviceLimits& limits) {
  limits.maxStorageBufferRange = 1 << 27;
  limits.maxPushConstantsSize = 128;
  limits.maxMemoryAllocationCount = 4096;
  limits.maxBoundDescriptorSets = 4;
  limits.maxPerStageDescriptorStorageBuffers = 4;
  limits.maxDescriptorSetStorageBuffers = 24;
  limits.maxComputeSharedMemorySize = 16384;
  std::ranges::fill(limits.maxComputeWorkGroupCount, 65535);
  limits.maxComputeWorkGroupInvocations = 128;
  std::ranges::copy(std::array{128, 128, 64}, std::data(limits.maxComputeWorkGroupSize));
  limits.minStorageBufferOffsetAlignment = 256;
  limits.nonCoherentAtomSize = 256;
}

void disguise(VkPhysicalDeviceProperties& properties) {
  pose_text(properties.deviceName, "name");
  pose(properties.vendorID, "vendor");
  pose(properties.deviceID, "device");
  pose(properties.deviceType, "type");
  pose(properties.driverVersion, "version");
  if (script().value("minimum_limits", false)) {
    lower(properties.limits);
  }
}

// Vulkan has most members both in a structure of their own and in that of their version.
template <class Structure>
void disguise_members(VkBaseOutStructure* link) {
  auto& properties = *reinterpret_cast<Structure*>(link);
  const bool minimum = script().value("minimum_limits", false);
  if constexpr (requires { properties.driverID; }) {
    pose(properties.driverID, "driver");
    pose_text(properties.driverInfo, "info");
  }
  if constexpr (requires { properties.deviceUUID; }) {
    pose(properties.deviceUUID[0], "uuid");
  }
  if constexpr (requires { properties.integerDotProduct4x8BitPackedSignedAccelerated; }) {
    pose(properties.integerDotProduct4x8BitPackedSignedAccelerated, "packed_dot");
  }
  if constexpr (requires { properties.maxMemoryAllocationSize; }) {
    properties.maxMemoryAllocationSize = minimum ? 1 << 30 : properties.maxMemoryAllocationSize;
  }
  if constexpr (requires { properties.maxBufferSize; }) {
    properties.maxBufferSize = minimum ? 1 << 30 : properties.maxBufferSize;
  }
}

void get_properties(VkPhysicalDevice physical, VkPhysicalDeviceProperties* properties) {
  next<PFN_vkGetPhysicalDeviceProperties>(physical, "vkGetPhysicalDeviceProperties")(physical, properties);
  disguise(*properties);
}

void get_properties2(VkPhysicalDevice physical, VkPhysicalDeviceProperties2* properties) {
  static const std::map<VkStructureType, void (*)(VkBaseOutStructure*)> kDisguises{
      {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_PROPERTIES, disguise_members<VkPhysicalDeviceVulkan11Properties>},
      {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_PROPERTIES, disguise_members<VkPhysicalDeviceVulkan12Properties>},
      {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_PROPERTIES, disguise_members<VkPhysicalDeviceVulkan13Properties>},
      {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_ID_PROPERTIES, disguise_members<VkPhysicalDeviceIDProperties>},
      {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DRIVER_PROPERTIES, disguise_members<VkPhysicalDeviceDriverProperties>},
      {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MAINTENANCE_3_PROPERTIES,
       disguise_members<VkPhysicalDeviceMaintenance3Properties>},
      {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MAINTENANCE_4_PROPERTIES,
       disguise_members<VkPhysicalDeviceMaintenance4Properties>},
      {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_INTEGER_DOT_PRODUCT_PROPERTIES,
       disguise_members<VkPhysicalDeviceShaderIntegerDotProductProperties>}};
  next<PFN_vkGetPhysicalDeviceProperties2>(physical, "vkGetPhysicalDeviceProperties2")(physical, properties);
  disguise(properties->properties);
  for (auto* link = static_cast<VkBaseOutStructure*>(properties->pNext); link != nullptr; link = link->pNext) {
    if (const auto found = kDisguises.find(link->sType); found != kDisguises.end()) {
      found->second(link);
    }
  }
}

void disguise(VkPhysicalDeviceMemoryProperties& memory) {
  if (script().value("no_cached_memory", false)) {
    for (VkMemoryType& type : memory.memoryTypes) {
      type.propertyFlags &= ~VkMemoryPropertyFlags{VK_MEMORY_PROPERTY_HOST_CACHED_BIT};
    }
  }
}

void get_memory(VkPhysicalDevice physical, VkPhysicalDeviceMemoryProperties* memory) {
  next<PFN_vkGetPhysicalDeviceMemoryProperties>(physical, "vkGetPhysicalDeviceMemoryProperties")(physical, memory);
  disguise(*memory);
}

void get_memory2(VkPhysicalDevice physical, VkPhysicalDeviceMemoryProperties2* memory) {
  next<PFN_vkGetPhysicalDeviceMemoryProperties2>(physical, "vkGetPhysicalDeviceMemoryProperties2")(physical, memory);
  disguise(memory->memoryProperties);
}

void get_families(VkPhysicalDevice physical, std::uint32_t* count, VkQueueFamilyProperties* families) {
  next<PFN_vkGetPhysicalDeviceQueueFamilyProperties>(physical, "vkGetPhysicalDeviceQueueFamilyProperties")(
      physical, count, families);
  const std::string timestamps = script().value("timestamps", "");
  if (families != nullptr && (timestamps == "absent" || timestamps == "wrap")) {
    for (VkQueueFamilyProperties& family : std::span(families, *count)) {
      family.timestampValidBits = timestamps == "absent" ? 0 : 36;
    }
  }
}

}  // namespace

std::vector<Hook> disguise_hooks() {
  return {{"vkGetPhysicalDeviceProperties", get_properties},
          {"vkGetPhysicalDeviceProperties2", get_properties2},
          {"vkGetPhysicalDeviceMemoryProperties", get_memory},
          {"vkGetPhysicalDeviceMemoryProperties2", get_memory2},
          {"vkGetPhysicalDeviceQueueFamilyProperties", get_families}};
}

}  // namespace vkvet::layer
