#pragma once

#include "compute/kernels/matmul/blocks/k_groups.hpp"

namespace vkvet {

// ggml's block_q5_K: Q4_K with a fifth bit. Bit g of `high_bits[i]` belongs to element i of group g.
struct Q5KBlock {
  static constexpr std::string_view kName = "q5_K";
  static constexpr std::uint32_t kElements = 256;
  static constexpr std::uint64_t kReach = 63 * 31 + 63;
  static constexpr std::uint64_t kQuietReach = 8;

  KFactors factors;
  std::array<std::uint8_t, 32> high_bits;
  KNibbles nibbles;

  void confine(BlockRange range, std::uint32_t noise) {
    if (range == BlockRange::kReal) {
      factors.set_real_units(noise, 0x1p-11F);
    } else if (range == BlockRange::kFull) {
      factors.scale_unit = narrow<Half>(sign_from(noise));
      factors.offset_unit = narrow<Half>(sign_from(noise / 2));
    } else {
      factors.set_all(sign_from(noise), 7 + noise / 2 % 2);
      high_bits = {};
    }
  }

  void encode(const float* values) {
    factors.set_all(1, KNibbles::kEncodedOffset);
    high_bits = {};
    nibbles.encode(values);
  }

  void decode(float* values) const {
    factors.decode(values, [this](std::size_t group, std::size_t i) {
      return nibbles.at(group, i) + 16 * ((high_bits[i] >> group) % 2);
    });
  }
};

static_assert(sizeof(Q5KBlock) == 176);

}  // namespace vkvet
