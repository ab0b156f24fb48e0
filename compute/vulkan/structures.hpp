#pragma once

// Vulkan's feature and property structures as data, generated from the registry.

#include <vulkan/vulkan_core.h>

#include <cstddef>
#include <span>
#include <string_view>
#include <vector>

#include "quirks/model/capabilities.hpp"

namespace vkvet {

// A number, or an array of them.
struct Member {
  enum Kind { kUnsigned, kSigned };

  std::string_view name;
  std::size_t offset = 0;
  std::size_t element_bytes = 0;
  std::size_t bytes = 0;  // 0 in the entry that ends a list.
  Kind kind = kUnsigned;
};

struct Structure {
  VkStructureType type;
  std::uint32_t core_version;   // The Vulkan version that has it, or 0.
  std::string_view extensions;  // Otherwise those that provide it, with a space after each.
  std::size_t bytes;
  bool holds_features;
  std::span<const Member> members;
};

// VkPhysicalDeviceFeatures2 and VkPhysicalDeviceProperties2 come first.
std::span<const Structure> all_structures();

bool is_core_feature(std::string_view feature, std::uint32_t version);
std::vector<std::string_view> features_of_extension(std::string_view extension);
// One that the device lists. Throws std::invalid_argument if there is none.
std::string extension_with_feature(std::string_view feature, const Capabilities& capabilities);

// A pNext chain of the feature or of the property structures that a Vulkan version and some extensions provide.
class StructureChain {
 public:
  StructureChain(bool features, std::uint32_t version, const decltype(Capabilities::extensions)& extensions);

  // A VkPhysicalDeviceFeatures2 or a VkPhysicalDeviceProperties2.
  template <class Head>
  Head* head() {
    return reinterpret_cast<Head*>(links_.front().memory.data());
  }

  void copy_to(Capabilities& capabilities) const;

  // Switches off every feature but these.
  void keep_only(std::span<const std::string_view> features);

 private:
  struct Link {
    const Structure* structure;
    std::vector<std::byte> memory;
  };

  std::vector<Link> links_;
};

}  // namespace vkvet
