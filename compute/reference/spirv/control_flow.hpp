#pragma once

#include "compute/reference/spirv/module.hpp"

namespace vkvet::reference {

// Cuts a valid function, from its OpFunction up to its OpFunctionEnd, into blocks, and orders them.
Function analyse_function(std::span<const Instruction> instructions);

// The labels that a block's terminator names.
std::span<const Id> successors(const Block& block);

}  // namespace vkvet::reference
