#include "workflows/program/driver_switches.hpp"

#include <algorithm>

#include "base/os/files.hpp"
#include "base/os/host/environment.hpp"
#include "quirks/model/driver.hpp"

namespace vkvet {
namespace {

using enum SwitchUse;

struct DriverSwitch {
  std::string_view drivers;  // As driver_name() gives them, with spaces between.
  Switch setting;
};

constexpr Switch flag(std::string_view variable, std::string_view name, SwitchUse use = kCure) {
  return {.variable = variable, .value = name, .use = use, .is_flag_in_list = true};
}

// From Mesa's documentation and NVIDIA's README. Those of RADV, ANV, NVK and Turnip are untested on a real GPU.
constexpr DriverSwitch kSwitches[]{
    {"radv", flag("RADV_DEBUG", "syncshaders")},
    {"radv", flag("RADV_DEBUG", "fullsync")},
    {"radv", flag("ACO_DEBUG", "nosched")},
    {"radv", flag("ACO_DEBUG", "novn")},
    {"radv", flag("ACO_DEBUG", "noopt")},
    {"radv", flag("ACO_DEBUG", "force-waitcnt")},
    {"radv", flag("ACO_DEBUG", "force-waitdeps")},
    {"radv", flag("RADV_PERFTEST", "nogttspill", kSpeed)},
    {"radv", flag("RADV_PERFTEST", "cswave32", kSpeed)},
    {"radv", flag("RADV_PERFTEST", "nosam", kCureAndSpeed)},
    {"anv", flag("INTEL_DEBUG", "stall")},
    {"anv", flag("INTEL_DEBUG", "sync")},
    {"anv", flag("INTEL_DEBUG", "noccs")},
    {"anv", flag("INTEL_DEBUG", "nocompact")},
    {"anv", {.variable = "INTEL_PRECISE_TRIG", .changes_precision = true}},
    {"nvk", flag("NVK_DEBUG", "push_sync")},
    {"nvk", flag("NVK_DEBUG", "zero_memory")},
    {"nvk", flag("NVK_DEBUG", "no_cbuf")},
    {"turnip", flag("TU_DEBUG", "flushall")},
    {"turnip", flag("TU_DEBUG", "syncdraw")},
    {"lavapipe", {.variable = "LP_NUM_THREADS", .value = "0"}},
    // A shader cache may be damaged.
    {"lavapipe radv anv nvk turnip honeykrisp panvk v3dv", {.variable = "MESA_SHADER_CACHE_DISABLE", .value = "true"}},
    {"nvidia", {.variable = "__GL_SHADER_DISK_CACHE", .value = "0"}},
};

}  // namespace

std::vector<Switch> driver_switches(const Device& device) {
  const std::string driver = driver_name(device).value_or("");
  std::vector<Switch> switches;
  // Some versions of lavapipe back memory with files in that folder, and without it hand out pointers to nothing.
  if (driver == "lavapipe" && !is_writable(environment_variable("XDG_RUNTIME_DIR").value_or(""))) {
    switches.push_back({.variable = "XDG_RUNTIME_DIR", .value = "/tmp"});
  }
  for (const DriverSwitch& each : kSwitches) {
    if (std::ranges::count(split(each.drivers, ' '), driver) > 0) {
      switches.push_back(each.setting);
    }
  }
  return switches;
}

}  // namespace vkvet
