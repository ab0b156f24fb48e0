#include "engines/ggml/logs/programs.hpp"

namespace vkvet {
namespace {

using enum Symptom;

constexpr std::string_view kLessWork = "Submit less work at a time";
constexpr std::string_view kSmallerTensor = "Make the largest tensor smaller";
constexpr std::string_view kLessOnGpu = "Put less on the GPU";
constexpr std::string_view kOneNode = "GGML_VK_MAX_NODES_PER_SUBMIT=1";

Trial flash_attention(const char* change) {
  return {"flash attention", change, Pattern(R"((?i)flash.?att(?:ention|n)|(?<![\w-])-?fa\b)")};
}

Trial vision_model(const char* change) {
  return {
      .path = "image input",
      .change = change,
      .words = Pattern(R"((?i)mmproj|mtmd|\bvision\b|\bclip\b|multi.?modal|llava|image (?:input|process|encod|decod))"),
      .is_on_by_default = false,
      .takes_memory = true};
}

Trial quantised_cache(const char* change) {
  return optional_path("a quantised KV cache", change,
                       R"((?i)(?:-ct[kv]|cache.type(?:-[kv])?|quantkv)[ ="]{1,3}(?!f16|0)\w|)"
                       R"((?:quanti[sz]ed|q[458]_[01]|turbo\d) (?:[kv]{1,2}\b|cache)|\bkv.(?:cache.)?quant)");
}

Trial speculation(const char* change) {
  return optional_path("speculative decoding", change,
                       R"((?i)--spec-|speculative|\bdraft\b| -md |nextn|(?<!-)\bMTP\b(?!-))");
}

Trial context_shift(const char* change) {
  return optional_path("shifting the context", change, "(?i)context.shift|k.shift");
}

// An application that has ggml inside, and options of its own that vkvet does not know.
ProgramAdvice any_application() {
  return {.markers = {.name = Pattern(
                          R"((?i)localai|llamasharp|\bjan\b(?! \d)|cortex\.|\bhandy\b|\bvibe\b|\bbuzz\b|gpt4all)")},
          .remedies = {{kDeviceLost, kLessWork, {"a smaller model", "a shorter input", kOneNode}},
                       {kBufferTooLarge, kSmallerTensor, {"a smaller batch", "a shorter input"}},
                       {kOutOfMemory, kLessOnGpu, {"fewer layers", "a shorter input", "a smaller model"}}}};
}

// Its library's lines, such as llama_model_load, are in the logs of the other programs too.
ProgramAdvice llama_cpp() {
  return {
      .markers = {.form = Pattern("(?:Eval|Misc\\.) bug:|### Name and Version"),
                  .name = Pattern(R"((?i)llama-(?:cli|server|bench|completion|mtmd|perplexity|embedding))"),
                  .lines = Pattern(R"((?i)llama[._]|llm_load|\s-ngl\s|vk::(?:Queue|Device)::|ggml_vulkan: \d)")},
      .cpu_run = "--device none",
      .full_log = "-v",
      // A build below 10,000. A shallow clone counts from 1, and ik_llama.cpp has numbers of its own.
      .old_version = Pattern(
          R"(\A(?![\s\S]{0,4000}(?:ik_llama|\bb1\d{4}\b))[\s\S]{0,4000}?(?:version: ?b?|build:? (?:= )?b?|llama-b)([1-9]\d{3})\b(?!\.\d))"),
      .operation_test = {"run `test-backend-ops -b Vulkan0` of the same build", "test-backend-ops"},
      .remedies = {{kNoDevice,
                    "Look for the GPU in `llama-cli --list-devices`. If it is missing, take the newest Vulkan build "
                    "(-DGGML_VULKAN=ON); if it is there, pass --device Vulkan0 -ngl 99."},
                   {kWrongGpu,
                    "Name the GPUs yourself: set GGML_VK_VISIBLE_DEVICES to their numbers in `vulkaninfo --summary`, "
                    "as 0,1, and pass --device Vulkan0,Vulkan1. Beside a discrete GPU an integrated one is left out."},
                   {kDeviceLost, kLessWork, {"-ub 128", kOneNode}},
                   {kBufferTooLarge, kSmallerTensor, {"a lower -ub", "a lower -c", "-fa on"}},
                   {kOutOfMemory, kLessOnGpu, {"a lower -ngl", "a lower -c", "a lower -ub"}},
                   {kLeak,
                    "Pass --cache-ram 0, since the server's prompt cache grows to 8 GiB by design. If memory still "
                    "grows with each request, log the allocations with GGML_VK_MEMORY_LOGGER=1."}},
      .trials = {
          vision_model("--no-mmproj-offload"), speculation("no draft model or MTP"),
          optional_path("splitting tensors over GPUs", "-sm layer",
                        R"((?i)(?:-sm|split.mode)[ =]{1,20}(?:row|tensor|graph)|row.split|tensor.parallel)"),
          optional_path("a KV cache in the host's memory", "leave out -nkvo", R"((?i)no.kv.offload|-nkvo(?! 0))"),
          optional_path("weights in the host's memory", "leave out -ot and --cpu-moe",
                        R"((?i)cpu.moe|-n?cmoe\b|override.tensor| -ot )"),
          optional_path("sampling on the GPU", "leave out --backend-sampling", R"((?i)(?<!draft.)backend.sampling)"),
          context_shift("--no-context-shift, with a larger -c"), quantised_cache("-ctk f16 -ctv f16"),
          flash_attention("-fa off")}};
}

