// Creating instances and devices.

#include <algorithm>

#include "base/core/strings.hpp"
#include "quirks/layer/hooks/hooks.hpp"
#include "quirks/layer/masking/masking.hpp"

namespace vkvet::layer {
namespace {

// Vulkan 1.3 requires these, and their extensions stay listed, so programs enable them without asking and without
// using them. Refusing would only stop a program that works; one that does use them gets a warning.
constexpr std::array<std::string_view, 2> kEnabledUnasked{"int_dot", "subgroup_size_control"};

VkResult create_policed_instance(const VkInstanceCreateInfo* info, const VkAllocationCallbacks* allocator,
                                 VkInstance* instance) noexcept {
  VkApplicationInfo application{.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO};
  if (info->pApplicationInfo != nullptr) {
    application = *info->pApplicationInfo;
  }
  const KnownEngine* engine = nullptr;
  for (const char* given : {application.pApplicationName, application.pEngineName}) {
    const std::string_view name = given != nullptr ? given : "";
    report(ReportEvent::kInstance, "", name);
    if (engine == nullptr) {
      engine = engine_that_gives(name);
    }
  }
  // A driver build can be named only through the queries of Vulkan 1.1, which the loader keeps from a 1.0 instance.
  application.apiVersion = std::max(application.apiVersion, VK_API_VERSION_1_1);
  VkInstanceCreateInfo newer = *info;
  newer.pApplicationInfo = &application;
  const VkResult result = create_instance(&newer, allocator, instance);
  if (result == VK_SUCCESS) {
    remember_instance(*instance, engine);
  }
  return result;
}

void destroy_policed_instance(VkInstance instance, const VkAllocationCallbacks* allocator) noexcept {
  forget_instance(instance);
  destroy_instance(instance, allocator);
}

VkResult refuse(const DeviceState& state, std::string_view hidden, VkResult result) {
  report(ReportEvent::kRefused, state.key, hidden);
  say(concat(state.subject.device.name, ": refusing to create a device with ", hidden, ", which is hidden"));
  return result;
}

// Fails as it would on a driver that lacks what is hidden.
VkResult create_policed_device(VkPhysicalDevice physical, const VkDeviceCreateInfo* info,
                               const VkAllocationCallbacks* allocator, VkDevice* device) noexcept {
  const DeviceState& state = state_of(physical);
  announce(state);
  report(ReportEvent::kDevice, state.key, device_description(state.subject));
  for (const char* extension : std::span(info->ppEnabledExtensionNames, info->enabledExtensionCount)) {
    if (hides_extension(state.restrictions, extension)) {
      return refuse(state, extension, VK_ERROR_EXTENSION_NOT_PRESENT);
    }
  }
  for (const std::string_view feature : requested_features(*info)) {
    if (!state.restrictions.hides(feature)) {
      report(ReportEvent::kEnabled, state.key, feature);
    } else if (std::ranges::count(kEnabledUnasked, feature) == 0) {
      return refuse(state, feature, VK_ERROR_FEATURE_NOT_PRESENT);
    }
  }
  const VkResult result = create_device(physical, info, allocator, device);
  if (result == VK_ERROR_DEVICE_LOST) {
    report(ReportEvent::kLost, state.key);
  }
  return result;
}

}  // namespace

Hooks hooks() {
  Hooks all{.instance = query_hooks(), .device = watch_hooks()};
  all.instance.emplace_back("vkCreateInstance", create_policed_instance);
  all.instance.emplace_back("vkDestroyInstance", destroy_policed_instance);
  all.instance.emplace_back("vkCreateDevice", create_policed_device);
  return all;
}

}  // namespace vkvet::layer
