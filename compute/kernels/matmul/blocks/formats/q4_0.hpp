#pragma once

#include "compute/kernels/matmul/blocks/block.hpp"

namespace vkvet {

// ggml's block_q4_0. Byte i holds elements i and i + 16, each 8 too large.
struct Q4Block {
  static constexpr std::string_view kName = "q4_0";
  static constexpr std::uint32_t kElements = 32;
  static constexpr std::uint64_t kReach = 2 * 8;
  static constexpr std::uint64_t kQuietReach = kReach;

  Half scale;
  std::array<std::uint8_t, 16> nibbles;

  void confine(BlockRange range, std::uint32_t noise) { scale = scale_from(noise, range, 0x1p-3F); }

  void encode(const float* values) {
    scale = narrow<Half>(1);
    for (std::size_t i = 0; i < 16; ++i) {
      nibbles[i] = nibble_pair(values[i] + 8, values[i + 16] + 8);
    }
  }

  void decode(float* values) const {
    for (std::size_t i = 0; i < 16; ++i) {
      values[i] = widen(scale) * static_cast<float>(nibbles[i] % 16 - 8);
      values[i + 16] = widen(scale) * static_cast<float>((nibbles[i] >> 4) - 8);
    }
  }
};

static_assert(sizeof(Q4Block) == 18);

}  // namespace vkvet
