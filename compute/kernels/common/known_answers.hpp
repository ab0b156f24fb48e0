#pragma once

// What the small kernels share. Their values come from a buffer, so that no compiler can work the answer out.

#include "compute/kernels/common/kernel.hpp"
#include "compute/kernels/common/values.hpp"

namespace vkvet {

// The largest workgroup that every device has.
inline constexpr std::uint32_t kSmallLanes = 128;

constexpr std::uint32_t noise_word(std::uint32_t seed, std::uint64_t index) {
  return mix(stream_key(seed, 0) + static_cast<std::uint32_t>(index));
}

// A problem with one input of 32-bit words.
class KnownAnswers : public Problem {
 public:
  KnownAnswers(std::string name, std::uint64_t input_words, Tensor answers);

  void generate(std::size_t input, Data data, std::uint64_t first, std::span<std::byte> elements) const final;

 protected:
  // Slice 0 is the input, and slice 1 the output.
  Plan empty_plan() const { return {{whole_input(0), whole_output()}}; }

  // One dispatch, from the input to the output.
  Variant dispatching(std::string name, std::vector<std::string> uses, Dispatch dispatch) const;

 private:
  virtual std::uint32_t input_word(std::uint32_t seed, std::uint64_t index) const { return noise_word(seed, index); }
};

// Demands these very bits of each word of the output.
std::unique_ptr<Check> expect_words(std::function<std::uint32_t(std::uint64_t index)> expected);

Mismatch wrong_word(std::uint64_t index, std::uint32_t expected, std::uint32_t actual);

// Where more than one answer is legal, an element ends with the complement of the sum of its other words. That tells
// a legal answer from one that was damaged or never written.
std::optional<Mismatch> broken_seal(std::uint64_t index, std::span<const std::uint32_t> element);

}  // namespace vkvet
