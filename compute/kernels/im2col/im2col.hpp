#pragma once

#include "compute/kernels/common/kernel.hpp"
#include "compute/kernels/common/window.hpp"

namespace vkvet {

// Lays out the window at each position of an f32 input as one row of the output, channel by channel, as ggml does.
class Im2col : public Problem {
 public:
  Im2col(Parameters& parameters, std::size_t dimensions);

  void generate(std::size_t input, Data data, std::uint64_t first, std::span<std::byte> elements) const override;
  std::unique_ptr<Check> check(Data data, const Variant& variant) const override;
  std::vector<Variant> variants(const Capabilities& capabilities) const override;

  std::uint64_t row_length() const { return shape.channels * shape.taps; }

  std::string type;
  SlidingWindow shape;
};

}  // namespace vkvet
