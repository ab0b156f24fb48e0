#pragma once

// ggml's quantised types on the host: the bytes that a case feeds to the device, and what they stand for.

#include <span>
#include <string_view>

#include "compute/kernels/common/kernel.hpp"

namespace vkvet {

// Shaders decode blocks in groups of this many elements, and b shares a scale among as many where it is rounded to
// bytes.
inline constexpr std::uint32_t kGroupElements = 32;

// The longest row of a quantised a, whose exact sums must fit in f32.
inline constexpr std::uint64_t kMostQuantisedTerms = 1 << 16;

// Which blocks of which row to make.
struct BlockRun {
  Data::Kind kind;    // Real or exact.
  std::uint32_t key;  // The row's stream.
  std::uint64_t k;
  std::uint32_t first_block;
};

// All runs are of whole blocks.
struct BlockFormat {
  std::string_view name;
  std::uint32_t elements;
  std::uint32_t bytes;
  bool has_half_scales;  // Whether each half of a group has a scale of its own.

  // Exact blocks stand for whole numbers, whose products with a b from `spread_to_bytes` sum exactly in f32.
  void (*generate)(const BlockRun& run, std::span<std::byte> blocks);
  // For whole numbers from -4 to 4, with a scale of one.
  void (*encode)(std::span<const float> values, std::span<std::byte> blocks);
  void (*decode)(std::span<const std::byte> blocks, std::span<float> values);

  // Whether two groups lie in the same bytes: see siblings.glsl.
  bool has_siblings() const { return elements > kGroupElements; }
};

std::span<const BlockFormat> block_formats();

// Null for a type that is not quantised.
const BlockFormat* find_block_format(std::string_view type);

// Changes a run of a row of b, which holds ones and twos of either sign, so that rounding its groups to bytes loses
// nothing: one element in each becomes 127, and some groups are doubled.
void spread_to_bytes(std::uint32_t key, std::uint32_t first, std::span<float> run);

}  // namespace vkvet
