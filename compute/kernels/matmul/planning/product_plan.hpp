#pragma once

// What all variants of the product share: slicing the operands, narrowing them, splitting k, and ordering tile sizes.

#include "compute/kernels/matmul/operands/operands.hpp"

namespace vkvet {

// The tuning of a product has "tile_m", "tile_n", "tile_k" and "splits", and whatever else its shader needs.
Tuning tile_tuning(std::uint32_t tile_m, std::uint32_t tile_n, std::uint32_t tile_k, Tuning more = {});

// Gives the program the tile's sizes, and plans the product.
Plan product_plan(const Matmul& problem, const Capabilities& capabilities, OperandForms operands, Program program,
                  const Tuning& tuning);

// The push constants of product.glsl, which says what they mean.
struct ProductArguments {
  std::uint64_t m = 0;
  std::uint64_t n = 0;
  std::uint64_t k = 0;
  std::uint64_t batches = 1;
  std::uint64_t split_k = 0;
  std::uint64_t c_stride = 0;
  std::uint64_t c_start = 0;
  std::uint64_t experts = 0;
  std::uint64_t first_expert = 0;
  std::uint64_t repeats = 1;

  std::vector<std::uint32_t> as_words() const {
    return words(m, n, k, batches, split_k, c_stride, c_start, experts, first_expert, repeats);
  }
};

// One dispatch's share of a product. a and b are slices of the plan.
struct ProductPart {
  std::size_t a = 0;
  std::size_t b = 0;
  Slice result;  // Whole rows of c.
  Interval rows_of_a{};
  std::uint64_t rows_of_b = 0;  // Like those of a, in each batch.
  std::uint64_t k = 0;
  std::uint64_t batches = 1;
  bool batches_share_b = false;
};

// Adds that dispatch and, if it splits k, the one that adds up. The splits' sums take at most `most_bytes`.
void add_product(Plan& plan, const Program& program, const Tuning& tuning, const ProductPart& part,
                 std::uint64_t most_bytes);

// What product_plan does for an expert-indexed product, once it has set those sizes.
Plan expert_plan(const Matmul& problem, const Capabilities& capabilities, OperandForms operands, Program program,
                 const Tuning& tuning);

// Each tile with the splits of k that should suit it best, ordered by a rough estimate of their time on this problem.
std::vector<Tuning> ranked_tunings(const Matmul& problem, const Capabilities& capabilities,
                                   const std::vector<Tuning>& tiles);

// The variants that use cooperative matrices.
std::vector<Variant> cooperative_variants(const Matmul& problem, const Capabilities& capabilities);

// The one of them that keeps full precision whatever the operands.
Variant split_variant(const Matmul& problem, const Capabilities& capabilities);

// For a quantised a: the tiles that multiply bytes.
std::vector<Variant> integer_variants(const Matmul& problem, const Capabilities& capabilities);

}  // namespace vkvet
