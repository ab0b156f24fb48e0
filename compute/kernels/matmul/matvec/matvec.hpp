#pragma once

// Products with few columns, where a workgroup's lanes share the length of a few rows of a.
//
// A tuning's "tile_m", "tile_n" and "lanes" are upper bounds, and "tile_k" is how many elements of a row a lane takes
// at once. A mat-vec never splits k.

#include "compute/kernels/matmul/operands/operands.hpp"

namespace vkvet {

// With more, eight columns of sums spill from a small register file.
inline constexpr std::uint32_t kMostRowsInFewRegisters = 4;

// The variants for an a of floats, and for a quantised one.
std::vector<Variant> matvec_variants(const Matmul& problem, const Capabilities& capabilities);
std::vector<Variant> block_matvec_variants(const Matmul& problem, const Capabilities& capabilities);

Tuning matvec_tuning(std::uint32_t rows, std::uint32_t lanes, std::uint32_t tile_k, Tuning more = {});

// The sizes that the shader really has on this problem.
Tuning fitted_matvec(const Matmul& problem, Tuning tuning);

// Gives the program its lanes and its shared memory, and plans the product.
Plan matvec_plan(const Matmul& problem, const Capabilities& capabilities, OperandForms operands, Program program,
                 const Tuning& tuning);

}  // namespace vkvet
