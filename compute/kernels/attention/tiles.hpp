#pragma once

// What attention's variants share: the tile of a workgroup, the splits of the keys, and the plan around the shader.
//
// A tuning has "lanes", "rows", "keys" and "splits". With "columns", a workgroup computes only so many of the result's.

#include "compute/kernels/attention/attention.hpp"
#include "compute/kernels/common/subgroups.hpp"

namespace vkvet {

// With fewer queries, reading the whole mask costs less than a dispatch to survey it.
inline constexpr std::uint32_t kManyQueries = 32;

// How many lanes of a cooperative shader a processor has registers for.
inline constexpr std::uint64_t kCooperativeLanes = 256;

// `team` is how many heads a tile's rows come from: one, or all that share a head of k.
Plan attention_plan(const Attention& problem, Program program, const Tuning& tuning, std::uint32_t team);

// The tiles with as many splits as give each processor `lanes_each` lanes, the likeliest to be fastest first.
std::vector<Tuning> attention_tunings(const Attention& problem, const Capabilities& capabilities,
                                      std::vector<Tuning> tiles, std::uint32_t team, std::uint64_t lanes_each);

// The variants on KHR cooperative matrices.
std::vector<Variant> subgroup_attention_variants(const Attention& problem, const Capabilities& capabilities);

}  // namespace vkvet
