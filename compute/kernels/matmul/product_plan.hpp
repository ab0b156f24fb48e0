#pragma once

// What all variants of the product share: slicing the operands, narrowing them, splitting k, and ordering tile sizes.

#include "compute/kernels/matmul/matmul.hpp"

namespace vkvet {

// The tuning of a product has "tile_m", "tile_n", "tile_k" and "splits", and whatever else its shader needs.
Tuning tile_tuning(std::uint32_t tile_m, std::uint32_t tile_n, std::uint32_t tile_k, Tuning more = {});

// Whether the shader takes the operands as they are, or as f16 with k a multiple of 8.
enum class Operands { kAsGiven, kAlignedF16 };

// The program's constants follow the tile's three, which are added here.
Plan product_plan(const Matmul& problem, const Capabilities& capabilities, Operands operands, Program program,
                  const Tuning& tuning);

// Each tile with the splits of k that may pay, ordered by a rough estimate of their time on this problem.
std::vector<Tuning> ranked_tunings(const Matmul& problem, const Capabilities& capabilities,
                                   const std::vector<Tuning>& tiles);

// The variants that use cooperative matrices.
std::vector<Variant> cooperative_variants(const Matmul& problem, const Capabilities& capabilities);

}  // namespace vkvet
