#pragma once

#include "compute/kernels/kernel.hpp"

namespace vkvet {

// The kernels `memory` and `memory_steps`.
std::vector<Kernel> ladder_kernels();

}  // namespace vkvet
