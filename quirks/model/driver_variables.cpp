#include "quirks/model/driver_variables.hpp"

#include <algorithm>

#include "base/core/strings.hpp"

namespace vkvet {
namespace {

// Both are lists with spaces between.
struct DriverVariables {
  std::string_view drivers;
  std::string_view names;
};

// From the documentation of Mesa 26.2 and the options that its drivers read, AMDVLK's README and MoltenVK's list of
// settings. Left out are those that concern only drawing, and those that only say where to write a log or a dump. A
// name added here changes the set-up of everyone who has it set.
constexpr DriverVariables kDriverVariables[]{
    {"lavapipe radv anv nvk turnip honeykrisp panvk v3dv venus dozen powervr-mesa kosmickrisp",
     "MESA_VK_VERSION_OVERRIDE MESA_VK_ENABLE_SUBMIT_THREAD"},
    {"lavapipe radv anv nvk turnip honeykrisp panvk v3dv dozen powervr-mesa kosmickrisp", "NIR_DEBUG NIR_SKIP"},
    {"lavapipe",
     "LP_NATIVE_VECTOR_WIDTH LP_NUM_THREADS LP_DEBUG LP_PERF LVP_POISON_MEMORY GALLIVM_DEBUG GALLIVM_PERF "
     "GALLIUM_OVERRIDE_CPU_CAPS GALLIUM_NOSSE"},
    {"radv",
     "RADV_DEBUG RADV_PERFTEST RADV_EXPERIMENTAL RADV_QUEUE_DISABLE RADV_FORCE_FAMILY RADV_TRAP_HANDLER "
     "RADV_TRAP_HANDLER_EXCP RADV_PROFILE_PSTATE ACO_DEBUG AMD_DEBUG AMD_CU_MASK AMD_USERQ"},
    {"anv",
     "ANV_DEBUG ANV_QUEUE_OVERRIDE ANV_SYS_MEM_LIMIT INTEL_DEBUG INTEL_SIMD_DEBUG INTEL_PRECISE_TRIG INTEL_NO_HW "
     "INTEL_FORCE_PROBE INTEL_MEASURE INTEL_SHADER_ASM_READ_PATH INTEL_THREADS_PER_EU_MIN INTEL_THREADS_PER_EU_SET "
     "INTEL_THREADS_PER_EU_SRCHASH INTEL_LOWER_DPAS INTEL_SIMD_OPTIMISTIC INTEL_JAY JAY_DEBUG"},
    {"nvk", "NVK_DEBUG NVK_EXPERIMENTAL NAK_DEBUG NVK_I_WANT_A_BROKEN_VULKAN_DRIVER"},
    {"turnip", "TU_DEBUG TU_DEBUG_FILE IR3_SHADER_DEBUG IR3_SHADER_OVERRIDE_PATH FD_DEV_FEATURES"},
    {"honeykrisp", "HK_PERFTEST HK_SYSMEM ASAHI_MESA_DEBUG AGX_MESA_DEBUG"},
    {"panvk", "PANVK_DEBUG BIFROST_MESA_DEBUG PAN_USE_KRAID PAN_I_WANT_A_BROKEN_VULKAN_DRIVER"},
    {"v3dv", "V3D_DEBUG V3DV_MAX_BO_CACHE_SIZE V3D_WEBGPU_OVERRIDE"},
    {"venus", "VN_DEBUG VN_PERF"},
    {"dozen", "DZN_DEBUG DXIL_DEBUG"},
    {"powervr-mesa", "PVR_DEBUG ROGUE_DEBUG PCO_DEBUG PCO_SKIP_PASSES PVR_I_WANT_A_BROKEN_VULKAN_DRIVER"},
    {"kosmickrisp", "MESA_KK_DEBUG MESA_KK_EXPERIMENTAL MESA_KK_DISABLE_WORKAROUNDS"},
    {"amd amdvlk", "AMDVLK_ENABLE_DEVELOPING_EXT AMD_CONFIG_DIR"},
    {"nvidia", "__GL_NextGenCompiler"},
    {"moltenvk",
     "MVK_CONFIG_DEBUG MVK_CONFIG_FAST_MATH_ENABLED MVK_CONFIG_USE_METAL_ARGUMENT_BUFFERS MVK_CONFIG_USE_MTLHEAP "
     "MVK_CONFIG_SYNCHRONOUS_QUEUE_SUBMITS MVK_CONFIG_PREFILL_METAL_COMMAND_BUFFERS MVK_CONFIG_USE_COMMAND_POOLING "
     "MVK_CONFIG_MAX_ACTIVE_METAL_COMMAND_BUFFERS_PER_QUEUE MVK_CONFIG_METAL_COMPILE_TIMEOUT "
     "MVK_CONFIG_SPECIALIZED_QUEUE_FAMILIES MVK_CONFIG_VK_SEMAPHORE_SUPPORT_STYLE MVK_CONFIG_RESUME_LOST_DEVICE "
     "MVK_CONFIG_PREALLOCATE_DESCRIPTORS MVK_CONFIG_API_VERSION_TO_ADVERTISE MVK_CONFIG_ADVERTISE_EXTENSIONS "
     "MVK_CONFIG_SUPPORT_LARGE_QUERY_POOLS MVK_CONFIG_TIMESTAMP_PERIOD_LOWPASS_ALPHA"},
};

bool is_listed(std::string_view list, std::string_view word) { return std::ranges::count(split(list, ' '), word) > 0; }

}  // namespace

bool is_driver_variable(std::string_view driver, std::string_view name) {
  return std::ranges::any_of(kDriverVariables, [&](const DriverVariables& row) {
    // The lookup library asks this of the whole environment, and a plain search rules out nearly all of it.
    const bool may_be_listed = row.names.find(name) != std::string_view::npos;
    return may_be_listed && is_listed(row.names, name) && is_listed(row.drivers, driver);
  });
}

bool is_path_variable(std::string_view name) {
  return name.ends_with("_PATH") || name.ends_with("_FILE") || name.ends_with("_DIR");
}

}  // namespace vkvet
