#include "engines/ggml/logs/advice.hpp"

#include <algorithm>

#include "base/core/strings.hpp"
#include "engines/ggml/device_settings.hpp"

namespace vkvet {
namespace {

using enum Circumstance;
using enum Sequel;
using enum Symptom;

Trial without_feature(std::string_view feature, std::string_view path, std::string_view words) {
  const FeatureFlag& flag = *std::ranges::find(kGgmlFeatureFlags, feature, &FeatureFlag::feature);
  return {.path = path, .change = concat(flag.variable, "=1"), .words = Pattern(words), .feature = feature};
}

}  // namespace

std::vector<Remedy> ggml_remedies() {
  return {
      {kNoDevice,
       "See that the program's build has ggml's Vulkan backend (-DGGML_VULKAN=ON, or a ggml-vulkan library beside it), "
       "and that its settings select the GPU."},
      {kWrongGpu,
       "Set GGML_VK_VISIBLE_DEVICES, where the program starts, to the number that `vulkaninfo --summary` gives the "
       "GPU; several are written as 0,1."},
      {kCompileError,
       "Try the newest version of the program, and the newest driver, whose compiler refused the shader."},
      {kSlow,
       "Run it with GGML_VK_PERF_LOGGER=1, which shows the operations that take the time. See that all of the model is "
       "in the memory of the GPU that you expect."},
      {kLeak,
       "Repeat the request that shows it in the newest version with GGML_VK_MEMORY_LOGGER=1, which shows whether it is "
       "ggml's buffers that pile up. Until then, restart the program now and then."},
      {kMemoryMisused,
       "Set the number of layers on the GPU by hand, and compare the log's figures with the heaps in the full output "
       "of `vulkaninfo`. If a discrete GPU's memory stays empty, set GGML_VK_DISABLE_HOST_VISIBLE_VIDMEM=1."},
  };
}

std::vector<Lead> ggml_leads() {
  constexpr std::string_view kOnCpu =
      "Some operations run on the CPU, since the Vulkan backend lacks them or their weight type.";
  constexpr std::string_view kListSplits =
      "List where each operation runs, with GGML_SCHED_DEBUG=2 and a verbose log. Then try the newest version, and a "
      "common quantisation such as Q4_0.";
  return {
      {{kOutOfMemory, kUnclear},
       {kPinnedMemoryWarning},
       "It is only a warning: ggml goes on with ordinary memory, from which it copies more slowly.",
       "Nothing needs to change if the model then runs. If it does not, look for a later error, and for the host's "
       "heap in the full output of `vulkaninfo`."},
      {{kSlow, kMemoryMisused, kUnclear},
       {kModelIsEvicted},
       "The driver moves the model to the system's memory when another program needs the GPU's, or the GPU sleeps.",
       "Set GGML_VK_ENABLE_MEMORY_PRIORITY=1, keep other programs from filling the GPU's memory, and turn off the "
       "GPU's power saving (for AMD on Linux, amdgpu.runpm=0). A restart of the program brings the model back."},
      {{kSlow}, {kCpuIsBusy}, kOnCpu, kListSplits},
      {{kSlow}, {kSomeModelsOnly}, kOnCpu, kListSplits},
      {{kSlow, kWrong, kCrash, kHang, kUnclear},
       {kSeveralGpusInUse},
       "",
       "Give the program only one GPU, with GGML_VK_VISIBLE_DEVICES, and then each of the others alone."},
      {{kSlow},
       {kSlowerThanCpu, kIntegratedGpu},
       "An integrated GPU reads the same memory as the CPU, so it often speeds up only the prompt.",
       "Time the prompt and the generation apart, with a Q4_0 model, and find the slowest operations with "
       "GGML_VK_PERF_LOGGER=1. Keep to the CPU for what it does faster."},
      {{kDeviceLost},
       {kFailsInSmallSubmissions},
       "One shader hangs or runs too long, since the report has it with one operation to a submission.",
       "Run that operation alone on this GPU (test-backend-ops -o OPERATION; GGML_VK_SYNC_LOGGER=1 names it), and "
       "report it with the kernel's log. Keep that part of the model off the GPU meanwhile."},
      {{kDeviceLost},
       {kPhoneGpu},
       "A submission outlasted the watchdog, or the driver cannot run one of ggml's shaders: both are common on "
       "phones.",
       "Run test-backend-ops, which shows whether one shader does it, and keep to the CPU until then. If none does:",
       kLessWork},
      {{kWrong, kCompileError},
       {kMoltenVkDriver},
       "",
       "Update MoltenVK, and find the failing operation with test-backend-ops. On Apple's own GPUs, use the Metal "
       "backend."},
  };
}

// The narrowest feature first. Few models use bf16.
std::vector<Trial> ggml_trials() {
  return {
      optional_path(
          "several GPUs at once", "one GPU alone, with GGML_VK_VISIBLE_DEVICES",
          R"((?i)multi(?:ple|-\w{1,6})?.?(?:amd |intel |nvidia )?gpus?|(?:dual|two|[2-8]).gpus?\b|tensor.split|single.gpu)"),
      without_feature("coopmat2", "cooperative matrices 2", R"((?i)coopmat.?2|cooperative.matrix.?2|_cm2\b)"),
      without_feature("coopmat", "cooperative matrices", R"((?i)coopmat(?!.?2)|cooperative.matri(?!x.?2)|_cm1\b)"),
      without_feature("int_dot", "integer dot products", R"((?i)\bint(?:eger)?.dot|mmvq|dp4a|_q8_1)"),
      without_feature("fp16", "f16 arithmetic",
                      R"((?i)fp?16 (?:arithmetic|shader|acc|path|overflow)|(?<=DISABLE_)F16)"),
      {"fused operations", "GGML_VK_DISABLE_FUSION=1", Pattern(R"((?i)\bfusion|\bfused|multi_add|topk_moe)")},
      {"asynchronous execution", "GGML_VK_DISABLE_ASYNC=1", Pattern(R"((?i)\basync\b)")},
  };
}

}  // namespace vkvet
