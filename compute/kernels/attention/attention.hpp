#pragma once

#include "compute/kernels/common/kernel.hpp"
#include "compute/kernels/common/values.hpp"

namespace vkvet {

// softmax(q k' / sqrt(d) + mask) v in ggml's layouts, fastest axis first: q is f32 [d, n, heads, batch]; k is f16
// [d, kv, kv_heads, batch], and v the same with dv; the mask is f16 [kv, n, batch]; the result is f32 [dv, heads, n,
// batch]. Sinks are f32 [heads]: one more score in each row's softmax, which has no value.
//
// Data::Kind::kExact gives the inputs on which every element is checked. There q and k differ only in their signs, so
// that their products are exact, and v is sparse, so that each element of the result depends on few keys.
class Attention : public Problem {
 public:
  enum Input { kQueries, kKeys, kValues, kMask };

  static constexpr std::uint32_t kMostHeadSize = 1024;
  // No variant takes fewer keys at once, or gives a workgroup more. That bounds the roundings in a sum, and the time of
  // a workgroup, which cannot be cut between submissions.
  static constexpr std::uint32_t kLeastKeyBlock = 32;
  static constexpr std::uint32_t kMostKeysInSplit = 16384;

  // An exact row of v is zero but in every value_period()-th column from `column` on.
  struct SparseValue {
    std::uint32_t column;
    float value;
  };

  // One query's row of the mask. It leaves at least one key visible.
  struct MaskRow {
    std::uint32_t first = 0;
    std::uint32_t end = 0;
    std::uint32_t bias_key = 0;
    bool biased = false;

    // A visible key's bias is (step - 4) / 4.
    std::uint32_t step(std::uint32_t key) const { return biased ? mix(bias_key + key) % 8 : 4; }
    static constexpr float bias(std::uint32_t step) { return (static_cast<float>(step) - 4) / 4; }
  };

  explicit Attention(Parameters& parameters);

  void generate(std::size_t input, Data data, std::uint64_t first, std::span<std::byte> elements) const override;
  std::unique_ptr<Check> check(Data data, const Variant& variant) const override;
  std::vector<Variant> variants(const Capabilities& capabilities) const override;

  // Rows count on through the heads and batches of their tensor.
  void values(Input input, Data data, std::uint64_t row, std::span<float> all_of_row) const;
  // Bit i of these sign_words() words is set where element i of an exact row of q or k is negative.
  void signs(Input input, Data data, std::uint64_t row, std::span<std::uint64_t> bits) const;
  std::size_t sign_words() const { return ceil_div(d, 64); }
  float query_magnitude(std::uint64_t row) const;
  SparseValue sparse_value(Data data, std::uint64_t row) const;
  std::uint32_t value_period() const { return std::clamp(kv / 4, 1U, dv); }
  MaskRow mask_row(std::uint64_t row) const;
  float sink(Data data, std::uint64_t head) const;

  bool is_masked() const { return mask != "none"; }
  // The sinks come last, with or without a mask.
  std::size_t sinks_input() const { return is_masked() ? kMask + 1 : kMask; }
  std::uint32_t row_length(Input input) const { return input == kValues ? dv : d; }

  // How many heads of q share one of k and v.
  std::uint32_t sharing() const { return heads / kv_heads; }

  std::uint32_t d;
  std::uint32_t dv;
  std::uint32_t heads;
  std::uint32_t kv_heads;
  std::uint32_t n;
  std::uint32_t kv;
  std::string mask;
  std::uint32_t batches;
  bool has_sinks;
};

}  // namespace vkvet
