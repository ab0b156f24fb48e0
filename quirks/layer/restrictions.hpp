#pragma once

// What the layer keeps from a program on one device, and what that means for each of Vulkan's answers.

#include <vulkan/vulkan_core.h>

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>

namespace vkvet::layer {

struct Restrictions {
  std::set<std::string_view> denied;               // Names from kFeatures.
  std::map<std::string_view, std::uint64_t> caps;  // By the names of Vulkan's limits.

  // Whether the feature is denied, or builds on one that is.
  bool hides(std::string_view feature) const;

  // Also true for an extension that is of no use without a hidden feature.
  bool hides_extension(std::string_view name) const;

  // Whether cooperative matrices or vectors of this type need a hidden feature.
  bool hides_type(VkComponentTypeKHR type) const;

  void restrict(VkPhysicalDeviceFeatures2& features) const;
  void restrict(VkPhysicalDeviceProperties2& properties) const;
  void restrict(VkPhysicalDeviceLimits& limits) const;

  // The hidden feature that a device's create-info asks for, if any.
  std::optional<std::string_view> hidden_request(const VkDeviceCreateInfo& info) const;
};

}  // namespace vkvet::layer
