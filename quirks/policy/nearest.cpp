#include "quirks/policy/nearest.hpp"

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <limits>

namespace vkvet {
namespace {

// An index takes the place of the lowest bits of a distance, so that the search is a plain minimum and has no branch to
// mispredict.
constexpr std::size_t kMostSearched = 1 << 14;
constexpr std::int32_t kIndexMask = kMostSearched - 1;

// An octave is 2^17. A float's bits are its exponent, and then a straight line to the next.
std::int32_t logarithm(std::uint64_t value) {
  constexpr int kDroppedBits = 6;
  constexpr std::uint64_t kLargest = std::numeric_limits<std::int64_t>::max();
  const auto exact = static_cast<std::int64_t>(std::clamp<std::uint64_t>(value, 1, kLargest));
  return std::bit_cast<std::int32_t>(static_cast<float>(exact)) >> kDroppedBits;
}

std::size_t least(std::size_t count, auto distance_of) {
  std::int32_t best = std::numeric_limits<std::int32_t>::max();
  const auto searched = static_cast<std::int32_t>(std::min(count, kMostSearched));
  for (std::int32_t index = 0; index < searched; ++index) {
    // As a float a short distance keeps its precision, and the bits of floats that are not negative sort as they do.
    const auto distance = std::bit_cast<std::int32_t>(static_cast<float>(distance_of(index)));
    best = std::min(best, (distance & ~kIndexMask) | index);
  }
  return static_cast<std::size_t>(best & kIndexMask);
}

}  // namespace

void NearestSize::add(Size size) {
  bytes_.push_back(logarithm(size.bytes));
  columns_.push_back(logarithm(size.columns));
}

std::size_t NearestSize::find(Size size) const {
  constexpr std::int32_t kColumnsWeight = 2;
  const std::int32_t bytes = logarithm(size.bytes);
  const std::int32_t columns = logarithm(size.columns);
  return least(bytes_.size(), [&](std::int32_t index) {
    return std::abs(bytes - bytes_[index]) + kColumnsWeight * std::abs(columns - columns_[index]);
  });
}

void NearestShape::add(const Shape& shape) {
  rows_.push_back(logarithm(shape.m) + logarithm(shape.batch));
  n_.push_back(logarithm(shape.n));
  k_.push_back(logarithm(shape.k));
  windows_.push_back(logarithm(shape.window));
}

std::size_t NearestShape::find(const Shape& shape) const {
  constexpr std::int32_t kWeight = 2;  // Of the other axes.
  constexpr std::int32_t kLargerNWeight = 4;
  constexpr std::int32_t kSmallerNWeight = 6;
  const std::int32_t rows = logarithm(shape.m) + logarithm(shape.batch);
  const std::int32_t n = logarithm(shape.n);
  const std::int32_t k = logarithm(shape.k);
  const std::int32_t window = logarithm(shape.window);
  return least(rows_.size(), [&](std::int32_t index) {
    const std::int32_t along_n = std::max(kLargerNWeight * (n_[index] - n), kSmallerNWeight * (n - n_[index]));
    const std::int32_t along_others =
        std::abs(rows - rows_[index]) + std::abs(k - k_[index]) + std::abs(window - windows_[index]);
    return along_n + kWeight * along_others;
  });
}

}  // namespace vkvet
