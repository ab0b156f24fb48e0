#include "quirks/model/setup.hpp"

#ifdef _WIN32
#include <windows.h>
#else
extern "C" char** environ;  // NOLINT(readability-redundant-declaration): POSIX declares it in no header.
#endif

#include <algorithm>
#include <array>
#include <cctype>
#include <set>

#include "base/core/strings.hpp"
#include "quirks/model/driver.hpp"

namespace vkvet {
namespace {

struct DriverVariables {
  std::string_view driver;
  std::string_view prefixes;
};

constexpr std::array<DriverVariables, 17> kDriverVariables{{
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
    {"powervr-mesa", "PVR_ ROGUE_ PCO_ NIR_ MESA_VK_VERSION"},
    {"kosmickrisp", "MESA_KK_ NIR_ MESA_VK_VERSION"},
    {"amd", "AMDVLK_ AMD_CONFIG"},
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

#ifdef _WIN32
constexpr char kListSeparator = ';';

// The C runtime's copy of the environment may be absent or stale in a DLL.
std::vector<std::string> environment() {
  std::vector<std::string> assignments;
  char* block = GetEnvironmentStringsA();
  for (const char* entry = block; entry != nullptr && *entry != '\0'; entry += assignments.back().size() + 1) {
    assignments.emplace_back(entry);
  }
  FreeEnvironmentStringsA(block);
  return assignments;
}
#else
constexpr char kListSeparator = ':';

std::vector<std::string_view> environment() {
  std::vector<std::string_view> assignments;
  for (char** entry = environ; entry != nullptr && *entry != nullptr; ++entry) {
    assignments.emplace_back(*entry);
  }
  return assignments;
}
#endif

// The loader's filters are globs that ignore case, such as "*vkvet*".
bool is_our_layer(std::string_view filter) {
  const std::string lower = lower_case(filter);
  return matches_glob("*vkvet*", lower) && matches_glob(lower, "vk_layer_vkvet_policy");
}

// The explicit layers that the environment enables.
std::set<std::string> named_layers() {
  std::set<std::string> layers;
  for (const std::string_view assignment : environment()) {
    for (const auto& [start, separator] :
         {std::pair{std::string_view("VK_INSTANCE_LAYERS="), kListSeparator}, {"VK_LOADER_LAYERS_ENABLE=", ','}}) {
      for (const auto layer : split(assignment.starts_with(start) ? assignment.substr(start.size()) : "", separator)) {
        layers.emplace(layer);
      }
    }
  }
  layers.erase("");
  return layers;
}

}  // namespace

Setup current_setup(const Device& device) {
  const std::string driver = driver_name(device).value_or("");
  Setup setup;
  for (const std::string_view assignment : environment()) {
    const std::string_view name = text_before(assignment, '=');
    const std::string_view value = assignment.substr(std::min(assignment.size(), name.size() + 1));
    if (!value.empty() && is_variable_of(driver, name)) {
      setup.emplace(name, value);
    }
  }
  std::set<std::string> layers = named_layers();
  std::erase_if(layers, is_our_layer);
  if (!layers.empty()) {
    setup["layers"] = join(layers, ",");
  }
  return setup;
}

bool policy_layer_is_on() { return std::ranges::any_of(named_layers(), is_our_layer); }

std::string describe(const Device& device, const Setup& setup) {
  std::string text = describe(device) + (setup.empty() ? "" : " with");
  for (const auto& [name, value] : setup) {
    text += concat(" ", name, "=", value);
  }
  return text;
}

}  // namespace vkvet
