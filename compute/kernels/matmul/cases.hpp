#pragma once

#include "compute/kernels/common/kernel.hpp"

namespace vkvet {

// Each gives a kernel its suites and its calibration grids.
void add_matmul_cases(Kernel& kernel);
void add_expert_indexed_cases(Kernel& kernel);

}  // namespace vkvet
