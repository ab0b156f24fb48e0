#pragma once

#include "compute/kernels/common/kernel.hpp"

namespace vkvet {

// Gives the kernel its suites and its calibration grids.
void add_attention_cases(Kernel& kernel);

}  // namespace vkvet