ProgramAdvice ollama() {
  return {.markers = {.form = Pattern(R"(### What is the issue\?|### Ollama version)"),
                      .name = Pattern(R"((?i)(?<![./])\bollama)")},
          .cpu_run = "num_gpu 0",
          .full_log = "OLLAMA_DEBUG=2",
          .remedies = {{kNoDevice,
                        "Start the newest ollama's server with OLLAMA_DEBUG=2, whose log says why it passes a GPU "
                        "over. An integrated one needs OLLAMA_IGPU_ENABLE=1, and older versions need OLLAMA_VULKAN=1."},
                       {kDeviceLost, kLessWork, {"num_batch 128", "a lower num_ctx"}},
                       {kBufferTooLarge,
                        kSmallerTensor,
                        {"a lower num_batch", "a lower num_ctx", "OLLAMA_FLASH_ATTENTION=1"}},
                       {kOutOfMemory, kLessOnGpu, {"a lower num_gpu", "a lower num_ctx", "a smaller model"}},
                       {kMemoryMisused,
                        "Set num_gpu by hand, and compare the server's figures (OLLAMA_DEBUG=2) with the heaps in "
                        "`vulkaninfo`. On Linux it sees the free memory only as root or with cap_perfmon."},
                       {kSlow,
                        "See that `ollama ps` says 100% GPU, with a lower num_ctx if need be, and that the server's "
                        "log names the GPU that you expect."}},
          .trials = {quantised_cache("OLLAMA_KV_CACHE_TYPE=f16"), flash_attention("OLLAMA_FLASH_ATTENTION=0")}};
}

ProgramAdvice koboldcpp() {
  return {.markers = {.form = Pattern(R"(\*\*Describe the Issue\*\*)"), .name = Pattern("(?i)kobold|kcpp")},
          .cpu_run = "--usecpu",
          .full_log = "--debugmode",
          .remedies = {{kNoDevice, "Start the newest KoboldCpp with the GPU's number: --usevulkan 0 --gpulayers 99."},
                       {kWrongGpu, "Name the GPUs by their numbers in `vulkaninfo --summary`, as in --usevulkan 0 1."},
                       {kDeviceLost, kLessWork, {"a batch size of 128", kOneNode}},
                       {kBufferTooLarge, kSmallerTensor, {"a lower batch size", "a lower --contextsize"}},
                       {kOutOfMemory, kLessOnGpu, {"a lower --gpulayers", "a lower --contextsize", "a smaller model"}}},
          .trials = {vision_model("--mmprojcpu"), context_shift("--noshift"), quantised_cache("no --quantkv"),
                     flash_attention("flash attention off")}};
}

