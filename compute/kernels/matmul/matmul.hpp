#pragma once

#include <array>
#include <mutex>

#include "compute/kernels/matmul/blocks/blocks.hpp"

namespace vkvet {

struct OperandForms;

// For each batch, c[j][i] is the dot product of row i of a and row j of b, as in ggml. c is f32.
//
// The expert-indexed product, ggml's MUL_MAT_ID, has a matrix of a for each expert instead. A third input names the
// experts of each of n tokens, and c has a row for each such pair of a token and an expert.
class Matmul : public Problem {
 public:
  struct Routing {
    std::uint64_t used;     // Experts for each token.
    std::uint64_t repeats;  // Pairs that share a row of b: one, or all of a token's.
  };

  Matmul(Parameters& parameters, bool expert_indexed);

  void generate(std::size_t input, Data data, std::uint64_t first, std::span<std::byte> elements) const override;
  std::unique_ptr<Check> check(Data data, const Variant& variant) const override;
  std::vector<Variant> variants(const Capabilities& capabilities) const override;

  // The values of a whole row of an operand. Rows count on through the batches.
  virtual void values(std::size_t input, Data data, std::uint64_t row, std::span<float> all) const;

  // Runs a program, which has all its constants, on the operands.
  virtual Plan plan(const Capabilities& capabilities, OperandForms operands, Program program,
                    const Tuning& tuning) const;

  // Whether a shader may read the inputs' rows as they lie. Otherwise the plan gathers them.
  virtual bool has_plain_operands() const { return !routing; }

  // Which matrix of a, and which row of b, make a row of c.
  std::uint64_t matrix_for(Data data, std::uint64_t row) const;
  std::uint64_t b_row_for(std::uint64_t row) const { return routing ? row / routing->repeats : row; }

  // In the tensor's elements, which for a quantised a are blocks.
  std::uint64_t row_elements(std::size_t input) const { return input == 0 && blocks ? k / blocks->elements : k; }

  // How many matrices of a are likely to be used, and by how many rows of b each.
  std::uint64_t matrices_used() const { return std::min(batches, output.elements / m); }
  std::uint64_t rows_per_matrix() const { return ceil_div(output.elements / m, matrices_used()); }

  std::array<std::string, 2> types;  // Of a and b.
  const BlockFormat* blocks;         // Null unless a is quantised.
  std::uint64_t m;
  std::uint64_t n;
  std::uint64_t k;
  std::uint64_t batches;  // Or experts.
  std::optional<Routing> routing;

 private:
  void generate_run(std::size_t input, Data data, std::uint64_t row, std::uint32_t first,
                    std::span<std::byte> bytes) const;

  // The exact checks' projection of a. It costs as much as generating a, so all variants and tunings share it.
  const std::vector<std::uint32_t>& projection_of(Data data) const;

  mutable std::mutex projections_mutex_;
  mutable std::map<Data, std::vector<std::uint32_t>> projections_;
};

}  // namespace vkvet
