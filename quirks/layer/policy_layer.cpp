// VK_LAYER_VKVET_policy. It answers questions about physical devices and hooks no function of a device.

#include <algorithm>
#include <cstdio>
#include <mutex>
#include <span>

#include "base/core/strings.hpp"
#include "quirks/layer/chain.hpp"
#include "quirks/layer/restrictions.hpp"
#include "quirks/lookup/vkvet_vulkan.h"
#include "quirks/matching/rule.hpp"
#include "quirks/model/feature.hpp"

namespace vkvet::layer {
namespace {

struct Known {
  std::mutex mutex;
  std::map<VkInstance, std::map<VkPhysicalDevice, Restrictions>> devices;
  std::set<std::string> said;
};

// Never destroyed, since programs call Vulkan from their own static destructors.
Known& known() {
  static Known& all = *new Known;
  return all;
}

// Says each thing once, however many instances the program makes. The caller holds the lock.
void say(std::string_view text) {
  if (const auto [line, is_new] = known().said.insert(printable(text)); is_new) {
    std::fprintf(stderr, "vkvet: %s\n", line->c_str());
  }
}

PFN_vkVoidFunction function_below(VkInstance instance, const char* name) { return next_function(instance, name); }

Restrictions read_policy(VkInstance instance, VkPhysicalDevice physical) {
  vkvet_device device;
  vkvet_describe_device(function_below, instance, physical, &device);
  vkvet_policy* policy = nullptr;
  if (const vkvet_status status = vkvet_open(nullptr, &device, &policy); status != VKVET_OK) {
    say(concat(device.name, ": no policy is applied: ", vkvet_status_text(status)));
  }
  Restrictions restrictions;
  for (const Feature& feature : kFeatures) {
    const vkvet_decision decision = vkvet_feature(policy, std::string(feature.name).c_str());
    if (decision.verdict == VKVET_DENY) {
      restrictions.denied.insert(feature.name);
      say(concat(device.name, ": hiding ", feature.name, ": ", decision.reason));
    }
  }
  for (const std::string_view name : kCappableLimits) {
    const vkvet_bound bound = vkvet_limit(policy, std::string(name).c_str());
    if (name.starts_with("max") && (bound.source == VKVET_SOURCE_RULE || bound.source == VKVET_SOURCE_OVERRIDE)) {
      restrictions.caps[name] = bound.value;
      say(concat(device.name, ": lowering ", name, " to ", std::to_string(bound.value), ": ", bound.reason));
    }
  }
  vkvet_close(policy);
  return restrictions;
}

// Read once for each device of an instance, so that a probe that ends meanwhile cannot change the answers.
const Restrictions& restrictions_of(VkPhysicalDevice physical) {
  VkInstance instance = instance_of(physical);
  const std::scoped_lock lock(known().mutex);
  const auto [found, is_new] = known().devices[instance].try_emplace(physical);
  if (is_new) {
    found->second = read_policy(instance, physical);
  }
  return found->second;
}

// A list query without some of its items. `query(count, items)` is the next layer's.
template <class Item>
VkResult filtered(const auto& query, const Item& blank, const auto& is_hidden, std::uint32_t* count, Item* items) {
  std::uint32_t total = 0;
  if (const VkResult result = query(&total, nullptr); result != VK_SUCCESS) {
    return result;
  }
  std::vector<Item> all(total, blank);
  if (const VkResult result = query(&total, all.data()); result < VK_SUCCESS) {
    return result;
  }
  all.resize(total);
  std::erase_if(all, is_hidden);
  const auto shown = static_cast<std::uint32_t>(all.size());
  *count = items == nullptr ? shown : std::min(*count, shown);
  for (std::uint32_t index = 0; items != nullptr && index < *count; ++index) {
    if constexpr (requires { items->pNext; }) {
      all[index].pNext = items[index].pNext;
    }
    items[index] = all[index];
  }
  return *count < shown ? VK_INCOMPLETE : VK_SUCCESS;
}

VkResult enumerate_extensions(VkPhysicalDevice physical, const char* layer, std::uint32_t* count,
                              VkExtensionProperties* extensions) noexcept {
  const auto below = next<PFN_vkEnumerateDeviceExtensionProperties>(physical, "vkEnumerateDeviceExtensionProperties");
  const Restrictions& restrictions = restrictions_of(physical);
  return filtered([&](auto* total, VkExtensionProperties* all) { return below(physical, layer, total, all); },
                  VkExtensionProperties{},
                  [&](const auto& extension) { return restrictions.hides_extension(extension.extensionName); }, count,
                  extensions);
}

template <class Shape>
bool hides_shape(const Restrictions& restrictions, const Shape& shape) {
  bool hidden = shape.scope == VK_SCOPE_WORKGROUP_KHR && restrictions.hides("coopmat2");
  if constexpr (requires { shape.DType; }) {
    hidden |= restrictions.hides_type(shape.DType);
  } else {
    hidden |= restrictions.hides_type(shape.ResultType);
  }
  return hidden || restrictions.hides_type(shape.AType) || restrictions.hides_type(shape.BType) ||
         restrictions.hides_type(shape.CType);
}

template <class Shape>
VkResult list_shapes(const char* function, VkStructureType type, std::string_view feature, VkPhysicalDevice physical,
                     std::uint32_t* count, Shape* shapes) {
  const Restrictions& restrictions = restrictions_of(physical);
  // Without asking the driver, whose fault may lie in this very query.
  if (restrictions.hides(feature)) {
    *count = 0;
    return VK_SUCCESS;
  }
  const auto below = next<VkResult (*)(VkPhysicalDevice, std::uint32_t*, Shape*)>(physical, function);
  if (restrictions.denied.empty()) {
    return below(physical, count, shapes);
  }
  return filtered([&](auto* total, Shape* all) { return below(physical, total, all); },
                  Shape{.sType = type, .scope = VK_SCOPE_SUBGROUP_KHR},
                  [&](const Shape& shape) { return hides_shape(restrictions, shape); }, count, shapes);
}

constexpr char kShapes[] = "vkGetPhysicalDeviceCooperativeMatrixPropertiesKHR";
constexpr char kShapesNv[] = "vkGetPhysicalDeviceCooperativeMatrixPropertiesNV";
constexpr char kFlexibleShapes[] = "vkGetPhysicalDeviceCooperativeMatrixFlexibleDimensionsPropertiesNV";

VkResult shapes_khr(VkPhysicalDevice physical, std::uint32_t* count,
                    VkCooperativeMatrixPropertiesKHR* shapes) noexcept {
  return list_shapes(kShapes, VK_STRUCTURE_TYPE_COOPERATIVE_MATRIX_PROPERTIES_KHR, "coopmat", physical, count, shapes);
}

VkResult shapes_nv(VkPhysicalDevice physical, std::uint32_t* count, VkCooperativeMatrixPropertiesNV* shapes) noexcept {
  return list_shapes(kShapesNv, VK_STRUCTURE_TYPE_COOPERATIVE_MATRIX_PROPERTIES_NV, "coopmat", physical, count, shapes);
}

VkResult flexible_shapes(VkPhysicalDevice physical, std::uint32_t* count,
                         VkCooperativeMatrixFlexibleDimensionsPropertiesNV* shapes) noexcept {
  return list_shapes(kFlexibleShapes, VK_STRUCTURE_TYPE_COOPERATIVE_MATRIX_FLEXIBLE_DIMENSIONS_PROPERTIES_NV,
                     "coopmat2", physical, count, shapes);
}

constexpr char kFeatures2[] = "vkGetPhysicalDeviceFeatures2";
constexpr char kFeatures2Khr[] = "vkGetPhysicalDeviceFeatures2KHR";
constexpr char kProperties2[] = "vkGetPhysicalDeviceProperties2";
constexpr char kProperties2Khr[] = "vkGetPhysicalDeviceProperties2KHR";

template <const char* Name, class Answer>
void query_chain(VkPhysicalDevice physical, Answer* answer) noexcept {
  next<void (*)(VkPhysicalDevice, Answer*)>(physical, Name)(physical, answer);
  restrictions_of(physical).restrict(*answer);
}

void query_properties(VkPhysicalDevice physical, VkPhysicalDeviceProperties* properties) noexcept {
  next<PFN_vkGetPhysicalDeviceProperties>(physical, "vkGetPhysicalDeviceProperties")(physical, properties);
  restrictions_of(physical).restrict(properties->limits);
}

// A driver build can be named only through the queries of Vulkan 1.1, which the loader keeps from a 1.0 instance.
VkResult create_newer_instance(const VkInstanceCreateInfo* info, const VkAllocationCallbacks* allocator,
                               VkInstance* instance) noexcept {
  VkApplicationInfo application = info->pApplicationInfo != nullptr
                                      ? *info->pApplicationInfo
                                      : VkApplicationInfo{VK_STRUCTURE_TYPE_APPLICATION_INFO};
  application.apiVersion = std::max(application.apiVersion, VK_API_VERSION_1_1);
  VkInstanceCreateInfo newer = *info;
  newer.pApplicationInfo = &application;
  return create_instance(&newer, allocator, instance);
}

void forget_instance(VkInstance instance, const VkAllocationCallbacks* allocator) noexcept {
  {
    const std::scoped_lock lock(known().mutex);
    known().devices.erase(instance);
  }
  destroy_instance(instance, allocator);
}

VkResult refuse(std::string_view what, VkResult result) {
  const std::scoped_lock lock(known().mutex);
  say(concat("refusing to create a device with ", what, ", which the policy hides"));
  return result;
}

// Fails as it would on a driver that lacks what is hidden.
VkResult create_allowed_device(VkPhysicalDevice physical, const VkDeviceCreateInfo* info,
                               const VkAllocationCallbacks* allocator, VkDevice* device) noexcept {
  const Restrictions& restrictions = restrictions_of(physical);
  for (const char* extension : std::span(info->ppEnabledExtensionNames, info->enabledExtensionCount)) {
    if (restrictions.hides_extension(extension)) {
      return refuse(extension, VK_ERROR_EXTENSION_NOT_PRESENT);
    }
  }
  if (const auto feature = restrictions.hidden_request(*info)) {
    return refuse(*feature, VK_ERROR_FEATURE_NOT_PRESENT);
  }
  return create_device(physical, info, allocator, device);
}

}  // namespace

Hooks hooks() {
  return {.instance = {{"vkCreateInstance", create_newer_instance},
                       {"vkDestroyInstance", forget_instance},
                       {"vkCreateDevice", create_allowed_device},
                       {"vkEnumerateDeviceExtensionProperties", enumerate_extensions},
                       {"vkGetPhysicalDeviceProperties", query_properties},
                       {kProperties2, query_chain<kProperties2, VkPhysicalDeviceProperties2>},
                       {kProperties2Khr, query_chain<kProperties2Khr, VkPhysicalDeviceProperties2>},
                       {kFeatures2, query_chain<kFeatures2, VkPhysicalDeviceFeatures2>},
                       {kFeatures2Khr, query_chain<kFeatures2Khr, VkPhysicalDeviceFeatures2>},
                       {kShapes, shapes_khr},
                       {kShapesNv, shapes_nv},
                       {kFlexibleShapes, flexible_shapes}}};
}

}  // namespace vkvet::layer
