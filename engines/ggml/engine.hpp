#pragma once

// ggml's Vulkan backend, which llama.cpp, ollama, whisper.cpp and stable-diffusion.cpp use.

#include "engines/engine.hpp"

namespace vkvet {

inline constexpr std::string_view kGgmlEngine = "ggml";

const Engine& ggml_engine();

}  // namespace vkvet
