#pragma once

// The tunings and the plan of registers.comp. Besides a product's sizes a tuning has "blocks_m", "blocks_n" and
// "stages". It may have "narrow_b", which narrows b in the loop instead of before it.

#include "compute/kernels/common/subgroups.hpp"
#include "compute/kernels/matmul/matmul.hpp"

namespace vkvet {

// Those that suit the problem and the device's shape, in no order. a must be quantised.
std::vector<Tuning> register_tiles(const Matmul& problem, const Capabilities& capabilities, const CoopmatShape& shape,
                                   std::uint32_t subgroup_size);

Plan register_plan(const Matmul& problem, const Capabilities& capabilities, const CoopmatShape& shape,
                   const SubgroupChoice& subgroup, const Tuning& tuning);

}  // namespace vkvet
