#include "quirks/setup.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>

#include "quirks/driver.hpp"
#include "quirks/text.hpp"

namespace vkvet {
namespace {

struct DriverVariables {
  std::string_view driver;
  std::string_view prefixes;
};

constexpr std::array<DriverVariables, 14> kDriverVariables{{
    {"lavapipe", "LP_ LVP_ GALLIVM_ GALLIUM_ NIR_ MESA_VK_VERSION"},
    {"radv", "RADV_ ACO_ AMD_DEBUG NIR_ MESA_VK_VERSION"},
    {"anv", "ANV_ INTEL_ NIR_ MESA_VK_VERSION"},
    {"nvk", "NVK_ NAK_ NIR_ MESA_VK_VERSION"},
    {"turnip", "TU_ IR3_ FD_ NIR_ MESA_VK_VERSION"},
    {"honeykrisp", "HK_ AGX_ ASAHI_ NIR_ MESA_VK_VERSION"},
    {"panvk", "PANVK_ PAN_ BIFROST_ NIR_ MESA_VK_VERSION"},
    {"v3dv", "V3D NIR_ MESA_VK_VERSION"},
    {"venus", "VN_ MESA_VK_VERSION"},
    {"dozen", "DZN_ NIR_ MESA_VK_VERSION"},
    {"amdvlk", "AMDVLK_ AMD_CONFIG"},
    {"nvidia", "__NV_DISABLE __GL_NextGenCompiler"},
    {"moltenvk", "MVK_CONFIG_"},
    {"swiftshader", "SWIFTSHADER_"},
}};

bool is_variable_of(std::string_view driver, std::string_view name) {
  const auto* entry = std::ranges::find(kDriverVariables, driver, &DriverVariables::driver);
  return entry != kDriverVariables.end() &&
         std::ranges::any_of(split(entry->prefixes, ' '), [&](auto prefix) { return name.starts_with(prefix); });
}

}  // namespace

Setup current_setup(const Device& device) {
  const std::string driver = driver_name(device).value_or("");
  Setup setup;
  std::vector<std::string_view> layers;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view assignment = *entry;
    const std::string_view name = assignment.substr(0, assignment.find('='));
    const std::string_view value = assignment.substr(std::min(assignment.size(), name.size() + 1));
    if (name == "VK_INSTANCE_LAYERS" || name == "VK_LOADER_LAYERS_ENABLE") {
      std::ranges::copy(split(value, name == "VK_INSTANCE_LAYERS" ? ':' : ','), std::back_inserter(layers));
    } else if (!value.empty() && is_variable_of(driver, name)) {
      setup.emplace(name, value);
    }
  }
  std::erase_if(layers, [](auto layer) { return layer.empty() || layer == "VK_LAYER_VKVET_policy"; });
  if (!layers.empty()) {
    std::ranges::sort(layers);
    setup["layers"] = join(layers, ",");
  }
  return setup;
}

}  // namespace vkvet
