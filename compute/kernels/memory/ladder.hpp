#pragma once

#include "compute/kernels/common/kernel.hpp"

namespace vkvet {

// The kernels `memory` and `memory_steps`.
std::vector<Kernel> ladder_kernels();

}  // namespace vkvet
