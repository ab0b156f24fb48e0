#include "quirks/layer/known_engines.hpp"

#include <algorithm>
#include <array>

namespace vkvet::layer {
namespace {

const KnownEngine* find_by(std::string_view KnownEngine::* member, std::string_view value) {
  const std::span<const KnownEngine> engines = known_engines();
  const auto found = std::ranges::find(engines, value, member);
  return found != engines.end() ? &*found : nullptr;
}

}  // namespace

std::span<const KnownEngine> known_engines() {
  static const std::array<KnownEngine, 2> kEngines{
      ggml_needs(), KnownEngine{.name = "wgpu", .vulkan_name = "wgpu-hal", .programs = "wgpu programs"}};
  return kEngines;
}

const KnownEngine* find_known_engine(std::string_view name) { return find_by(&KnownEngine::name, name); }

const KnownEngine* engine_that_gives(std::string_view vulkan_name) {
  return find_by(&KnownEngine::vulkan_name, vulkan_name);
}

}  // namespace vkvet::layer
