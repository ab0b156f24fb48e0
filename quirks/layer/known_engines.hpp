#pragma once

// What some engines take for granted of a device. The layer recognises them by the name that they give to Vulkan.

#include <algorithm>
#include <array>
#include <string_view>

namespace vkvet::layer {

struct KnownEngine {
  std::string_view name;
  std::string_view vulkan_name;  // Its pApplicationName or pEngineName.
  std::string_view programs;     // For messages.
  std::string_view needs;        // The feature without which it refuses the device, if any.
  std::string_view always_uses;  // The feature that it uses without asking whether the device has it, if any.
  // How its own variables start. Empty for an engine whose programs bring their own shaders, so that what helps one
  // says nothing of another.
  std::string_view variable_prefix;
};

inline constexpr std::array<KnownEngine, 2> kKnownEngines{{
    {.name = "ggml",
     .vulkan_name = "ggml-vulkan",
     .programs = "llama.cpp and other ggml programs",
     .needs = "storage16",
     .always_uses = "int8",
     .variable_prefix = "GGML_"},
    {.name = "wgpu", .vulkan_name = "wgpu-hal", .programs = "wgpu programs"},
}};

// Null for another name.
inline const KnownEngine* find_known_engine(std::string_view name) {
  const auto* found = std::ranges::find(kKnownEngines, name, &KnownEngine::name);
  return found != kKnownEngines.end() ? found : nullptr;
}

// Null if no known engine gives that name.
inline const KnownEngine* engine_that_gives(std::string_view vulkan_name) {
  const auto* found = std::ranges::find(kKnownEngines, vulkan_name, &KnownEngine::vulkan_name);
  return found != kKnownEngines.end() ? found : nullptr;
}

}  // namespace vkvet::layer
