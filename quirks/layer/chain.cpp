#include "quirks/layer/chain.hpp"

#include <vulkan/vk_layer.h>

#include <algorithm>
#include <cstdint>
#include <map>
#include <mutex>

namespace vkvet::layer {
namespace {

// What lies below this layer for one instance or one device.
struct Link {
  VkInstance instance = VK_NULL_HANDLE;
  VkPhysicalDevice physical = VK_NULL_HANDLE;  // Only for a device.
  PFN_vkGetInstanceProcAddr instance_lookup = nullptr;
  PFN_GetPhysicalDeviceProcAddr physical_lookup = nullptr;
  PFN_vkGetDeviceProcAddr device_lookup = nullptr;
  // Looked up during creation: afterwards the loader answers with the top of the chain, which would be this layer
  // again.
  std::map<std::string_view, PFN_vkVoidFunction> functions;
};

struct State {
  State() : hooks(layer::hooks()) {
    // After the layer's own, which are found first.
    hooks.instance.insert(hooks.instance.end(), {{"vkCreateInstance", create_instance},
                                                 {"vkDestroyInstance", destroy_instance},
                                                 {"vkCreateDevice", create_device}});
    hooks.device.emplace_back("vkDestroyDevice", destroy_device);
  }

  Hooks hooks;
  std::mutex mutex;
  std::map<const void*, Link> links;
};

// Never destroyed, since programs call Vulkan from their own static destructors.
State& state() {
  static State& all = *new State;
  return all;
}

// Vulkan forbids using a handle while it is destroyed, so the reference outlives the lock.
const Link& link_of(const void* handle) {
  const std::scoped_lock lock(state().mutex);
  return state().links.at(dispatch_key(handle));
}

void remember(const void* handle, Link link) {
  const std::scoped_lock lock(state().mutex);
  state().links[dispatch_key(handle)] = std::move(link);
}

void forget(const void* handle) {
  const std::scoped_lock lock(state().mutex);
  state().links.erase(dispatch_key(handle));
}

// Takes this layer's entry off the list that the loader passes down in a create-info.
template <class LoaderInfo>
auto* take_link(const void* chain, VkStructureType type) {
  const auto* found = static_cast<const LoaderInfo*>(chain);
  while (found->sType != type || found->function != VK_LAYER_LINK_INFO) {
    found = static_cast<const LoaderInfo*>(found->pNext);
  }
  auto* info = const_cast<LoaderInfo*>(found);
  auto* link = info->u.pLayerInfo;
  info->u.pLayerInfo = link->pNext;
  return link;
}

PFN_vkVoidFunction find_hook(const std::vector<Hook>& hooks, std::string_view name) {
  const auto found = std::ranges::find(hooks, name, &Hook::name);
  return found != hooks.end() ? found->function : nullptr;
}

bool is_physical_query(std::string_view name) { return name.starts_with("vkGetPhysicalDevice"); }

PFN_vkVoidFunction device_address(VkDevice device, const char* name) {
  if (std::string_view(name) == "vkGetDeviceProcAddr") {
    return reinterpret_cast<PFN_vkVoidFunction>(device_address);
  }
  if (const PFN_vkVoidFunction hook = find_hook(state().hooks.device, name)) {
    return next_function(device, name) != nullptr ? hook : nullptr;
  }
  return link_of(device).device_lookup(device, name);
}

PFN_vkVoidFunction physical_address_below(VkInstance instance, const char* name) {
  // Old loaders answer a layer's question about a function that no driver has by asking the layers in turn.
  thread_local bool is_asking = false;
  const PFN_GetPhysicalDeviceProcAddr lookup = link_of(instance).physical_lookup;
  if (lookup == nullptr || is_asking) {
    return nullptr;
  }
  is_asking = true;
  const PFN_vkVoidFunction function = lookup(instance, name);
  is_asking = false;
  return function;
}

// How a loader asks for a function of a physical device that is newer than itself. What lies below is looked up only
// now, because old loaders crash if they are asked for one while the instance is being created.
PFN_vkVoidFunction physical_address(VkInstance instance, const char* name) {
  const std::vector<Hook>& hooks = state().hooks.instance;
  const auto hook = std::ranges::find(hooks, std::string_view(name), &Hook::name);
  if (hook == hooks.end() || !is_physical_query(name)) {
    return physical_address_below(instance, name);
  }
  if (next_function(instance, name) == nullptr) {
    const PFN_vkVoidFunction below = physical_address_below(instance, name);
    if (below == nullptr) {
      return nullptr;
    }
    const std::scoped_lock lock(state().mutex);
    state().links.at(dispatch_key(instance)).functions[hook->name] = below;
  }
  return hook->function;
}

PFN_vkVoidFunction instance_address(VkInstance instance, const char* name) {
  if (std::string_view(name) == "vkGetInstanceProcAddr") {
    return reinterpret_cast<PFN_vkVoidFunction>(instance_address);
  }
  if (std::string_view(name) == "vkGetDeviceProcAddr") {
    return reinterpret_cast<PFN_vkVoidFunction>(device_address);
  }
  if (const PFN_vkVoidFunction hook = find_hook(state().hooks.instance, name)) {
    const bool is_missing_below =
        instance != VK_NULL_HANDLE && is_physical_query(name) && next_function(instance, name) == nullptr;
    return is_missing_below ? nullptr : hook;
  }
  return instance != VK_NULL_HANDLE ? link_of(instance).instance_lookup(instance, name) : nullptr;
}

}  // namespace

VkResult create_instance(const VkInstanceCreateInfo* info, const VkAllocationCallbacks* allocator,
                         VkInstance* instance) {
  const auto* below = take_link<VkLayerInstanceCreateInfo>(info->pNext, VK_STRUCTURE_TYPE_LOADER_INSTANCE_CREATE_INFO);
  Link link{.instance_lookup = below->pfnNextGetInstanceProcAddr,
            .physical_lookup = below->pfnNextGetPhysicalDeviceProcAddr};
  const auto create = reinterpret_cast<PFN_vkCreateInstance>(link.instance_lookup(VK_NULL_HANDLE, "vkCreateInstance"));
  if (const VkResult result = create(info, allocator, instance); result != VK_SUCCESS) {
    return result;
  }
  link.instance = *instance;
  for (const Hook& hook : state().hooks.instance) {
    link.functions[hook.name] = hook.is_added ? hook.function : link.instance_lookup(*instance, hook.name);
  }
  for (const char* name : state().hooks.instance_calls) {
    link.functions[name] = link.instance_lookup(*instance, name);
  }
  remember(*instance, std::move(link));
  return VK_SUCCESS;
}

void destroy_instance(VkInstance instance, const VkAllocationCallbacks* allocator) {
  const auto destroy = next<PFN_vkDestroyInstance>(instance, "vkDestroyInstance");
  forget(instance);
  destroy(instance, allocator);
}

VkResult create_device(VkPhysicalDevice physical, const VkDeviceCreateInfo* info,
                       const VkAllocationCallbacks* allocator, VkDevice* device) {
  const auto* below = take_link<VkLayerDeviceCreateInfo>(info->pNext, VK_STRUCTURE_TYPE_LOADER_DEVICE_CREATE_INFO);
  Link link{.instance = instance_of(physical), .physical = physical, .device_lookup = below->pfnNextGetDeviceProcAddr};
  const auto create =
      reinterpret_cast<PFN_vkCreateDevice>(below->pfnNextGetInstanceProcAddr(link.instance, "vkCreateDevice"));
  if (const VkResult result = create(physical, info, allocator, device); result != VK_SUCCESS) {
    return result;
  }
  for (const Hook& hook : state().hooks.device) {
    link.functions[hook.name] = link.device_lookup(*device, hook.name);
  }
  for (const char* name : state().hooks.device_calls) {
    link.functions[name] = link.device_lookup(*device, name);
  }
  remember(*device, std::move(link));
  return VK_SUCCESS;
}

void destroy_device(VkDevice device, const VkAllocationCallbacks* allocator) {
  const auto destroy = next<PFN_vkDestroyDevice>(device, "vkDestroyDevice");
  forget(device);
  destroy(device, allocator);
}

// The loader starts every dispatchable object with a pointer that it shares with its instance or device.
const void* dispatch_key(const void* handle) { return *static_cast<const void* const*>(handle); }

VkInstance instance_of(VkPhysicalDevice physical) { return link_of(physical).instance; }

VkPhysicalDevice physical_device_of(const void* handle) { return link_of(handle).physical; }

PFN_vkVoidFunction next_function(const void* handle, std::string_view name) {
  const std::scoped_lock lock(state().mutex);
  const auto& functions = state().links.at(dispatch_key(handle)).functions;
  const auto found = functions.find(name);
  return found != functions.end() ? found->second : nullptr;
}

}  // namespace vkvet::layer

extern "C" [[gnu::visibility("default")]] VkResult vkNegotiateLoaderLayerInterfaceVersion(
    VkNegotiateLayerInterface* pVersionStruct) {
  constexpr std::uint32_t kInterfaceVersion = 2;
  if (pVersionStruct->loaderLayerInterfaceVersion < kInterfaceVersion) {
    return VK_ERROR_INITIALIZATION_FAILED;
  }
  pVersionStruct->loaderLayerInterfaceVersion = kInterfaceVersion;
  pVersionStruct->pfnGetInstanceProcAddr = vkvet::layer::instance_address;
  pVersionStruct->pfnGetDeviceProcAddr = vkvet::layer::device_address;
  pVersionStruct->pfnGetPhysicalDeviceProcAddr = vkvet::layer::physical_address;
  return VK_SUCCESS;
}
