#pragma once

#include "compute/kernels/matmul/blocks/k_groups.hpp"

namespace vkvet {

// ggml's block_q4_K.
struct Q4KBlock {
  static constexpr std::string_view kName = "q4_K";
  static constexpr std::uint32_t kElements = 256;
  static constexpr std::uint64_t kReach = 63 * 15 + 63 * 2;
  static constexpr std::uint64_t kQuietReach = 15;

  KFactors factors;
  KNibbles nibbles;

  void confine(BlockRange range, std::uint32_t noise) {
    if (range == BlockRange::kReal) {
      factors.set_real_units(noise, 0x1p-10F);
    } else if (range == BlockRange::kFull) {
      factors.scale_unit = narrow<Half>(sign_from(noise));
      factors.offset_unit = scale_from(noise, range, 1);
    } else {
      factors.set_all(sign_from(noise), noise / 2 % 2);
    }
  }

  void encode(const float* values) {
    factors.set_all(1, KNibbles::kEncodedOffset);
    nibbles.encode(values);
  }

  void decode(float* values) const {
    factors.decode(values, [this](std::size_t group, std::size_t i) { return nibbles.at(group, i); });
  }
};

static_assert(sizeof(Q4KBlock) == 144);

}  // namespace vkvet
