#include "compute/kernels/matmul/blocks/blocks.hpp"

#include <array>
#include <cmath>
#include <cstring>

#include "compute/kernels/common/values.hpp"
#include "compute/kernels/matmul/matmul.hpp"

namespace vkvet {
namespace {

// What a random block holds. Exact sums leave room for few blocks of the full range, so the others are quiet.
enum class Range { kReal, kFull, kQuiet };

// The largest magnitude in a quiet block.
constexpr std::uint64_t kQuietReach = 16;
// The magnitudes in a group of b add up to no more.
constexpr std::uint64_t kGroupOfB = 2 * (127 + 2 * (kGroupElements - 1));

// A real scale near `unit`, or else 1 or 2 of either sign.
Half scale_from(std::uint32_t noise, Range range, float unit) {
  return narrow<Half>(range == Range::kReal ? real_value<Half>(noise) * unit : exact_value(noise));
}

// ggml's block_q4_0. Byte i holds elements i and i + 16, each 8 too large.
struct Q4Block {
  static constexpr std::uint32_t kElements = 32;
  static constexpr std::uint64_t kReach = kQuietReach;

  Half scale;
  std::array<std::uint8_t, 16> nibbles;

  void confine(Range range, std::uint32_t noise) { scale = scale_from(noise, range, 0x1p-3F); }

  void encode(const float* values) {
    scale = narrow<Half>(1);
    for (std::size_t i = 0; i < 16; ++i) {
      nibbles[i] = static_cast<std::uint8_t>(values[i] + 8 + 16 * (values[i + 16] + 8));
    }
  }

  void decode(float* values) const {
    for (std::size_t i = 0; i < 16; ++i) {
      values[i] = widen(scale) * static_cast<float>(nibbles[i] % 16 - 8);
      values[i + 16] = widen(scale) * static_cast<float>((nibbles[i] >> 4) - 8);
    }
  }
};

// ggml's block_q8_0.
struct Q8Block {
  static constexpr std::uint32_t kElements = 32;
  static constexpr std::uint64_t kReach = 2 * 128;

  Half scale;
  std::array<std::int8_t, 32> bytes;

