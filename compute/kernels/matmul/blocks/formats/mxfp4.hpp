#pragma once

#include <cmath>

#include "compute/kernels/matmul/blocks/block.hpp"

namespace vkvet {

// ggml's block_mxfp4: floats of four bits that share a power of two. Byte i holds elements i and i + 16.
struct Mxfp4Block {
  static constexpr std::string_view kName = "mxfp4";
  static constexpr std::uint32_t kElements = 32;
  static constexpr std::uint64_t kReach = 2 * 12;
  static constexpr std::uint64_t kQuietReach = 12;

  // The values are twice those of the standard's E2M1, which makes them whole, and the scale is half of its E8M0.
  static constexpr std::array<float, 16> kValues{0, 1, 2, 3, 4, 6, 8, 12, 0, -1, -2, -3, -4, -6, -8, -12};
  static constexpr int kExponentOfOne = 128;

  std::uint8_t exponent;
  std::array<std::uint8_t, 16> nibbles;

  void confine(BlockRange range, std::uint32_t noise) {
    if (range == BlockRange::kReal) {
      exponent = static_cast<std::uint8_t>(kExponentOfOne - 2 - noise % 4);
    } else {
      exponent = static_cast<std::uint8_t>(kExponentOfOne + (range == BlockRange::kFull ? noise % 2 : 0));
    }
  }

  void encode(const float* values) {
    exponent = kExponentOfOne;
    const auto nibble = [](float value) { return value < 0 ? 8 - value : value; };
    for (std::size_t i = 0; i < 16; ++i) {
      nibbles[i] = nibble_pair(nibble(values[i]), nibble(values[i + 16]));
    }
  }

  void decode(float* values) const {
    const float scale = std::ldexp(1.0F, exponent - kExponentOfOne);
    for (std::size_t i = 0; i < 16; ++i) {
      values[i] = scale * kValues[nibbles[i] % 16];
      values[i + 16] = scale * kValues[nibbles[i] >> 4];
    }
  }
};

static_assert(sizeof(Mxfp4Block) == 17);

}  // namespace vkvet
