#pragma once

// The dimensions of well-known models, from which the benchmark draws its shapes. The names are for the reader: the
// figures were written from memory, and were not checked against the models' files.

#include <cstdint>
#include <string_view>

namespace vkvet {

struct LanguageModel {
  std::string_view name;
  std::uint64_t width, hidden, heads, kv_heads, head_size, vocabulary;
};

inline constexpr LanguageModel kLanguageModels[] = {
    {"Gemma 2 2B", 2304, 9216, 8, 4, 256, 256000},
    {"Gemma 2 9B", 3584, 14336, 16, 8, 256, 256000},
    {"Gemma 3 1B", 1152, 6912, 4, 1, 256, 262144},
    {"Gemma 3 4B", 2560, 10240, 8, 4, 256, 262144},
    {"Gemma 3 12B", 3840, 15360, 16, 8, 256, 262144},
    {"Gemma 3 27B", 5376, 21504, 32, 16, 128, 262144},
    {"GLM-4 9B", 4096, 13696, 32, 2, 128, 151552},
    {"GPT-2 XL", 1600, 6400, 25, 25, 64, 50257},
    {"Llama 2 7B", 4096, 11008, 32, 32, 128, 32000},
    {"Llama 3 8B", 4096, 14336, 32, 8, 128, 128256},
    {"Llama 3 70B", 8192, 28672, 64, 8, 128, 128256},
    {"Llama 3.2 1B", 2048, 8192, 32, 8, 64, 128256},
    {"Llama 3.2 3B", 3072, 8192, 24, 8, 128, 128256},
    {"Mistral NeMo", 5120, 14336, 32, 8, 128, 131072},
    {"Mistral Small 24B", 5120, 32768, 32, 8, 128, 131072},
    {"Phi-2", 2560, 10240, 32, 32, 80, 51200},
    {"Phi-3 mini", 3072, 8192, 32, 32, 96, 32064},
    {"Phi-4", 5120, 17920, 40, 10, 128, 100352},
    {"Qwen2.5 0.5B", 896, 4864, 14, 2, 64, 151936},
    {"Qwen2.5 1.5B", 1536, 8960, 12, 2, 128, 151936},
    {"Qwen2.5 3B", 2048, 11008, 16, 2, 128, 151936},
    {"Qwen2.5 7B", 3584, 18944, 28, 4, 128, 152064},
    {"Qwen2.5 32B", 5120, 27648, 40, 8, 128, 152064},
    {"Qwen3 0.6B", 1024, 3072, 16, 8, 128, 151936},
    {"Qwen3 1.7B", 2048, 6144, 16, 8, 128, 151936},
    {"Qwen3 8B", 4096, 12288, 32, 8, 128, 151936},
    {"Qwen3 14B", 5120, 17408, 40, 8, 128, 151936},
    {"SmolLM2 360M", 960, 2560, 15, 5, 64, 49152},
    {"StarCoder2 7B", 4608, 18432, 36, 4, 128, 49152},
    {"TinyLlama", 2048, 5632, 32, 4, 64, 32000},
    {"Yi 34B", 7168, 20480, 56, 8, 128, 64000},
};

struct ExpertModel {
  std::string_view name;
  std::uint64_t width, hidden, experts, used;
};

inline constexpr ExpertModel kExpertModels[] = {
    {"DeepSeek-V2-Lite", 2048, 1408, 64, 6},  {"gpt-oss 20B", 2880, 2880, 32, 4},
    {"Granite 3 3B-A800M", 1536, 512, 40, 8}, {"LFM2 8B-A1B", 2048, 1792, 32, 4},
    {"Mixtral 8x7B", 4096, 14336, 8, 2},      {"OLMoE", 2048, 1024, 64, 8},
    {"Phi-3.5-MoE", 4096, 6400, 16, 2},       {"Qwen1.5-MoE", 2048, 1408, 60, 4},
    {"Qwen3 30B-A3B", 2048, 768, 128, 8},
};

// A transformer of speech, images or text that takes all its tokens at once, with no mask.
struct Encoder {
  std::string_view name;
  std::uint64_t width, hidden, heads, tokens;
};

inline constexpr Encoder kEncoders[] = {
    {"BERT base", 768, 3072, 12, 512},
    {"CLIP ViT-L/14", 1024, 4096, 16, 577},
    {"DINOv2 ViT-S/14", 384, 1536, 6, 1370},
    {"Flux", 3072, 12288, 24, 4352},
    {"PixArt", 1152, 4608, 16, 4096},
    {"Qwen2-VL's vision tower", 1280, 5120, 16, 1024},
    {"SigLIP so400m", 1152, 4304, 16, 729},
    {"Stable Diffusion 1.5, first level", 320, 1280, 8, 4096},
    {"Stable Diffusion 1.5, second level", 640, 2560, 8, 1024},
    {"Stable Diffusion 1.5, third level", 1280, 5120, 8, 256},
    {"Stable Diffusion 3.5 Medium", 1536, 6144, 24, 4250},
    {"Stable Diffusion XL, second level", 640, 2560, 10, 4096},
    {"Stable Diffusion XL, third level", 1280, 5120, 20, 1024},
    {"ViT-B/16", 768, 3072, 12, 197},
    {"wav2vec 2.0 large", 1024, 4096, 16, 499},
    {"Whisper base", 512, 2048, 8, 1500},
    {"Whisper medium", 1024, 4096, 16, 1500},
    {"Whisper large", 1280, 5120, 20, 1500},
};

// A convolution whose stride is its window's size is a patch embedding, and has no padding.
struct ConvolutionLayer {
  std::string_view name;
  std::uint64_t channels, filters, side, window, stride;
};

inline constexpr ConvolutionLayer kConvolutionLayers[] = {
    {"CLIP ViT-L/14's patches", 3, 1024, 336, 14, 14},
    {"ConvNeXt's stem", 3, 96, 224, 4, 4},
    {"Flux's VAE, input", 16, 512, 128, 3, 1},
    {"Real-ESRGAN", 64, 32, 256, 3, 1},
    {"ResNet's stem", 3, 64, 224, 7, 2},
    {"ResNet, third stage", 256, 256, 14, 3, 1},
    {"ResNet, a bottleneck", 512, 128, 28, 1, 1},
    {"SAM's patches", 3, 768, 1024, 16, 16},
    {"Stable Diffusion's UNet, first level", 320, 320, 64, 3, 1},
    {"Stable Diffusion's UNet, going down", 640, 640, 32, 3, 2},
    {"Stable Diffusion's UNet, going up", 1920, 640, 32, 3, 1},
    {"Stable Diffusion XL's UNet, third level", 1280, 1280, 32, 3, 1},
    {"Stable Diffusion's VAE, middle", 512, 512, 64, 3, 1},
    {"Stable Diffusion's VAE, going up", 512, 256, 256, 3, 1},
    {"Stable Diffusion's VAE, last level", 128, 128, 512, 3, 1},
    {"YOLOv8, going down", 64, 128, 160, 3, 2},
};

}  // namespace vkvet
