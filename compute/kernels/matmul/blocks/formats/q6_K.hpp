#pragma once

#include "compute/kernels/matmul/blocks/block.hpp"

namespace vkvet {

// ggml's block_q6_K: codes of six bits that are 32 too large, and a signed scale for each 16 of them.
//
// Each half of the block has four groups of 32. Its 64 bytes of nibbles hold the first two groups in their low nibbles
// and the others in their high ones. Each of its 32 bytes of high bits has two bits for each group.
struct Q6KBlock {
  static constexpr std::string_view kName = "q6_K";
  static constexpr std::uint32_t kElements = 256;
  static constexpr bool kHasHalfScales = true;
  static constexpr std::uint64_t kReach = 64 * 32;
  static constexpr std::uint64_t kQuietReach = 8;

  std::array<std::uint8_t, 128> nibbles;
  std::array<std::uint8_t, 64> high_bits;
  std::array<std::int8_t, 16> scales;
  Half scale_unit;

  void confine(BlockRange range, std::uint32_t noise) {
    if (range == BlockRange::kReal) {
      scale_unit = scale_from(noise, range, 0x1p-12F);
      return;
    }
    scale_unit = narrow<Half>(sign_from(noise));
    for (std::int8_t& scale : scales) {
      scale = static_cast<std::int8_t>(range == BlockRange::kFull ? scale >> 1 : (scale >> 7) | 1);
    }
    if (range == BlockRange::kQuiet) {
      extend_signs();
    }
  }

  void encode(const float* values) {
    scale_unit = narrow<Half>(1);
    scales.fill(1);
    const auto nibble = [](float value) { return value < 0 ? value + 16 : value; };
    for (std::size_t i = 0; i < nibbles.size(); ++i) {
      const float* low = values + i / 64 * 128 + i % 64;
      nibbles[i] = nibble_pair(nibble(low[0]), nibble(low[64]));
    }
    extend_signs();
  }

  void decode(float* values) const {
    for (std::size_t run = 0; run < scales.size(); ++run) {
      const std::size_t group = run / 2;
      const float scale = widen(scale_unit) * static_cast<float>(scales[run]);
      for (std::size_t i = run % 2 * 16; i < run % 2 * 16 + 16; ++i) {
        const int high = (high_bits[group / 4 * 32 + i] >> (group % 4 * 2)) % 4;
        values[32 * group + i] = scale * static_cast<float>(nibble_at(group, i) + 16 * high - 32);
      }
    }
  }

 private:
  int nibble_at(std::size_t group, std::size_t i) const {
    return (nibbles[group / 4 * 64 + group % 2 * 32 + i] >> (group / 2 % 2 * 4)) % 16;
  }

  // Sets the high bits so that each nibble stands for a signed number from -8 to 7.
  void extend_signs() {
    high_bits = {};
    for (std::size_t group = 0; group < 8; ++group) {
      for (std::size_t i = 0; i < 32; ++i) {
        const int high = 2 - nibble_at(group, i) / 8;
        high_bits[group / 4 * 32 + i] |= static_cast<std::uint8_t>(high << (group % 4 * 2));
      }
    }
  }
};

static_assert(sizeof(Q6KBlock) == 210);

}  // namespace vkvet
