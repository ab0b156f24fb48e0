#pragma once

#include "engines/logs/log_format.hpp"

namespace vkvet {

// The output of llama.cpp, ollama, koboldcpp, whisper.cpp, stable-diffusion.cpp and other programs on ggml.
const LogFormat& ggml_log_format();

}  // namespace vkvet
