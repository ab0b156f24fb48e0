#pragma once

// What the instructions on cooperative matrices share.

#include "compute/reference/instructions/memory/location.hpp"

namespace vkvet::reference {

// A cooperative matrix type, as a step needs it.
struct Matrix {
  std::shared_ptr<const MatrixType> shape;
  ScalarType scalar = ScalarType::kF32;
  std::uint32_t length = 0;  // Registers in each lane.

  // Throws Undecided for components of 64 bits, and InvalidUse for a matrix without elements.
  static Matrix of(Translator& translator, const Instruction& site, const Type& type);

  std::uint32_t rows() const { return shape->rows; }
  std::uint32_t columns() const { return shape->columns; }
  std::size_t size() const { return std::size_t{rows()} * columns(); }

  // The elements that the scope starting at `first_lane` holds in `regs`, row by row. Lanes that a partial subgroup
  // lacks hold zeros.
  void gather(const Workgroup& workgroup, const Reg* regs, std::uint32_t first_lane, std::vector<Word>& elements) const;
  void scatter(Workgroup& workgroup, const std::vector<Word>& elements, std::uint32_t first_lane,
               const Reg* regs) const;
};

// Announces that all the lanes of each scope must be here, and must agree on the step's first `uniform` operands.
void require_whole_scopes(Workgroup& workgroup, const Instruction& site, const Matrix& matrix, const Step& step,
                          std::size_t uniform);

// Calls `body` with the first lane of each scope that has an active one.
template <class Body>
void for_each_scope(const Workgroup& workgroup, const Matrix& matrix, Body body) {
  workgroup.active().for_each_group(matrix.shape->scope_lanes, [&](std::uint32_t first, LaneList) { body(first); });
}

// The registers of a matrix with their doubts in bit form, for memory, and back.
Regs matrix_as_bits(Translator& translator, Id matrix);
Regs matrix_from_bits(Builder& builder, const Regs& bits, ScalarType scalar);

}  // namespace vkvet::reference
