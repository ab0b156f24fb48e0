#pragma once

// Products with few columns, where a workgroup's lanes share the length of a few rows of a.

#include "compute/kernels/matmul/matmul.hpp"

namespace vkvet {

// The variants for an a of floats.
std::vector<Variant> matvec_variants(const Matmul& problem, const Capabilities& capabilities);

// The "tile_n" of a mat-vec, and what row_sums.glsl needs for a tuning with "lanes".
std::uint32_t matvec_columns(const Matmul& problem);
std::uint32_t matvec_shared_bytes(const Tuning& tuning);

// The tuning to try first on a device with narrow subgroups, if this is one: a workgroup of one subgroup.
std::vector<Tuning> one_subgroup_matvec(const Matmul& problem, const Capabilities& capabilities, std::uint32_t tile_k,
                                        Tuning more = {});

}  // namespace vkvet
