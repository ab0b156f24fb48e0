#include "compute/kernels/matmul/blocks/blocks.hpp"

#include <array>
#include <cmath>
#include <cstring>

#include "compute/kernels/matmul/blocks/formats/mxfp4.hpp"
#include "compute/kernels/matmul/blocks/formats/q4_0.hpp"
#include "compute/kernels/matmul/blocks/formats/q4_K.hpp"
#include "compute/kernels/matmul/blocks/formats/q5_K.hpp"
#include "compute/kernels/matmul/blocks/formats/q6_K.hpp"
#include "compute/kernels/matmul/blocks/formats/q8_0.hpp"

namespace vkvet {
namespace {

constexpr float kLargestByte = 127;
// The magnitudes in a group of b add up to no more: see spread_to_bytes.
constexpr std::uint64_t kGroupOfB = 2 * (127 + 2 * (kGroupElements - 1));

// One block in this many may have the full range, and no sum of magnitudes exceeds 2^24.
template <class Block>
std::uint64_t full_range_period(std::uint64_t k) {
  // These count the largest magnitude of each group of a.
  constexpr std::uint64_t kRoom = (1 << 24) / kGroupOfB;
  constexpr std::uint64_t kFullBlock = Block::kReach * (Block::kElements / kGroupElements);
  static_assert(Block::kQuietReach * (kMostQuantisedTerms / kGroupElements) + kFullBlock <= kRoom);
  const std::uint64_t quiet_row = Block::kQuietReach * (k / kGroupElements);
  const std::uint64_t full_blocks = (kRoom - quiet_row) / kFullBlock;
  return ceil_div(k / Block::kElements, full_blocks);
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
    const bool has_full_range = (std::uint64_t{run.key} + index) % period == 0;
    const BlockRange exact = has_full_range ? BlockRange::kFull : BlockRange::kQuiet;
    block.confine(run.kind == Data::Kind::kReal ? BlockRange::kReal : exact, noise.back());
    ++index;
  }
}

template <class Block>
void encode(std::span<const float> values, std::span<std::byte> blocks) {
  for (const float* next = values.data(); Block& block : elements_of<Block>(blocks)) {
    block.encode(next);
    next += Block::kElements;
  }
}

template <class Block>
void decode(std::span<const std::byte> blocks, std::span<float> values) {
  for (float* next = values.data(); const Block& block : elements_of<Block>(blocks)) {
    // From a copy, which the compiler knows that no store changes.
    Block(block).decode(next);
    next += Block::kElements;
  }
}

template <class Block>
constexpr BlockFormat format_of() {
  return {.name = Block::kName, .elements = Block::kElements, .bytes = sizeof(Block), .has_half_scales = requires {
            Block::kHasHalfScales;
          }, .generate = generate<Block>, .encode = encode<Block>, .decode = decode<Block>};
}

constexpr std::array kFormats{format_of<Q4Block>(),  format_of<Q8Block>(),  format_of<Q4KBlock>(),
                              format_of<Q5KBlock>(), format_of<Q6KBlock>(), format_of<Mxfp4Block>()};

}  // namespace

std::span<const BlockFormat> block_formats() { return kFormats; }

const BlockFormat* find_block_format(std::string_view type) {
  const auto* found = std::ranges::find(kFormats, type, &BlockFormat::name);
  return found != kFormats.end() ? found : nullptr;
}

void spread_to_bytes(std::uint32_t key, std::uint32_t first, std::span<float> run) {
  for_each_row(first, run.size(), kGroupElements, [&](auto group, auto column, auto done, auto length) {
    const std::uint32_t noise = mix(~key + static_cast<std::uint32_t>(group));
    const auto part = run.subspan(done, length);
    if (const std::uint32_t largest = noise % kGroupElements - column; largest < length) {
      part[largest] = std::copysign(kLargestByte, part[largest]);
    }
    for (float& value : part) {
      value *= noise >> 31 == 0 ? 1 : 2;
    }
  });
}

}  // namespace vkvet
