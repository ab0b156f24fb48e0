#pragma once

#include <string>

#include "quirks/layer/chain.hpp"

// The next layer's version of a Vulkan function, which must be among this layer's hooks or calls.
#define VKVET_NEXT(handle, function) ::vkvet::layer::next<PFN_##function>(handle, #function)

namespace vkvet::capture {

// The structure of that type in a pNext chain; null if there is none.
template <class Structure>
const Structure* find_in_chain(const void* chain, VkStructureType type) {
  const auto* node = static_cast<const VkBaseInStructure*>(chain);
  while (node != nullptr && node->sType != type) {
    node = node->pNext;
  }
  return reinterpret_cast<const Structure*>(node);
}

// The next layer's version of a function that Vulkan 1.x took in from a KHR extension. A device may have either name.
template <class Function>
Function next_or_khr(const void* handle, const std::string& name) {
  const auto core = layer::next<Function>(handle, name);
  return core != nullptr ? core : layer::next<Function>(handle, name + "KHR");
}

#define VKVET_NEXT_OR_KHR(handle, function) ::vkvet::capture::next_or_khr<PFN_##function>(handle, #function)

// The hooks of each part of the layer.
std::vector<layer::Hook> buffer_hooks();
std::vector<layer::Hook> descriptor_hooks();
std::vector<layer::Hook> pipeline_hooks();
std::vector<layer::Hook> command_buffer_hooks();
std::vector<layer::Hook> binding_hooks();
std::vector<layer::Hook> dispatch_hooks();

// Some loaders look this one up as a function of the instance.
layer::Hook naming_hook();

}  // namespace vkvet::capture
