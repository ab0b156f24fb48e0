#pragma once

// What a pick needs to know of a kernel's work. It travels in the run, since the lookup library has no kernel code.

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace vkvet {

// The tile and workgroup sizes of a variant, by name.
using Tuning = std::map<std::string, std::uint32_t>;

// The size in a tuning that says among how many workgroups each sum is divided. It changes no pipeline.
inline constexpr const char* kSplits = "splits";

// A case as `batch` results of m x n elements, each of which takes k terms. docs/library.md says what those are for
// each kernel.
struct Shape {
  std::uint64_t m = 1;
  std::uint64_t n = 1;
  std::uint64_t k = 1;
  std::uint64_t batch = 1;
  std::uint64_t window = 1;  // The taps of a convolution, which decide how its operands are best gathered.

  auto operator<=>(const Shape&) const = default;
};

// How a tuning cuts a shape into workgroups. With the defaults, its time is taken to grow with the elements.
struct Tiling {
  std::uint32_t m = 1;  // What one workgroup covers of the result.
  std::uint32_t n = 1;
  std::uint32_t k = 1;           // The terms that it takes at each step.
  std::uint32_t lanes = 1;       // Of that workgroup.
  std::uint32_t dispatches = 1;  // Those that run one after another, less the one that adds up splits.
  std::uint32_t copies = 0;      // How many of them copy an operand of n x k elements.
  std::uint32_t spare_n = 0;     // What a batch is likely to be padded by, where batches differ in n.
  std::uint32_t k_multiple = 1;  // It suits only a k that this divides.

  auto operator<=>(const Tiling&) const = default;
};

// The time of one tuning on a result's case. The tuning has passed its check in the same run, family and variant.
struct TuningTrial {
  // A trial has at most this many values of kSplits, the timed one included.
  static constexpr std::size_t kMostSplits = 6;

  Tuning tuning;
  Tiling tiling;
  double median_us = 0;
  std::vector<std::uint32_t> other_splits;  // Further values of kSplits with which it has passed.

  bool operator==(const TuningTrial&) const = default;
};

// Keys of Result::findings that calibrate the cost model.
inline constexpr const char* kProcessorsFinding = "processors";
inline constexpr const char* kCopyFinding = "copy_mb_s";

}  // namespace vkvet
