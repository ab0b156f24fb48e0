#pragma once

// The tunings of coopmat.comp. Besides a product's sizes they have "blocks_m", "blocks_n" and "stages". They may have
// "ahead", which streams b, "slices", which divides k among subgroups, and "narrow_a" or "narrow_b", which narrow an
// f32 operand in the loop instead of before it.

#include "compute/kernels/matmul/matmul.hpp"

namespace vkvet {

// Those that suit the problem and the device's shape, in no order.
std::vector<Tuning> khr_tiles(const Matmul& problem, const CoopmatShape& shape, std::uint32_t subgroup_size);

std::uint32_t khr_subgroups(const Tuning& tile, const CoopmatShape& shape);
std::uint32_t khr_shared_bytes(const Tuning& tile, const CoopmatShape& shape);

}  // namespace vkvet
