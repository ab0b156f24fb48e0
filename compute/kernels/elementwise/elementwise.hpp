#pragma once

#include "compute/kernels/common/kernel.hpp"

namespace vkvet {

// c = a + b, a * b or a / b, where b repeats to fill a.
class Elementwise : public Problem {
 public:
  enum class Operation { kAdd, kMul, kDiv };

  Elementwise(Operation which, Parameters& parameters);

  void generate(std::size_t input, Data data, std::uint64_t first, std::span<std::byte> elements) const override;
  std::unique_ptr<Check> check(Data data, const Variant& variant) const override;
  std::vector<Variant> variants(const Capabilities& capabilities) const override;

  bool same_shape() const { return inputs[0].elements == inputs[1].elements; }

  Operation operation;
  std::string type;
  Parameters::Numbers a;
  Parameters::Numbers b;
};

}  // namespace vkvet
