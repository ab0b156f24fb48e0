#pragma once

#include "compute/kernels/common/window.hpp"
#include "compute/kernels/matmul/matmul.hpp"

namespace vkvet {

// Convolves f32 images [x, y, channels, images] with weights [x, y, channels, filters] into f32 [x, y, filters,
// images], as ggml's CONV_2D does. That is the product of im2col and the weights, but the windows need not be stored.
class Conv2d : public Problem {
 public:
  enum Input { kImages, kWeights };

  explicit Conv2d(Parameters& parameters);

  void generate(std::size_t input, Data data, std::uint64_t first, std::span<std::byte> elements) const override;
  std::unique_ptr<Check> check(Data data, const Variant& variant) const override;
  std::vector<Variant> variants(const Capabilities& capabilities) const override;

  // The rows of that product's operands, tap by tap with the channels fastest.
  void window_values(Data data, std::uint64_t position, std::span<float> all) const;
  void filter_values(Data data, std::uint64_t filter, std::span<float> all) const;

  // Runs one of the product's programs on windows.
  Plan plan(const Capabilities& capabilities, OperandForms operands, Program program, const Tuning& tuning) const;

  std::string weight_type;
  std::uint64_t filters;
  SlidingWindow shape;

 private:
  std::unique_ptr<Matmul> product_;  // Lends its check, its shaders and its tile sizes.
};

}  // namespace vkvet
