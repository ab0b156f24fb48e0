#include "engines/ggml/logs/format.hpp"

#include "engines/ggml/logs/advice.hpp"
#include "engines/ggml/logs/devices.hpp"
#include "engines/ggml/logs/programs.hpp"
#include "engines/logs/common_errors.hpp"

namespace vkvet {
namespace {

std::vector<ErrorSign> error_signs() {
  using enum Symptom;
  return {
      {Pattern("ggml_vulkan: (?:No devices found|Error: No devices found|Found 0 Vulkan devices)"), kNoDevice,
       "Vulkan lists no GPU where the program runs, and ggml leaves software devices out.", kInstallDriver},
      {Pattern("dropping integrated GPU"), kNoDevice,
       "ollama leaves this integrated GPU out unless it is asked to use it.",
       "Set OLLAMA_IGPU_ENABLE=1 where ollama's server starts."},
      {Pattern("whisper_backend_init_gpu: no GPU found|no usable GPU found"), kNoDevice},
      {Pattern(R"(msg="inference compute" id=\w{1,3} library=cpu|no compatible GPUs were discovered)"), kNoDevice},
      {Pattern(R"(Invalid device index \d{1,9} in GGML_VK_VISIBLE_DEVICES|Device with index \d{1,9} does not exist)"),
       kProgramError, "A setting names a device that Vulkan does not list.",
       "Unset GGML_VK_VISIBLE_DEVICES, or give it a number from `vulkaninfo --summary`."},
      {Pattern(
           R"(unknown (?:model architecture|pre-tokenizer type|projector type)|wrong number of tensors|missing tensor '|)"
           R"(has invalid ggml type|tensor '[\w.]{1,100}' (?:has wrong shape|not in model file)|key not found in model)"),
       kProgramError, "This version of the program cannot read the model. The GPU has no part in it.",
       "Update the program, or take a file of the model that was made for it."},
      {Pattern("failed to open GGUF file|data is not within the file bounds|failed to read tensor data|invalid magic "
               "(?:characters|number)"),
       kProgramError, "The model's file is missing, cut short or of another format. The GPU has no part in it.",
       "Check the file's path, see that this version or fork of the program knows its format, and download it again."},
      {Pattern(R"(\berror: invalid argument: |error while handling argument ")"), kProgramError,
       "This version of the program does not take one of its arguments. The GPU has no part in it.",
       "Correct the argument by the program's --help. If a launcher passes it, update the launcher and its backend."},
      {Pattern(
           R"(ggml_vulkan: Error: Missing op|pre-allocated tensor .{0,120}cannot run the operation(?! \(NONE)|unsupported op ')"),
       kProgramError, "ggml's Vulkan backend lacks an operation, or a type for it. The fault is not the driver's.",
       "Update the program. Until then, take the default cache type and a common quantisation, or run that part on "
       "the CPU."},
      {Pattern(R"(cannot compile \w{1,80}\s{1,4}\S{0,200}glslc|\.(?:comp|glsl):\d{1,5}: error|Could NOT find Vulkan|)"
               R"(glslc not found|vulkan-shaders-gen(?:\.exe)?: (?:command )?not found)"),
       kProgramError, "The program's build failed for want of a recent Vulkan SDK. The GPU has no part in it.",
       "Install the current Vulkan SDK, with glslc and the SPIR-V headers, and build in an empty folder."},
      {Pattern("no CPU backend found|no backends are loaded"), kProgramError,
       "The program did not find the library of its CPU backend, which it needs beside Vulkan. The GPU has no part in "
       "it.",
       "Install the program again, and see that its ggml-cpu libraries lie beside it and can be loaded."},
      {Pattern("(?:quantized V cache|V cache quantization).{0,40}requires (?:Flash Attention|flash_attn)"),
       kProgramError, "A quantised V cache needs flash attention, which is off or was turned off for this device.",
       "Take an f16 V cache, or set flash attention to on in place of auto."},
      {Pattern("get sd version from file failed"), kProgramError,
       "The program does not recognise the model's file under that option. The GPU has no part in it.",
       "Check the path, and pass a model without its VAE and text encoder with --diffusion-model, not -m."},
      {Pattern("does not support 16.bit storage"), kUnsupportedDevice,
       "ggml needs 16-bit storage, which this driver does not offer.",
       "Try the newest driver for this GPU. Without the feature, use another GPU or the CPU."},
      {Pattern("Vulkan 1.2 required"), kUnsupportedDevice, "ggml needs Vulkan 1.2, and the loader or driver is older.",
       "Update the driver and the Vulkan loader."},
      {Pattern("Shared memory size too small for matrix multiplication"), kUnsupportedDevice,
       "The device has less shared memory than ggml's smallest matrix tile needs.",
       "Run on the CPU or on another GPU. No setting makes the tile smaller."},
      {Pattern(R"(GGML_ASSERT\(ggml_(?:can_|are_same_|nelements))"), kProgramError,
       "The model's tensors do not have the shapes that the program expects. The GPU has no part in it.",
       "Update the program, or take another file of the model. A run on the CPU should fail in the same way."},
      {Pattern("error loading model: (?:read error|mmap failed|unexpectedly reached end of file)"), kProgramError,
       "The program could not read the model's file.",
       "Update the program, or change how it reads files (--load-mode, or in older versions --no-mmap). If that does "
       "not help, download the file again."},
      {Pattern(R"(GGML_ASSERT\(wg0 <= [\w>.-]{1,60}maxComputeWorkGroupCount|maxComputeWorkGroupCount\[\d\]\) failed|)"
               R"(exceeds? `?maxComputeWorkGroupCount|maxComputeWorkGroupCount`? assert)"),
       kOverLimit,
       "ggml asked for more workgroups in one dispatch than the device allows (maxComputeWorkGroupCount). The fault is "
       "ggml's, not the driver's.",
       "Update llama.cpp or the program's ggml, which splits more such dispatches with each version. Until then, make "
       "the input or the batch (in llama.cpp, -ub) smaller, or go back to a version that works."},
      {Pattern(R"(GGML_ASSERT\(nei0 \* nei1 <=)"), kOverLimit,
       "This version of ggml limits the batch's tokens times the experts in use. The fault is not the driver's.",
       "Update the program, or halve the batch (in llama.cpp, -ub) until it runs."},
      // Without pinned memory ggml only warns, and goes on.
      {Pattern(
           R"(pinned memory.{0,200}(*SKIP)(*FAIL)|)"
           R"((?:allocation of size (\d{1,19}) failed\.?\s{1,40}.{0,100}?)?(?<!pinned memory \()Requested buffer size exceeds)"),
       kBufferTooLarge},
      {Pattern("Requested preallocation size is too large"), kBufferTooLarge},
      {Pattern(R"(Compute pipeline creation failed|Failed to link shaders|\[mvk-error\].{0,60}compile failed)"),
       kCompileError},
      {Pattern("device lost on Vulkan"), kDeviceLost},
      {.pattern = Pattern(R"((?:Device m|M)emory allocation of size (\d{1,19}) failed(?![\s\S]{0,300}?pinned memory))"),
       .symptom = kOutOfMemory,
       .is_one_allocation = true},
      {Pattern(R"((?:failed|unable) to allocate Vulkan\d{1,3} buffer(?: of size (\d{1,19}))?)"), kOutOfMemory},
      {Pattern(
           R"(Assertion.{0,40}(?:isnan|isinf|probs|`found'|__sum > 0)|invalid probability vector|Unexpected empty grammar stack|GGML_ASSERT\(id >= 0 && id < n_expert)"),
       kWrong},
      {Pattern(R"(ERROR: avg_err=[\d.]{1,12} in \w)"), kWrong},
      {Pattern(R"(GGML_ASSERT|ggml-vulkan\.cpp:\d{1,6}: (?:fatal error|\w{1,20} ))"), kCrash},
      {Pattern("runner process (?:has terminated|no longer running)|model runner has unexpectedly stopped|"
               "model has crashed without|ggml_uncaught_exception"),
       kCrash},
  };
}

}  // namespace

const LogFormat& ggml_log_format() {
  static const LogFormat kFormat{
      .engine = "ggml",
      .marker = Pattern(
          R"((?i)ggml|llama(?:[._]|cpp|file|sharp|-(?!\d))|\A(?![\s\S]{0,4000}\b(?:mlc|tvm|mnn|executorch|iree))[\s\S]{0,4000}(?:\bllama\b|whisper|transcri(?:be|pt))|gguf|kobold|whisper[._-]|stable-diffusion\.cpp|sd-(?:cli|server|master)|)"
          R"(\bsd\.(?:cpp|exe)|--vae-(?:on-cpu|tiling)|(?:Eval|Misc\.) bug:|lm ?studio|vk::(?:Queue|Device)::|Vulkan\d buffer|)"
          R"(gpt4all|ramalama|localai|jan(?:\.ai| version)|lemonade|thewh1teagle|vibe::|### Name and Version|ollama|Vulkan [Rr]untime|\s-ngl\s|layers offloaded)"),
      .read_devices = read_ggml_devices,
      .errors = error_signs(),
      .programs = ggml_programs(),
      .remedies = ggml_remedies(),
      .profiler = "GGML_VK_PERF_LOGGER=1",
      .leads = ggml_leads(),
      .trials = ggml_trials()};
  return kFormat;
}

}  // namespace vkvet
