#pragma once

// What some engines take for granted of a device. The layer recognises them by the name that they give to Vulkan.

#include <span>
#include <string_view>
#include <vector>

#include "quirks/layer/restrictions.hpp"

namespace vkvet::layer {

// A feature that must be hidden because something else is.
struct Consequence {
  std::string_view feature;
  std::string reason;
};

struct KnownEngine {
  std::string_view name;
  std::string_view vulkan_name;  // Its pApplicationName or pEngineName.
  std::string_view programs;     // For messages.
  std::string_view needs;        // The feature without which it refuses the device, if any.
  std::string_view always_uses;  // The feature that it uses without asking whether the device has it, if any.
  // How its own variables start. Empty for an engine whose programs bring their own shaders, so that what helps one
  // says nothing of another.
  std::string_view variable_prefix;
  std::string_view naming_variable;  // Set to 1, it makes the engine give Vulkan the names of its pipelines.
  // What else to hide so that it keeps off what is hidden. Null if nothing.
  std::vector<Consequence> (*consequences)(const Restrictions& restrictions, const Capabilities& device) = nullptr;
};

std::span<const KnownEngine> known_engines();

// Both are null for any other name.
const KnownEngine* find_known_engine(std::string_view name);
const KnownEngine* engine_that_gives(std::string_view vulkan_name);

// Defined in engines/ggml/needs.
KnownEngine ggml_needs();

}  // namespace vkvet::layer
