#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>

namespace vkvet::reference {

class Module;

// A SPIR-V module that has been validated and parsed. Make one for each module, and use it for all its dispatches.
// Copies are cheap, and threads may share one.
class Shader {
 public:
  // Throws InputError with the validator's message if this is not valid SPIR-V for Vulkan.
  explicit Shader(std::span<const std::uint32_t> spirv);

  const Module& module() const { return *module_; }

 private:
  std::shared_ptr<const Module> module_;
};

// As text, or what keeps the module from being read. It need not be valid.
std::string disassembly(std::span<const std::uint32_t> spirv);

}  // namespace vkvet::reference
