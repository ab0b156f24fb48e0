#pragma once

// For the test programs that use Vulkan and have never heard of vkvet.

#include <vulkan/vulkan_core.h>

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <vector>

namespace client {

inline void check(VkResult result) {
  if (result < VK_SUCCESS) {
    std::fprintf(stderr, "Vulkan error %d\n", result);
    std::exit(1);
  }
}

// The first physical device.
struct Gpu {
  explicit Gpu(std::uint32_t api_version, const char* name = nullptr) {
    const VkApplicationInfo application{
        .sType = VK_STRUCTURE_TYPE_APPLICATION_INFO, .pApplicationName = name, .apiVersion = api_version};
    const char* const extension = VK_KHR_GET_PHYSICAL_DEVICE_PROPERTIES_2_EXTENSION_NAME;
    const VkInstanceCreateInfo info{.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                    .pApplicationInfo = &application,
                                    .enabledExtensionCount = 1,
                                    .ppEnabledExtensionNames = &extension};
    check(vkCreateInstance(&info, nullptr, &instance));
    std::uint32_t count = 1;
    check(vkEnumeratePhysicalDevices(instance, &count, &physical));
  }

  template <class Function>
  Function function(const char* name) const {
    return reinterpret_cast<Function>(vkGetInstanceProcAddr(instance, name));
  }

  std::vector<std::string> extensions() const {
    std::uint32_t count = 0;
    check(vkEnumerateDeviceExtensionProperties(physical, nullptr, &count, nullptr));
    std::vector<VkExtensionProperties> all(count);
    check(vkEnumerateDeviceExtensionProperties(physical, nullptr, &count, all.data()));
    std::vector<std::string> names;
    names.reserve(count);
    for (const VkExtensionProperties& extension : all) {
      names.emplace_back(extension.extensionName);
    }
    return names;
  }

  std::vector<VkCooperativeMatrixPropertiesKHR> shapes() const {
    const auto list = function<PFN_vkGetPhysicalDeviceCooperativeMatrixPropertiesKHR>(
        "vkGetPhysicalDeviceCooperativeMatrixPropertiesKHR");
    std::uint32_t count = 0;
    check(list(physical, &count, nullptr));
    std::vector<VkCooperativeMatrixPropertiesKHR> all(
        count, {.sType = VK_STRUCTURE_TYPE_COOPERATIVE_MATRIX_PROPERTIES_KHR, .scope = VK_SCOPE_SUBGROUP_KHR});
    check(list(physical, &count, all.data()));
    return all;
  }

  VkResult create_device(const void* features, const std::vector<const char*>& enabled, VkDevice& device) const {
    const float priority = 1;
    const VkDeviceQueueCreateInfo queue{
        .sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, .queueCount = 1, .pQueuePriorities = &priority};
    const VkDeviceCreateInfo info{.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                                  .pNext = features,
                                  .queueCreateInfoCount = 1,
                                  .pQueueCreateInfos = &queue,
                                  .enabledExtensionCount = static_cast<std::uint32_t>(enabled.size()),
                                  .ppEnabledExtensionNames = enabled.data()};
    return vkCreateDevice(physical, &info, nullptr, &device);
  }

  VkInstance instance = VK_NULL_HANDLE;
  VkPhysicalDevice physical = VK_NULL_HANDLE;
};

}  // namespace client
