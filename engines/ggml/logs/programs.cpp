#include "engines/ggml/logs/programs.hpp"

namespace vkvet {
namespace {

using enum Symptom;

// Its library's lines, such as llama_model_load, are in the logs of the other programs too.
ProgramAdvice llama_cpp() {
  return {.marker = Pattern(R"((?i)llama-(?:cli|server|bench|completion|mtmd)|(?:Eval|Misc\.) bug:|### GGML backends)"),
          .remedies =
              {{kNoDevice,
                "Look for the GPU in `llama-cli --list-devices`. If it is missing, take the newest Vulkan build; if "
                "it is there, pass --device Vulkan0 -ngl 99."},
               {kDeviceLost, "Submit less work at a time: lower -ub to 128, or set GGML_VK_MAX_NODES_PER_SUBMIT=1."},
               {kBufferTooLarge, "Make the largest tensor smaller: lower -ub or -c, or turn flash attention on."},
               {kOutOfMemory, "Put less on the GPU: lower -ngl, -c or -ub, or take a smaller model."},
               {kSlow, "See that the model fits the GPU's own memory, with a lower -c if need be."}},
          .trials = {{"--no-mmproj-offload", "mmproj"},
                     {"no speculative decoding", "--spec-"},
                     {"the default split mode", " -sm "},
                     {"the default split mode", "--split-mode"},
                     {"the default cache types", " -ctk "},
                     {"the default cache types", "--cache-type"},
                     {"-fa off"}}};
}

ProgramAdvice ollama() {
  return {
      .marker = Pattern(R"((?i)\bollama)"),
      .remedies = {{kNoDevice,
                    "Update ollama, and set OLLAMA_VULKAN=1 where its server starts, as a user who may open the GPU. "
                    "With OLLAMA_DEBUG=2 its log says why it passes a GPU over."},
                   {kDeviceLost, "Submit less work at a time: set the model's num_batch to 128."},
                   {kBufferTooLarge,
                    "Make the largest tensor smaller: lower num_batch or num_ctx, or set OLLAMA_FLASH_ATTENTION=1."},
                   {kOutOfMemory, "Put less on the GPU: lower num_gpu or num_ctx, or take a smaller model."},
                   {kSlow, "See that `ollama ps` says 100% GPU, with a lower num_ctx if need be."}},
      .trials = {{"OLLAMA_FLASH_ATTENTION=0"}}};
}

ProgramAdvice koboldcpp() {
  return {
      .marker = Pattern("(?i)kobold|kcpp"),
      .remedies = {{kNoDevice, "Start the newest KoboldCpp with --usevulkan, the GPU's number and --gpulayers 99."},
                   {kDeviceLost, "Submit less work at a time: lower the batch size to 128."},
                   {kBufferTooLarge, "Make the largest tensor smaller: lower the batch size or --contextsize."},
                   {kOutOfMemory, "Put less on the GPU: lower --gpulayers or --contextsize, or take a smaller model."},
                   {kSlow, "See that the model fits the GPU's own memory, with a lower --gpulayers if need be."}},
      .trials = {{"--mmprojcpu", "mmproj file"}, {"--sdvaeauto", "generating image"}, {"flash attention off"}}};
}

ProgramAdvice lm_studio() {
  return {.marker = Pattern("(?i)lm ?studio"),
          .remedies =
              {{kNoDevice,
                "Pick another version of the Vulkan runtime, and turn the GPU on under Hardware. With several GPUs, "
                "show it only one with GGML_VK_VISIBLE_DEVICES."},
               {kDeviceLost, "Submit less work at a time: lower the evaluation batch size to 128."},
               {kBufferTooLarge, "Make the largest tensor smaller: lower the batch size or the context length."},
               {kOutOfMemory, "Put less on the GPU: lower the GPU offload or the context length."},
               {kSlow, "See that the model fits the GPU's own memory, with a shorter context if need be."}},
          .trials = {{"flash attention off"}}};
}

ProgramAdvice whisper_cpp() {
  constexpr std::string_view kSmallerModel = "Take a smaller or a quantised model.";
  return {
      .marker = Pattern("(?i)whisper"),
      .remedies = {{kNoDevice,
                    "Build the newest whisper.cpp with -DGGML_VULKAN=1; 1.8.0 passes over integrated GPUs. "
                    "GGML_VK_VISIBLE_DEVICES picks one of several."},
                   {kDeviceLost,
                    "Submit less work at a time: set GGML_VK_MAX_NODES_PER_SUBMIT=1 in the newest whisper.cpp, or take "
                    "a smaller model."},
                   {kBufferTooLarge, kSmallerModel},
                   {kOutOfMemory, kSmallerModel}},
      .trials = {{"--no-flash-attn"}}};
}

// The VAE has the largest tensors, and values that overflow f16.
ProgramAdvice stable_diffusion_cpp() {
  constexpr std::string_view kSmallerTensors =
      "Add --vae-tiling, --vae-conv-direct and --diffusion-fa, which need smaller tensors, or lower the image's size.";
  return {.marker = Pattern(R"((?i)stable-diffusion|sd-(?:cli|server|master)|\bsd\.(?:cpp|exe)|\bsd -[mM]|--vae\b)"),
          .remedies = {{kNoDevice,
                        "Take the Vulkan build (-DSD_VULKAN=ON). GGML_VK_VISIBLE_DEVICES picks one GPU of several."},
                       {kDeviceLost, "Submit less work at a time: add --vae-tiling, or lower the image's size."},
                       {kBufferTooLarge, kSmallerTensors},
                       {kOutOfMemory, kSmallerTensors},
                       {kWrong, "Find the stage at fault: try --vae-on-cpu, and then --clip-on-cpu."},
                       {kSlow, "Try --vae-conv-direct and --diffusion-fa, and see that it fits the GPU's own memory."}},
          .trials = {{"--diffusion-fa turned on or off"}}};
}

}  // namespace

std::vector<ProgramAdvice> ggml_programs() {
  return {llama_cpp(), ollama(), koboldcpp(), lm_studio(), whisper_cpp(), stable_diffusion_cpp()};
}

}  // namespace vkvet
