#pragma once

#include <array>

#include "compute/kernels/kernel.hpp"

namespace vkvet {

// For each batch, c[j][i] is the dot product of row i of a and row j of b, as in ggml. c is f32.
class Matmul : public Problem {
 public:
  explicit Matmul(Parameters& parameters);

  void generate(std::size_t input, Data data, std::uint64_t first, std::span<std::byte> elements) const override;
  std::unique_ptr<Check> check(Data data, const Variant& variant) const override;
  std::vector<Variant> variants(const Capabilities& capabilities) const override;

  // The values of a run within one row of an operand. Rows count on through the batches.
  void values(std::size_t input, Data data, std::uint64_t row, std::uint32_t first, std::span<float> run) const;

  std::array<std::string, 2> types;  // Of a and b.
  std::uint64_t m;
  std::uint64_t n;
  std::uint64_t k;
  std::uint64_t batches;
};

}  // namespace vkvet
