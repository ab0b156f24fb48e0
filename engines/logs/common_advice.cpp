#include "engines/logs/common_advice.hpp"

#include "base/core/flattened.hpp"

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

std::vector<Lead> missing_gpu_leads() {
  return {
      {{kNoDevice, kCrash, kLoadFailure, kUnclear},
       {kOldGpu},
       "The GPU is so old that its driver may have no Vulkan, or too early a version.",
       "See whether `vulkaninfo --summary` shows Vulkan 1.2 with its last driver; on Windows, Intel's before Skylake "
       "have none at all. If not, use another GPU or the CPU."},
      {{kNoDevice},
       {kVulkanListsGpu, kInContainer},
       "",
       "Run the program in that container with VK_LOADER_DEBUG=all, which shows whether a driver fails to load there "
       "or is never asked. See with `ldd` that its own Vulkan library is there and loads, and that it may open "
       "/dev/dri."},
      {{kNoDevice}, {kSeveralGpus, kVulkanListsGpu}, "", "", kGpuChoice},
      {{kNoDevice},
       {kInWsl},
       "WSL has no Vulkan driver from the GPU's maker, only Mesa's layer over Direct3D 12 (dzn).",
       "Run the program's Windows build instead, or install a Mesa with dzn in WSL until `vulkaninfo --summary` lists "
       "the GPU there."},
      {{kNoDevice},
       {kInContainer, kNvidiaDriver},
       "",
       "Start it with NVIDIA_DRIVER_CAPABILITIES=all, in an image that has libvulkan1, libegl1 and libxext6, until "
       "`vulkaninfo --summary` lists the GPU inside that very container."},
      {{kNoDevice},
       {kInContainer},
       "",
       "Run `vulkaninfo --summary` inside that very container, as the program's user. It needs /dev/dri, the render "
       "group and a recent Mesa of its own. If it lists the GPU:",
       kRemedy},
      {{kNoDevice}, {kVulkanListsGpu}, "Vulkan lists the GPU, so it is the program that passes it over.", "", kRemedy},
      {{kNoDevice},
       {kInVirtualMachine},
       "",
       "Run `vulkaninfo --summary` in the virtual machine, which needs the GPU passed in and the whole driver, not "
       "only its compute part. If it lists the GPU:",
       kRemedy},
      {{kNoDevice},
       {kSeveralGpus, kOnWindows},
       "",
       "Update the driver of each GPU, and set DISABLE_LAYER_AMD_SWITCHABLE_GRAPHICS_1=1 if one is AMD's. Once "
       "`vulkaninfo --summary` lists both:",
       kGpuChoice},
      {{kNoDevice},
       {},
       "Vulkan does not list the GPU where the program runs, or the program passes it over.",
       "If `vulkaninfo --summary` lacks the GPU where the program runs, install its Vulkan driver. Otherwise:",
       kRemedy},
  };
}

std::vector<Lead> telling_leads() {
  return {
      {{kCrash, kDeviceLost, kWrong},
       {kWithSeveralThreads},
       "Several threads use the GPU at once, which Vulkan allows only if the program locks each queue and pool.",
       "Let one thread at a time call into the engine, behind a lock, or give each a process of its own."},
      {{kCrash, kDeviceLost, kOutOfMemory, kLoadFailure},
       {kWhileCreatingDevice},
       "The driver fails to set up the device, before the program has given it any work.",
       "See whether `vkcube` runs on that GPU. If not, remove its driver and install the GPU maker's own. If it does, "
       "set VK_LOADER_LAYERS_DISABLE=~implicit~ against overlays."},
      {{kDeviceLost},
       {kPageFault},
       "The GPU used an address that it may not, as a shader does that goes out of bounds. That is no timeout.",
       "Retest in the newest version of the program.",
       kTrials},
      {{kCrash},
       {kCrashInDriver},
       "It ends inside the driver's library. That can be the driver's fault, or an invalid call of the program's.",
       "Try VK_LOADER_LAYERS_DISABLE=~implicit~ against overlays, and another release of the driver. If it stays, and "
       "VK_INSTANCE_LAYERS=VK_LAYER_KHRONOS_validation shows no invalid call, report it to the driver's makers."},
      {{kCrash},
       {kFailedAssertion},
       "One of the program's own checks failed, which is more often its fault than the driver's.",
       "Retest with the newest version, and with a smaller batch or input, since many checks are limits on sizes.",
       kTrials},
      {{kWrong, kCrash, kHang, kDeviceLost, kSlow, kLoadFailure},
       {kInWsl},
       "Under WSL, Vulkan goes through Mesa's layer over Direct3D 12 (dzn), which is incomplete.",
       "Run the program's Windows build on the same GPU. If that works, try a newer Mesa and a newer program in WSL."},
      {{kDeviceLost},
       {kWhileLoading},
       "Loading only copies the model, so it is most often more than the memory that the GPU can use.",
       "Watch the GPU's memory while it loads, and read the system's log of the reset.",
       kLessMemory},
      {{kSlow},
       {kOnFirstRun},
       "The driver compiles the shaders when they are first used.",
       "Time a second run, after a warm-up, and see that the driver may write its shader cache."},
  };
}

