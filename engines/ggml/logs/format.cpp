#include "engines/ggml/logs/format.hpp"

#include <algorithm>

#include "base/core/strings.hpp"
#include "engines/ggml/device_settings.hpp"
#include "engines/ggml/logs/devices.hpp"

namespace vkvet {
namespace {

std::vector<ErrorSign> error_signs() {
  using enum Symptom;
  return {
      {Pattern("ggml_vulkan: (?:No devices found|Error: No devices found|Found 0 Vulkan devices)"), kNoDevice,
       "Vulkan lists no GPU where the program runs, and ggml leaves software devices out.",
       "Check that `vulkaninfo --summary` lists the GPU there. If it does not, install its Vulkan driver; a container "
       "needs the driver too, and /dev/dri or NVIDIA's `graphics` capability."},
      {Pattern("whisper_backend_init_gpu: no GPU found|no usable GPU found"), kNoDevice},
      {Pattern("does not support 16-bit storage"), kUnsupportedDevice,
       "ggml needs 16-bit storage, which this driver does not offer.",
       "Try the newest driver for this GPU. Without the feature, use another GPU or the CPU (--device none)."},
      {Pattern("Vulkan 1.2 required"), kUnsupportedDevice, "ggml needs Vulkan 1.2, and the loader or driver is older.",
       "Update the driver and the Vulkan loader."},
      {Pattern("Shared memory size too small for matrix multiplication"), kUnsupportedDevice,
       "The device has less shared memory than ggml's smallest matrix tile needs.",
       "Run on the CPU (--device none) or on another GPU. No setting makes the tile smaller."},
      {Pattern(R"(GGML_ASSERT\(wg0 <= [\w>.-]{1,60}maxComputeWorkGroupCount)"), kOverLimit,
       "ggml asked for more workgroups in one dispatch than the device allows (maxComputeWorkGroupCount). The fault is "
       "ggml's, not the driver's.",
       "Update llama.cpp, or the program's ggml, which splits more such dispatches with each version. Until then, "
       "lower "
       "-ub or the size of the input."},
      {Pattern(R"((?:allocation of size (\d{1,19}) failed\.?\s{1,40}.{0,100}?)?Requested buffer size exceeds)"),
       kBufferTooLarge},
      {Pattern("Compute pipeline creation failed"), kCompileError},
      {Pattern("device lost on Vulkan"), kDeviceLost},
      // Without pinned memory ggml only warns, and goes on.
      {Pattern(R"(Device memory allocation of size (\d{1,19}) failed(?![\s\S]{0,300}?pinned memory))"), kOutOfMemory},
      {Pattern(R"((?:failed|unable) to allocate Vulkan\d{1,3} buffer(?: of size (\d{1,19}))?)"), kOutOfMemory},
      {Pattern(R"(Assertion.{0,40}(?:isnan|isinf|probs)|invalid probability vector|Unexpected empty grammar stack)"),
       kWrong},
      {Pattern(R"(GGML_ASSERT|ggml-vulkan\.cpp:\d{1,6}: (?:fatal error|\w{1,20} ))"), kCrash},
  };
}

std::vector<Remedy> remedies() {
  using enum Symptom;
  return {
      {kDeviceLost,
       "Submit less work at a time: lower -ub to 128 (in ollama, num_batch), or set GGML_VK_MAX_NODES_PER_SUBMIT=1."},
      {kBufferTooLarge,
       "Make the largest tensor smaller: lower -ub or -c, or turn flash attention on. For an image, lower its size or "
       "use --vae-tiling."},
      {kOutOfMemory,
       "Put less on the GPU: lower -ngl, -c or -ub, or take a smaller model. For an image, lower its size or use "
       "--vae-tiling."},
  };
}

// The narrowest first. Few models use bf16.
std::vector<FeatureSwitch> feature_switches() {
  std::vector<FeatureSwitch> switches;
  for (const std::string_view feature : {"coopmat2", "coopmat", "int_dot", "fp16"}) {
    const FeatureFlag& flag = *std::ranges::find(kGgmlFeatureFlags, feature, &FeatureFlag::feature);
    switches.push_back({feature, concat(flag.variable, "=1")});
  }
  return switches;
}

}  // namespace

const LogFormat& ggml_log_format() {
  static const LogFormat kFormat{
      .engine = "ggml",
      .marker = Pattern(
          R"((?i)ggml|llama|gguf|kobold|whisper|stable-diffusion\.cpp|sd-cli|sd\.cpp|lm ?studio|vk::(?:Queue|Device)::)"),
      .read_devices = read_ggml_devices,
      .errors = error_signs(),
      .remedies = remedies(),
      .switches = feature_switches()};
  return kFormat;
}

}  // namespace vkvet
