#pragma once

#include "compute/kernels/matmul/blocks/block.hpp"

namespace vkvet {

// ggml's block_q8_0.
struct Q8Block {
  static constexpr std::string_view kName = "q8_0";
  static constexpr std::uint32_t kElements = 32;
  static constexpr std::uint64_t kReach = 2 * 128;
  static constexpr std::uint64_t kQuietReach = 2 * 8;

  Half scale;
  std::array<std::int8_t, 32> bytes;

  void confine(BlockRange range, std::uint32_t noise) {
    scale = scale_from(noise, range, 0x1p-7F);
    for (std::int8_t& byte : bytes) {
      byte = static_cast<std::int8_t>(byte >> (range == BlockRange::kQuiet ? 4 : 0));
    }
  }

  void encode(const float* values) {
    scale = narrow<Half>(1);
    std::transform(values, values + kElements, bytes.begin(),
                   [](float value) { return static_cast<std::int8_t>(value); });
  }

  void decode(float* values) const {
    std::ranges::transform(bytes, values,
                           [by = widen(scale)](std::int8_t byte) { return by * static_cast<float>(byte); });
  }
};

static_assert(sizeof(Q8Block) == 34);

}  // namespace vkvet
