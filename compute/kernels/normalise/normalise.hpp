#pragma once

#include "compute/kernels/common/kernel.hpp"

namespace vkvet {

// Scales each row of an f32 tensor by a sum over that row: softmax, or RMS norm.
class Normalise : public Problem {
 public:
  static constexpr float kEpsilon = 1e-6F;  // RMS norm adds it to the mean square.

  // No variant has a larger workgroup, or gives a lane more elements. That bounds the roundings in a sum.
  static constexpr std::uint32_t kMostLanes = 1024;
  static constexpr std::uint32_t kMostInLane = 32;

  explicit Normalise(Parameters& parameters);

  void generate(std::size_t input, Data data, std::uint64_t first, std::span<std::byte> elements) const override;
  std::unique_ptr<Check> check(Data data, const Variant& variant) const override;
  std::vector<Variant> variants(const Capabilities& capabilities) const override;

  bool is_softmax() const { return family == "softmax"; }
  std::uint64_t rows() const { return output.elements / length; }

  std::vector<std::uint64_t> shape;
  std::uint32_t length;  // Of a row.
};

}  // namespace vkvet