std::vector<Lead> guesses() {
  return {
      {{kCrash, kHang},
       {kAtExit},
       "",
       "Try another version of the driver, and have the program free its device and instance before it exits."},
      {{kCrash, kHang, kLoadFailure, kUnclear, kDeviceLost}, {kLargerWorkOnly}, "", "", kLessMemory},
      {{kCrash, kUnclear},
       {kAtStart},
       "",
       "Start it with VK_LOADER_LAYERS_DISABLE=~implicit~ against overlays, and update the driver of each GPU."},
      {{kCrash, kHang}, {kWithLongInput}, "", "", kLessWork},
      {{kCrash, kHang, kLoadFailure, kUnclear},
       {kSomeModelsOnly},
       "",
       "Try another quantisation of the model, in the newest version of the program."},
      {{kWrong, kCrash, kHang, kSlow, kUnclear},
       {kAmdvlkDriver},
       "",
       "Try RADV, the driver that most distributions install, in place of AMDVLK."},
      {{kSlow},
       {kAfterAWhile},
       "",
       "As it slows, watch the GPU's memory and clocks, and the system's memory and swap. Leave more of them free."},
  };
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
       "Repeat the work that shows it in the newest version, and note the memory of the process and of the GPU after "
       "each. Then do so without the GPU, which shows whether Vulkan has a part in it."},
      {kMemoryMisused,
       "Compare the program's figures with the heaps and budgets in the full output of `vulkaninfo`, and set by hand "
       "how much goes on the GPU."},
  };
}

// A runtime or a shader that its reporter can change.
ProgramAdvice make_developers_program() {
  constexpr std::string_view kValidate =
      "Try another version of the driver, and VK_INSTANCE_LAYERS=VK_LAYER_KHRONOS_validation, which shows an invalid "
      "call.";
  return {.markers = {.name = Pattern(R"((?i)\b(?:MNN|executorch|iree|tvm|mlc|taichi|halide|kompute|vkfft|pytorch|)"
                                      R"(spir-?v|glsl|shaders?|kernels?(?! \d)|operators?|tensors?)\b|推理)")},
          .remedies = {{kWrong,
                        "Run it in f32 in place of f16, and on the CPU, in the newest version. If only the GPU is "
                        "wrong, compare each step's output to find the first operation that differs."},
                       {kCrash, kValidate},
                       {kHang, kValidate}}};
}

ProgramAdvice make_users_program() {
  constexpr std::string_view kOtherVersions =
      "Try the newest version of the program, and then another version of the GPU's driver. Turn the GPU off in its "
      "settings while it still fails.";
  return {.remedies = {{kWrong, kOtherVersions}, {kCrash, kOtherVersions}, {kHang, kOtherVersions}}};
}

}  // namespace

std::span<const Lead> overriding_leads() {
  static const std::vector<Lead> kLeads = make_overriding_leads();
  return kLeads;
}

std::span<const Lead> common_leads() {
  static const std::vector<Lead> kLeads = flattened({missing_gpu_leads(), telling_leads(), guesses()});
  return kLeads;
}

std::span<const Remedy> common_remedies() {
  static const std::vector<Remedy> kRemedies = make_common_remedies();
  return kRemedies;
}

const ProgramAdvice& advice_without_engine(std::string_view text) {
  static const ProgramAdvice kDevelopers = make_developers_program();
  static const ProgramAdvice kUsers = make_users_program();
  return kDevelopers.markers.name->occurs_in(text) ? kDevelopers : kUsers;
}

}  // namespace vkvet