ProgramAdvice lm_studio() {
  constexpr std::string_view kOtherRuntime = "Select another version of the Vulkan runtime, or the CPU runtime.";
  return {.markers = {.form = Pattern("Which version of LM Studio"),
                      .name = Pattern(
                          R"((?i)(?<![.\\/])lm ?studio(?!-community)|Vulkan llama\.cpp \((?:Windows|Linux)\))")},
          .cpu_run = "its CPU runtime",
          .full_log = "the developer log",
          .remedies = {{kNoDevice,
                        "Select another version of the Vulkan runtime, remove the runtimes for other backends, and "
                        "turn the GPU on under Hardware."},
                       {kDeviceLost, kLessWork, {"an evaluation batch size of 128", "a shorter context"}},
                       {kBufferTooLarge, kSmallerTensor, {"a lower batch size", "a shorter context"}},
                       {kOutOfMemory, kLessOnGpu, {"a lower GPU offload", "a shorter context", "a smaller model"}},
                       {kWrong, kOtherRuntime},
                       {kCrash, kOtherRuntime},
                       {kHang, kOtherRuntime},
                       {kLoadFailure, kOtherRuntime},
                       {kUnclear, kOtherRuntime}},
          .trials = {quantised_cache("no cache quantisation"), speculation("no draft model or MTP"),
                     flash_attention("flash attention off")}};
}

ProgramAdvice whisper_cpp() {
  constexpr std::string_view kSmallerModel = "Take a smaller or a quantised model.";
  return {.markers = {.name = Pattern(R"((?i)whisper(?:\.cpp|-(?:cli|server|bench|stream)))"),
                      .lines = Pattern(R"(whisper_(?:init|model|backend))")},
          .cpu_run = "--no-gpu",
          .remedies = {{kNoDevice,
                        "Build the newest whisper.cpp with -DGGML_VULKAN=1; 1.8.0 passes over integrated GPUs. "
                        "GGML_VK_VISIBLE_DEVICES picks one of several."},
                       {kDeviceLost, kLessWork, {kOneNode, "a smaller model"}},
                       {kBufferTooLarge, kSmallerModel},
                       {kOutOfMemory, kSmallerModel}},
          .trials = {flash_attention("--no-flash-attn")}};
}

// The VAE has the largest tensors, and values that overflow f16.
ProgramAdvice stable_diffusion_cpp() {
  const std::vector<std::string_view> smaller{"--vae-tiling", "--diffusion-fa",   "--vae-conv-direct",
                                              "--vae-on-cpu", "--offload-to-cpu", "a smaller image"};
  return {
      .markers = {.form = Pattern("### Command-line arguments used"),
                  .name =
                      Pattern(R"((?i)stable-diffusion|sd-(?:cli|server|master)|\bsd\.(?:cpp|exe)|\bsd -[mM]|--vae\b|)"
                              R"(--diffusion-|ggml_extend)")},
      .cpu_run = "--backend cpu",
      .full_log = "-v",
      .remedies = {{kNoDevice, "Take the Vulkan build (-DSD_VULKAN=ON), and pass --backend vulkan0."},
                   {kDeviceLost, kLessWork, {"--vae-tiling", "--diffusion-fa", "--vae-on-cpu", "a smaller image"}},
                   {kBufferTooLarge, kSmallerTensor, smaller},
                   {kOutOfMemory, kLessOnGpu, smaller},

                   {kWrong, "Find the stage at fault", {"--vae-on-cpu", "--clip-on-cpu", "a smaller image"}},
                   {kLoadFailure,
                    "Check the path of each file, and that it goes with its option: a model without its VAE and text "
                    "encoder needs --diffusion-model, not -m."},
                   {kSlow,
                    "Keep it within the GPU's own memory, and use the faster paths",
                    {"--diffusion-fa", "--vae-conv-direct", "--diffusion-conv-direct", "a smaller quantisation"}}},
      .trials = {
          optional_path("flash attention", "no --fa or --diffusion-fa", R"((?i)--(?:diffusion-)?fa\b|flash attention)"),
          optional_path("direct convolution", "no conv-direct options", "(?i)conv(?:2d)?[ -]direct"),
          optional_path("a LoRA", "another --lora-apply-mode, or no LoRA", R"((?i)<lora:|\bloras?\b(?![-_/\\]))")}};
}

}  // namespace

std::vector<ProgramAdvice> ggml_programs() {
  return {any_application(), ollama(), koboldcpp(), lm_studio(), stable_diffusion_cpp(), whisper_cpp(), llama_cpp()};
}

}  // namespace vkvet
