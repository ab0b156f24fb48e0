#include <algorithm>

#include "base/text/text.hpp"
#include "compute/vulkan/state.hpp"
#include "compute/vulkan/structures.hpp"

namespace vkvet {
namespace {

std::string name_of(vk::ComponentTypeKHR type) {
  static constexpr std::array kCore{"f16", "f32", "f64", "s8", "s16", "s32", "s64", "u8", "u16", "u32", "u64"};
  switch (type) {
    case vk::ComponentTypeKHR::eBfloat16:
      return "bf16";
    case vk::ComponentTypeKHR::eFloat8E4M3EXT:
      return "e4m3";
    case vk::ComponentTypeKHR::eFloat8E5M2EXT:
      return "e5m2";
    default:
      const auto number = static_cast<std::size_t>(type);
      return number < kCore.size() ? kCore.at(number) : std::to_string(number);
  }
}

CoopmatShape shape_of(const auto& properties, std::uint32_t m, std::uint32_t n, std::uint32_t k) {
  return {m,
          n,
          k,
          name_of(properties.AType),
          name_of(properties.BType),
          name_of(properties.CType),
          name_of(properties.ResultType),
          properties.scope == vk::ScopeKHR::eSubgroup ? "subgroup" : "workgroup",
          properties.saturatingAccumulation != 0};
}

std::vector<CoopmatShape> coopmat_shapes(const vk::raii::PhysicalDevice& physical, const Capabilities& capabilities) {
  std::vector<CoopmatShape> shapes;
  if (capabilities.has(VK_KHR_COOPERATIVE_MATRIX_EXTENSION_NAME)) {
    for (const auto& fixed : physical.getCooperativeMatrixPropertiesKHR()) {
      shapes.push_back(shape_of(fixed, fixed.MSize, fixed.NSize, fixed.KSize));
    }
  }
  if (capabilities.has(VK_NV_COOPERATIVE_MATRIX_2_EXTENSION_NAME)) {
    for (const auto& flexible : physical.getCooperativeMatrixFlexibleDimensionsPropertiesNV()) {
      if (flexible.scope == vk::ScopeKHR::eWorkgroup) {
        shapes.push_back(shape_of(flexible, flexible.MGranularity, flexible.NGranularity, flexible.KGranularity));
        shapes.back().invocations = flexible.workgroupInvocations;
      }
    }
  }
  return shapes;
}

Capabilities capabilities_of(const vk::raii::PhysicalDevice& physical, std::uint32_t version) {
  Capabilities capabilities;
  for (const auto& extension : physical.enumerateDeviceExtensionProperties()) {
    capabilities.extensions.emplace(extension.extensionName.data());
  }
  const auto memory = physical.getMemoryProperties();
  for (const auto& type : std::span(memory.memoryTypes).first(memory.memoryTypeCount)) {
    capabilities.memory_types.push_back(
        {static_cast<std::uint32_t>(type.propertyFlags), memory.memoryHeaps[type.heapIndex].size});
  }
  if (version >= VK_API_VERSION_1_1) {
    StructureChain features(true, version, capabilities.extensions);
    vkGetPhysicalDeviceFeatures2(*physical, features.head<VkPhysicalDeviceFeatures2>());
    features.copy_to(capabilities);
    StructureChain properties(false, version, capabilities.extensions);
    vkGetPhysicalDeviceProperties2(*physical, properties.head<VkPhysicalDeviceProperties2>());
    properties.copy_to(capabilities);
    capabilities.coopmat_shapes = coopmat_shapes(physical, capabilities);
  }
  return capabilities;
}

}  // namespace

Instance::Instance() {
  const auto offered = context.enumerateInstanceExtensionProperties();
  const char* portability = VK_KHR_PORTABILITY_ENUMERATION_EXTENSION_NAME;
  const bool portable = std::ranges::any_of(
      offered, [&](const auto& extension) { return std::string_view(extension.extensionName.data()) == portability; });
  const vk::ApplicationInfo application{.pApplicationName = "vkvet", .apiVersion = VK_API_VERSION_1_4};
  handle = context.createInstance(
      {.flags = portable ? vk::InstanceCreateFlagBits::eEnumeratePortabilityKHR : vk::InstanceCreateFlags(),
       .pApplicationInfo = &application,
       .enabledExtensionCount = portable ? 1U : 0U,
       .ppEnabledExtensionNames = &portability});
  try {
    devices = handle.enumeratePhysicalDevices();
  } catch (const vk::InitializationFailedError&) {
    devices.clear();  // The loader's answer when its drivers have no hardware here.
  }
}

FoundDevice describe(const Instance& instance, std::uint32_t index) {
  const vk::raii::PhysicalDevice& physical = instance.devices.at(index);
  const auto basics = physical.getProperties();
  FoundDevice found{.index = index,
                    .device = {.name = basics.deviceName.data(),
                               .vendor_id = basics.vendorID,
                               .device_id = basics.deviceID,
                               .type = std::string(kDeviceTypes.at(static_cast<std::size_t>(basics.deviceType))),
                               .api_version = basics.apiVersion,
                               .driver_version = basics.driverVersion,
                               .pipeline_cache_uuid = hexadecimal(basics.pipelineCacheUUID)},
                    .capabilities = capabilities_of(physical, basics.apiVersion)};
  describe_host(found.device);
  if (basics.apiVersion >= VK_API_VERSION_1_2) {
    vk::PhysicalDeviceIDProperties ids;
    vk::PhysicalDeviceDriverProperties driver{.pNext = &ids};
    vk::PhysicalDeviceProperties2 head{.pNext = &driver};
    vkGetPhysicalDeviceProperties2(*physical, &static_cast<VkPhysicalDeviceProperties2&>(head));
    found.uuid = hexadecimal(ids.deviceUUID);
    found.device.driver_id = static_cast<std::uint32_t>(driver.driverID);
    found.device.driver_info = driver.driverInfo.data();
    found.device.driver_uuid = hexadecimal(ids.driverUUID);
  }
  return found;
}

std::vector<FoundDevice> list_devices() {
  const Instance instance;
  std::vector<FoundDevice> found;
  found.reserve(instance.devices.size());
  for (std::uint32_t index = 0; index < instance.devices.size(); ++index) {
    found.push_back(describe(instance, index));
  }
  return found;
}

}  // namespace vkvet
