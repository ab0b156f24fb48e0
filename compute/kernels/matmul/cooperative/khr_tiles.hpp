#pragma once

// The tunings of coopmat.comp. Besides a product's sizes they have "blocks_m", "blocks_n" and "stages". They may have
// "ahead", which streams b, "slices", which divides k among subgroups, and "narrow_a" or "narrow_b", which narrow an
// f32 operand in the loop instead of before it.

#include "compute/kernels/common/subgroups.hpp"
#include "compute/kernels/matmul/matmul.hpp"

namespace vkvet {

// The advertised shapes that the shader can take, the largest first.
std::vector<CoopmatShape> usable_shapes(const Capabilities& capabilities, std::string_view operands,
                                        std::string_view sums);

// Those that suit the problem and the device's shape, in no order.
std::vector<Tuning> khr_tiles(const Matmul& problem, const Capabilities& capabilities, const CoopmatShape& shape,
                              std::uint32_t subgroup_size);

// The same where operands are split into terms. Each has an even number of steps in a slice.
std::vector<Tuning> split_tiles(const Matmul& problem, const Capabilities& capabilities, const CoopmatShape& shape,
                                std::uint32_t subgroup_size);

// Decoding a quantised a as each tile is staged saves a pass over memory, but is repeated for every tile along n.
bool decodes_in_loop(const Matmul& problem, const Tuning& tile);

// Whether a subgroup has the registers for so many matrices of sums, and a compiler the patience.
bool can_hold_sums(const Capabilities& capabilities, std::uint32_t matrices, const CoopmatShape& shape,
                   std::uint32_t subgroup_size);

using KhrPlanner = Plan (*)(const Matmul&, const Capabilities&, const CoopmatShape&, const SubgroupChoice&,
                            const Tuning&);

// Completes a variant that has its name and its features with a shape, a subgroup size, its tiles and its plan.
Variant khr_variant(Variant variant, const Matmul& problem, const Capabilities& capabilities, const CoopmatShape& shape,
                    const SubgroupChoice& subgroup, const std::vector<Tuning>& tiles, KhrPlanner plan);

// Sets the shape of the matrices, and how many a subgroup holds.
void specialise_matrices(Program& program, const CoopmatShape& shape, const Tuning& tile);

// A shader that includes matrices.glsl and stages so many rows of the operands, with all of that file's constants.
Program khr_program(std::string shader, const Tuning& tile, const CoopmatShape& shape, const SubgroupChoice& subgroup,
                    std::uint32_t staged_rows, std::uint32_t terms = 1);

}  // namespace vkvet
