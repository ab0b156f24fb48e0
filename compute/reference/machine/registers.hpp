#pragma once

#include <cstdint>
#include <vector>

#include "compute/kernels/common/host.hpp"
#include "compute/reference/values/doubt.hpp"

namespace vkvet::reference {

// A register holds 32 bits and a doubt for each lane, that is, for each invocation of a workgroup. A narrower value is
// extended with zeros, a boolean is 0 or 1, and a 64-bit value takes two registers.
using Reg = std::uint32_t;

class Registers {
 public:
  static constexpr std::uint32_t kLanesInVector = 16;

  Registers(std::size_t count, std::uint32_t lanes);

  static constexpr std::uint32_t width_for(std::uint32_t lanes) {
    return (lanes + kLanesInVector - 1) / kLanesInVector * kLanesInVector;
  }
  static constexpr std::uint64_t bytes_for(std::uint64_t count, std::uint32_t lanes) {
    return count * width_for(lanes) * (sizeof(std::uint32_t) + sizeof(Doubt));
  }

  // The lanes, rounded up to whole vectors.
  std::uint32_t width() const { return width_; }

  std::uint32_t* bits(Reg reg) { return first_ + std::size_t{reg} * 2 * width_; }
  const std::uint32_t* bits(Reg reg) const { return first_ + std::size_t{reg} * 2 * width_; }

  // Most integers are exact in every lane, and then their doubts are neither written nor read.
  bool is_doubtful(Reg reg) const { return is_doubtful_[reg] != 0; }
  const Doubt* doubts(Reg reg) const { return is_doubtful(reg) ? bits(reg) + width_ : all_exact_; }

  // Where to write new doubts. They count once set_doubtful() says so.
  Doubt* new_doubts(Reg reg) { return bits(reg) + width_; }
  void set_doubtful(Reg reg, bool doubtful) { is_doubtful_[reg] = doubtful ? 1 : 0; }

  // The doubts, to change some of them.
  Doubt* edit_doubts(Reg reg);

  void fill(Reg reg, std::uint32_t value, Doubt doubt);
  void copy(Reg target, Reg source);
  // Only in the lanes whose mask is all ones.
  void copy_where(Reg target, Reg source, const std::uint32_t* mask);
  void copy_lane(Reg target, std::uint32_t target_lane, Reg source, std::uint32_t source_lane);

 private:
  std::uint32_t width_;
  std::vector<std::uint32_t> words_;
  std::uint32_t* first_;
  const Doubt* all_exact_;
  std::vector<std::uint32_t> is_doubtful_;
};

// Calls `body` for each lane, and returns the bitwise or of what it returns. The width is a whole number of vectors.
// The body must capture by value, and no lane may depend on another. This one is for code that runs inside
// vectorised().
template <class Body>
[[gnu::always_inline]] inline std::uint32_t lane_loop(std::uint32_t width, Body body) {
  const std::size_t end = std::size_t{width / Registers::kLanesInVector} * Registers::kLanesInVector;
  std::uint32_t any = 0;
#ifdef __clang__
#pragma clang loop vectorize(assume_safety) vectorize_width(16) interleave_count(1) unroll(disable)
#else
#pragma omp simd reduction(| : any)
#endif
  for (std::size_t lane = 0; lane < end; ++lane) {
    any |= body(lane);
  }
  return any;
}

// The same from anywhere, with the widest vectors that the processor has.
template <class Body>
std::uint32_t across_lanes(std::uint32_t width, Body body) {
  return vectorised([=] { return lane_loop(width, body); });
}

}  // namespace vkvet::reference
