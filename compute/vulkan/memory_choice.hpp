#pragma once

#include <span>
#include <string>

#include "quirks/model/capabilities.hpp"

namespace vkvet {

enum class MemoryUse {
  kTensor,   // Device-local; failing that, host-visible and coherent.
  kStaging,  // Host-visible and coherent; cached too, where there is such a type.
};

// Types with further flags (protected, lazy, AMD's device-coherent) need features that are not enabled.
bool is_ordinary(const MemoryType& type);

// The first type among `allowed` that has the use's flags and a heap that holds `bytes`. Throws JobEnded, which lists
// what was wanted and what exists, if there is none.
std::uint32_t choose_memory_type(std::span<const MemoryType> types, std::uint32_t allowed, MemoryUse use,
                                 std::uint64_t bytes);

// "type 1 (device-local, host-visible; heap of 8 GiB)".
std::string describe_memory_type(std::span<const MemoryType> types, std::uint32_t index);

}  // namespace vkvet
