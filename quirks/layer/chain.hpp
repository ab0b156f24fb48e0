#pragma once

// A Vulkan layer's place in the loader's call chain. A layer made with vkvet_layer() in CMake defines hooks(); every
// function that it does not list there goes straight to the next layer or the driver, at no cost.

#include <vulkan/vulkan_core.h>

#include <string_view>
#include <vector>

namespace vkvet::layer {

struct Hook {
  template <class Function>
  Hook(const char* vulkan_name, Function* replacement)
      : name(vulkan_name), function(reinterpret_cast<PFN_vkVoidFunction>(replacement)) {}

  const char* name;
  PFN_vkVoidFunction function;
  bool is_added = false;  // A query of a physical device that the layer answers itself, whatever lies below it.
};

struct Hooks {
  std::vector<Hook> instance;  // Functions of an instance or a physical device.
  std::vector<Hook> device;
  // Functions that the layer calls itself, and does not hook.
  std::vector<const char*> instance_calls;
  std::vector<const char*> device_calls;
};

// Defined by the layer, and called once. Unless it is added, a hook is offered only where the rest of the chain has
// the function.
Hooks hooks();

// These keep the chain's records. A layer that hooks one of the four calls it in place of the next layer's.
VkResult create_instance(const VkInstanceCreateInfo* info, const VkAllocationCallbacks* allocator,
                         VkInstance* instance);
void destroy_instance(VkInstance instance, const VkAllocationCallbacks* allocator);
VkResult create_device(VkPhysicalDevice physical, const VkDeviceCreateInfo* info,
                       const VkAllocationCallbacks* allocator, VkDevice* device);
void destroy_device(VkDevice device, const VkAllocationCallbacks* allocator);

// The same for an instance and its physical devices, and for a device and its queues and command buffers.
const void* dispatch_key(const void* handle);

VkInstance instance_of(VkPhysicalDevice physical);

// For a device, or one of its queues.
VkPhysicalDevice physical_device_of(const void* handle);

// The next layer's version of a function in hooks(), for any dispatchable handle; null for any other.
PFN_vkVoidFunction next_function(const void* handle, std::string_view name);

template <class Function>
Function next(const void* handle, std::string_view name) {
  return reinterpret_cast<Function>(next_function(handle, name));
}

}  // namespace vkvet::layer
