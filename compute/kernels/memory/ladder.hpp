#pragma once

#include "compute/kernels/kernel.hpp"

namespace vkvet {

// The kernel `memory`.
Kernel memory_ladder();

}  // namespace vkvet
