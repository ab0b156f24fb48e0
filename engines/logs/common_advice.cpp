#include "engines/logs/common_advice.hpp"

namespace vkvet {
namespace {

using enum Circumstance;
using enum Sequel;
using enum Symptom;

std::vector<Lead> make_overriding_leads() {
  return {
      {{kSlow, kHang, kCrash, kUnclear, kNoDevice, kWrongGpu, kOutOfMemory},
       {kSoftwareDeviceOnly},
       "The log lists only a software device, which runs on the CPU: Vulkan has no driver for a GPU there.",
       "Install the GPU's Vulkan driver (for NVIDIA, libnvidia-gl of the driver's version), until `vulkaninfo "
       "--summary` lists the GPU where the program runs. Without one, use the program's own CPU code."},
      {{kWrong, kCrash, kHang, kLoadFailure, kUnclear},
       {kFailsWithoutVulkan},
       "A fault of the program, the model or the input, since the report has it without Vulkan too.",
       "Try the newest version of the program, and another model or input. If it stays, give the program's developers "
       "the smallest example that fails without Vulkan."},
  };
}

std::vector<Lead> unused_gpu_leads() {
  return {
      {{kNoDevice}, {kSeveralGpus, kVulkanListsGpu}, "", "", kGpuChoice},
      {{kNoDevice},
       {kInWsl},
       "WSL has no Vulkan driver from the GPU's maker, only Mesa's layer over Direct3D 12 (dzn).",
       "Run the program's Windows build instead, or install a Mesa with dzn in WSL until `vulkaninfo --summary` lists "
       "the GPU there."},
      {{kNoDevice},
       {kInContainer, kNvidiaDriver},
       "The container lacks NVIDIA's Vulkan driver, which its runtime mounts only on request.",
       "Start it with NVIDIA_DRIVER_CAPABILITIES=all, in an image that has libvulkan1, libegl1 and libxext6, until "
       "`vulkaninfo --summary` lists the GPU inside that very container."},
      {{kNoDevice},
       {kInContainer},
       "The container lacks the device, the right to open it, or a driver that is new enough for it.",
       "Run `vulkaninfo --summary` inside that very container, as the program's user. It needs /dev/dri, the render "
       "group and a recent Mesa of its own. If it lists the GPU:",
       kRemedy},
      {{kNoDevice}, {kVulkanListsGpu}, "Vulkan lists the GPU, so it is the program that passes it over.", "", kRemedy},
      {{kNoDevice},
       {kInVirtualMachine},
       "The virtual machine has no GPU of its own, or only its maker's compute driver, without Vulkan.",
       "Give it the GPU and the whole driver, until `vulkaninfo --summary` lists the GPU there."},
      {{kNoDevice},
       {kSeveralGpus, kOnWindows},
       "With two GPUs, an old driver of either can hide both, as AMD's switchable-graphics layer does.",
       "Update the driver of each GPU, and set DISABLE_LAYER_AMD_SWITCHABLE_GRAPHICS_1=1 if one is AMD's. Once "
       "`vulkaninfo --summary` lists both:",
       kGpuChoice},
      {{kNoDevice},
       {},
       "Either Vulkan does not list the GPU where the program runs, or the program passes it over.",
       "If `vulkaninfo --summary` lacks the GPU where the program runs, install its Vulkan driver. Otherwise:",
       kRemedy},
  };
}

std::vector<Lead> crash_leads() {
  return {
      {{kCrash, kDeviceLost, kHang, kWrong},
       {kWithSeveralThreads},
       "Several threads use the GPU at once, which Vulkan allows only if the program locks each queue and pool.",
       "Let one thread at a time call into the engine, behind a lock, or give each a process of its own."},
      {{kCrash, kHang},
       {kAtExit},
       "The driver is unloaded while the program or one of the driver's own threads still uses it.",
       "Have the program free its models, its device and its instance before it exits, and try another version of "
       "the driver. What it computed until then is not affected."},
      {{kCrash},
       {kCrashInDriver},
       "It ends inside the driver's library. That can be the driver's fault, or an invalid call of the program's.",
       "Try another release of the driver, and a run with VK_INSTANCE_LAYERS=VK_LAYER_KHRONOS_validation, which shows "
       "an invalid call.",
       kTrials},
      {{kCrash, kLoadFailure, kUnclear},
       {kOldGpu},
       "The GPU is old, and its driver may lack the version of Vulkan or the features that the program needs.",
       "Install the last driver for this GPU, and see that `vulkaninfo --summary` shows Vulkan 1.2 or later for it.",
       kCpuRun},
      {{kCrash, kHang, kLoadFailure, kUnclear, kDeviceLost},
       {kLargerWorkOnly},
       "The GPU's memory runs out, since the report says that smaller work succeeds.",
       "",
       kLessMemory},
      {{kCrash},
       {kFailedAssertion},
       "One of the program's own checks failed, which is more often its fault than the driver's.",
       "Try the newest version of the program, and give its developers that line if it stays.",
       kTrials},
      {{kCrash},
       {kAtStart},
       "An overlay's layer or another GPU's driver, since Vulkan loads all of those as the program starts.",
       "See whether `vulkaninfo --summary` runs, then start the program with VK_LOADER_LAYERS_DISABLE=~implicit~, and "
       "update the driver of each GPU."},
      {{kCrash, kHang},
       {kWithLongInput},
       "A submission outlasts the GPU's watchdog or memory runs out, since both grow with the input.",
       "",
       kLessWork},
      {{kDeviceLost},
       {kWhileLoading},
       "The model does not fit the memory that the GPU can use, since the device is lost while it loads.",
       "",
       kLessMemory},
      {{kHang},
       {kWhileLoading},
       "The driver is still compiling shaders, or the model does not fit and the system swaps.",
       "See whether memory is full, or one core is busy inside the driver's compiler. For the compiler, try another "
       "version of the driver.",
       kTrials},
      {{kWrong, kCrash, kHang, kLoadFailure, kUnclear},
       {kSomeModelsOnly},
       "An operation or a weight type that only this model uses, since the report says that others work.",
       "Try another quantisation of the model, in the newest version of the program.",
       kCpuRun},
      {{kCrash},
       {kWhileLoading},
       "The model does not fit the GPU's memory, or the driver fails on the first shaders.",
       "See whether a much smaller model loads: if it does, put less on the GPU; if not, try another version of the "
       "driver.",
       kTrials},
  };
}

std::vector<Lead> driver_leads() {
  return {
      {{kWrong, kCrash, kHang, kSlow, kUnclear},
       {kAmdvlkDriver},
       "",
       "Try RADV, the driver that most distributions install, in place of AMDVLK.",
       kTrials},
      {{kSlow},
       {kOnFirstRun},
       "The driver compiles the shaders when they are first used.",
       "Time a second run, after a warm-up, and see that the driver may write its shader cache."},
      {{kSlow},
       {kAfterAWhile},
       "The GPU's memory fills up and spills into the system's, or the GPU lowers its clocks.",
       "Watch the GPU's memory and clocks as it slows, and leave more of the memory free.",
       kLessMemory},
  };
}

std::vector<Lead> make_common_leads() {
  std::vector<Lead> leads;
  for (const std::vector<Lead>& group : {unused_gpu_leads(), crash_leads(), driver_leads()}) {
    leads.insert(leads.end(), group.begin(), group.end());
  }
  return leads;
}

std::vector<Remedy> make_common_remedies() {
  constexpr std::string_view kSmaller =
      "Make the model or the input smaller, and close other programs that use the GPU.";
  return {
      {kNoDevice, "See that this build of the program has Vulkan in it, and that its settings select that backend."},
      {kWrongGpu, "Select the GPU in the program's settings, after `vulkaninfo --summary` has shown that it is there."},
      {kDeviceLost, "Give the GPU less work at a time, with a smaller batch, tile or input, and update its driver."},
      {kBufferTooLarge, kSmaller},
      {kOutOfMemory, kSmaller},
      {kCompileError,
       "Try the newest driver, since its compiler refused the shader. If `spirv-val` rejects that shader, the fault is "
       "the program's instead."},
      {kSlow,
       "Time a release build after a warm-up, see in its log which device it uses, and profile it to find the slowest "
       "operations and copies."},
      {kLeak,
       "Repeat one small request in the newest version, and note the memory of the process and of the GPU after each. "
       "Then do so without the GPU, which shows whether Vulkan has a part in it."},
      {kMemoryMisused,
       "Compare the program's figures with the heaps and budgets in the full output of `vulkaninfo`, and set by hand "
       "how much goes on the GPU."},
  };
}

ProgramAdvice make_unknown_program() {
  constexpr std::string_view kValidate =
      "Run it with VK_INSTANCE_LAYERS=VK_LAYER_KHRONOS_validation, which shows whether the program misuses Vulkan.";
  return {.remedies = {{kWrong,
                        "Run it in f32 in place of f16, and compare each step's output with the CPU's to find the "
                        "first operation that differs."},
                       {kCrash, kValidate},
                       {kHang, kValidate}}};
}

}  // namespace

std::span<const Lead> overriding_leads() {
  static const std::vector<Lead> kLeads = make_overriding_leads();
  return kLeads;
}

std::span<const Lead> common_leads() {
  static const std::vector<Lead> kLeads = make_common_leads();
  return kLeads;
}

std::span<const Remedy> common_remedies() {
  static const std::vector<Remedy> kRemedies = make_common_remedies();
  return kRemedies;
}

const ProgramAdvice& unknown_program() {
  static const ProgramAdvice kProgram = make_unknown_program();
  return kProgram;
}

}  // namespace vkvet