  void confine(Range range, std::uint32_t noise) {
    scale = scale_from(noise, range, 0x1p-7F);
    for (std::int8_t& byte : bytes) {
      byte = static_cast<std::int8_t>(byte >> (range == Range::kQuiet ? 4 : 0));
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

// ggml's block_q4_K: eight groups, each with a scale and an offset of six bits that count in the block's units. Each
// 32 bytes hold one group in their low nibbles, and the next in their high ones.
struct Q4KBlock {
  static constexpr std::uint32_t kElements = 256;
  static constexpr std::uint64_t kReach = 63 * 15 + 63 * 2;

  Half scale_unit;
  Half offset_unit;
  // Four bytes each: the scales of groups 0 to 3, their offsets, and the low nibbles of both for groups 4 to 7, whose
  // high bits top the first eight bytes.
  std::array<std::uint8_t, 12> sixes;
  std::array<std::uint8_t, 128> nibbles;

  void set_groups(std::uint8_t scale, std::uint8_t offset) {
    std::fill_n(sixes.begin(), 4, scale);
    std::fill_n(sixes.begin() + 4, 4, offset);
    std::fill_n(sixes.begin() + 8, 4, scale + 16 * offset);
  }

  void confine(Range range, std::uint32_t noise) {
    const float sign = noise % 2 == 0 ? 1 : -1;
    if (range == Range::kReal) {
      // With opposite signs nothing cancels, so an error is small beside the element however a shader orders its sum.
      scale_unit = narrow<Half>(std::copysign(real_value<Half>(noise) * 0x1p-10F, sign));
      offset_unit = narrow<Half>(std::copysign(real_value<Half>(mix(noise)) * 0x1p-6F, -sign));
      return;
    }
    scale_unit = narrow<Half>(sign);
    offset_unit = range == Range::kFull ? scale_from(noise, range, 1) : scale_unit;
    if (range == Range::kQuiet) {
      set_groups(1, noise / 2 % 2);
    }
  }

  void encode(const float* values) {
    scale_unit = offset_unit = narrow<Half>(1);
    set_groups(1, 8);
    for (std::size_t i = 0; i < nibbles.size(); ++i) {
      const float* low = values + i / 32 * 64 + i % 32;
      nibbles[i] = static_cast<std::uint8_t>(low[0] + 8 + 16 * (low[32] + 8));
    }
  }

  // Group's scale if `kind` is 0, and its offset if it is 1.
  float six_bits(std::size_t group, std::size_t kind) const {
    const int own = sixes[4 * kind + group % 4];
    return static_cast<float>(group < 4 ? own % 64 : own / 64 * 16 + (sixes[4 + group] >> (4 * kind)) % 16);
  }

  void decode(float* values) const {
    for (std::size_t group = 0; group < 8; ++group) {
      const float scale = widen(scale_unit) * six_bits(group, 0);
      const float offset = widen(offset_unit) * six_bits(group, 1);
      for (std::size_t i = 0; i < 32; ++i) {
        values[32 * group + i] =
            scale * static_cast<float>((nibbles[group / 2 * 32 + i] >> (group % 2 * 4)) % 16) - offset;
      }
    }
  }
};

static_assert(sizeof(Q4Block) == 18 && sizeof(Q8Block) == 34 && sizeof(Q4KBlock) == 144);

// One block in this many may have the full range, and no sum of magnitudes exceeds 2^24.
template <class Block>
std::uint64_t full_range_period(std::uint64_t k) {
  constexpr std::uint64_t kRoom = (1 << 24) / kGroupOfB;
  constexpr std::uint64_t kCost = Block::kReach * (Block::kElements / kGroupElements);
  static_assert(kQuietReach * (kMostQuantisedTerms / kGroupElements) + kCost <= kRoom);
  return ceil_div(k / Block::kElements, (kRoom - kQuietReach * (k / kGroupElements)) / kCost);
}

template <class Block>
void generate(const BlockRun& run, std::span<std::byte> blocks) {
  const std::uint64_t period = full_range_period<Block>(run.k);
  for (std::uint32_t index = run.first_block; Block& block : elements_of<Block>(blocks)) {
    std::array<std::uint32_t, sizeof(Block) / 4 + 2> noise{};
    for (std::uint32_t i = 0; i < noise.size(); ++i) {
      noise[i] = mix(run.key + index * static_cast<std::uint32_t>(noise.size()) + i);
    }
    std::memcpy(&block, noise.data(), sizeof(Block));
    const Range exact = (std::uint64_t{run.key} + index++) % period == 0 ? Range::kFull : Range::kQuiet;
    block.confine(run.kind == Data::Kind::kReal ? Range::kReal : exact, noise.back());
  }
}

template <class Block>
constexpr BlockFormat format_of(std::string_view name) {
  return {name,
          Block::kElements,
          sizeof(Block),
          generate<Block>,
          [](std::span<const float> values, std::span<std::byte> blocks) {
            for (std::size_t i = 0; Block& block : elements_of<Block>(blocks)) {
              block.encode(&values[i++ * Block::kElements]);
            }
          },
          [](std::span<const std::byte> blocks, std::span<float> values) {
            for (std::size_t i = 0; const Block& block : elements_of<Block>(blocks)) {
              // From a copy, which the compiler knows that no store changes.
              Block(block).decode(&values[i++ * Block::kElements]);
            }
          }};
}

constexpr std::array kFormats{format_of<Q4Block>("q4_0"), format_of<Q8Block>("q8_0"), format_of<Q4KBlock>("q4_K")};

}  // namespace

const BlockFormat* find_block_format(std::string_view type) {
  const auto* found = std::ranges::find(kFormats, type, &BlockFormat::name);
  return found != kFormats.end() ? found : nullptr;
}

void spread_to_bytes(std::uint32_t key, std::uint32_t first, std::span<float> run) {
  for_each_row(first, run.size(), kGroupElements, [&](auto group, auto column, auto done, auto length) {
    const std::uint32_t noise = mix(~key + static_cast<std::uint32_t>(group));
    const auto part = run.subspan(done, length);
    if (const std::uint32_t largest = noise % kGroupElements - column; largest < length) {
      part[largest] = std::copysign(127.0F, part[largest]);
    }
    for (float& value : part) {
      value *= noise >> 31 == 0 ? 1 : 2;
    }
  });
}

}  // namespace vkvet
