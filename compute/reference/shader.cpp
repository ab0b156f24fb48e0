#include "compute/reference/shader.hpp"

#include "compute/reference/spirv/module.hpp"

namespace vkvet::reference {

Shader::Shader(std::span<const std::uint32_t> spirv) : module_(std::make_shared<const Module>(spirv)) {}

}  // namespace vkvet::reference
