#pragma once

// What Q4_K and Q5_K share: eight groups of 32 elements, each with a scale and an offset of six bits.

#include <cmath>

#include "compute/kernels/matmul/blocks/block.hpp"

namespace vkvet {

struct KFactors {
  Half scale_unit;
  Half offset_unit;
  // Four bytes each: the scales of groups 0 to 3, their offsets, and the low nibbles of both for groups 4 to 7, whose
  // high bits top the first eight bytes.
  std::array<std::uint8_t, 12> sixes;

  // `code_at(group, i)` gives the code of a group's i-th element.
  template <class CodeAt>
  void decode(float* values, CodeAt code_at) const {
    for (std::size_t group = 0; group < 8; ++group) {
      const float scale = widen(scale_unit) * six_bits(group, 0);
      const float offset = widen(offset_unit) * six_bits(group, 1);
      for (std::size_t i = 0; i < 32; ++i) {
        values[32 * group + i] = scale * static_cast<float>(code_at(group, i)) - offset;
      }
    }
  }

  // Gives every group the scale `sign`, and `offset` times that. The offset is below 16.
  void set_all(float sign, std::uint8_t offset) {
    scale_unit = narrow<Half>(sign);
    offset_unit = scale_unit;
    std::fill_n(sixes.begin(), 4, 1);
    std::fill_n(sixes.begin() + 4, 4, offset);
    std::fill_n(sixes.begin() + 8, 4, nibble_pair(1, offset));
  }

  // With opposite signs nothing cancels, so an error is small beside the element however a shader orders its sum.
  void set_real_units(std::uint32_t noise, float scale_near) {
    scale_unit = narrow<Half>(std::copysign(real_value<Half>(noise) * scale_near, sign_from(noise)));
    offset_unit = narrow<Half>(std::copysign(real_value<Half>(mix(noise)) * 0x1p-6F, -sign_from(noise)));
  }

 private:
  // A group's scale if `kind` is 0, and its offset if it is 1.
  float six_bits(std::size_t group, std::size_t kind) const {
    const int own = sixes[4 * kind + group % 4];
    if (group < 4) {
      return static_cast<float>(own % 64);
    }
    const int low_nibble = (sixes[4 + group] >> (4 * kind)) % 16;
    const int high_bits = own / 64;
    return static_cast<float>(high_bits * 16 + low_nibble);
  }
};

// Each 32 bytes hold one group in their low nibbles, and the next in their high ones.
struct KNibbles {
  static constexpr std::uint8_t kEncodedOffset = 8;

  std::array<std::uint8_t, 128> bytes;

  int at(std::size_t group, std::size_t i) const { return (bytes[group / 2 * 32 + i] >> (group % 2 * 4)) % 16; }

  // Stores each value plus kEncodedOffset.
  void encode(const float* values) {
    for (std::size_t i = 0; i < bytes.size(); ++i) {
      const float* low = values + i / 32 * 64 + i % 32;
      bytes[i] = nibble_pair(low[0] + kEncodedOffset, low[32] + kEncodedOffset);
    }
  }
};

}  // namespace vkvet
