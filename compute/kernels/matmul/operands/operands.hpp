#pragma once

// Brings the operands of a product into the form that its shader takes.

#include "compute/kernels/matmul/matmul.hpp"

namespace vkvet {

// With any form but kAsGiven, k is padded to a multiple of 8.
// kSplit is a sum of bf16 terms: see terms.glsl.
enum class OperandForm { kAsGiven, kF16, kBf16, kSplit, kBytes };

struct OperandForms {
  OperandForm a = OperandForm::kAsGiven;
  OperandForm b = OperandForm::kAsGiven;
  // Unless they are 0, b is cut into blocks of this many rows and elements, each whole in memory.
  std::uint32_t block_rows = 0;
  std::uint32_t block_k = 0;
  std::uint32_t terms = 1;  // Of an element, where the product splits its operands: before it runs or as it does.
};

enum ProductStage { kRoute, kPrepare, kMultiply, kFinish };

// The workgroup of a shader that only copies or adds.
inline constexpr std::uint32_t kCopyLanes = 128;

// Rows in the order of their experts, as route.comp leaves them.
struct Sorting {
  std::size_t order;  // The slice with each row's pair.
  std::uint64_t rows;
  std::uint64_t pairs;
  std::uint64_t repeats;         // How many pairs share an unsorted row.
  std::uint64_t batch_rows = 0;  // For blocks: the rows that a batch has before it is padded.
};

// Adds to a plan, which like the problem must outlive it. Its slices are indices into that plan's.
class OperandPlanner {
 public:
  OperandPlanner(const Matmul& problem, OperandForms operands, Plan& plan);

  // The length of a row as the shader sees it.
  std::uint64_t k() const { return k_; }
  // The most that a row takes, as given or as prepared.
  std::uint64_t row_bytes(std::size_t input) const;

  // A slice with these rows, prepared only once however often they are asked for. They are whole batches, or lie in
  // one.
  std::size_t prepared(std::size_t input, Interval rows);
  // A slice with these rows of b, prepared and sorted.
  std::size_t gathered(Interval rows, const Sorting& sorting);
  // Moves sorted rows of the result to their places.
  void scatter(std::size_t sorted, std::size_t result, const Sorting& sorting);

 private:
  // A shader that follows rows.glsl.
  struct Copy {
    std::string shader;
    std::uint64_t row_pieces;
    std::uint64_t piece_bytes;  // As written.
    bool cuts_blocks = false;
    std::uint32_t terms = 1;
  };

  static Copy move_rows(std::string_view way, std::uint64_t length);
  std::optional<Copy> conversion(std::size_t input) const;
  std::size_t given(std::size_t input, Interval rows);
  std::size_t copy(const Copy& how, std::size_t source, const Sorting& sorting);
  void dispatch(const Copy& how, std::size_t source, std::size_t target, std::uint64_t length, const Sorting& sorting,
                ProductStage stage);

  const Matmul* problem_;
  OperandForms operands_;
  Plan* plan_;
  std::uint64_t k_;
  std::map<std::size_t, std::size_t> converted_;
};

}  // namespace vkvet
