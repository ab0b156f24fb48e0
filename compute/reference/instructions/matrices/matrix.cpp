#include "compute/reference/instructions/matrices/matrix.hpp"

#include "compute/reference/instructions/arithmetic/float_math.hpp"

namespace vkvet::reference {

Matrix Matrix::of(Translator& translator, const Instruction& site, const Type& type) {
  if (!type.matrix || is_64_bit(type.scalar)) {
    throw Undecided("the reference lacks cooperative matrices of 64-bit components");
  }
  const Matrix matrix{.shape = type.matrix, .scalar = type.scalar, .length = type.count};
  if (matrix.size() == 0) {
    throw InvalidUse(translator.module().describe(site), "has a matrix that is specialised to no elements");
  }
  translator.program().depends_on_subgroup_size |= !matrix.shape->has_workgroup_scope;
  return matrix;
}

void Matrix::gather(const Workgroup& workgroup, const Reg* regs, std::uint32_t first_lane,
                    std::vector<Word>& elements) const {
  const std::uint32_t lanes = std::min(shape->scope_lanes, workgroup.program().lanes - first_lane);
  const std::uint32_t row_length = columns();
  elements.assign(size(), {});
  for (std::uint32_t index = 0; index < length; ++index) {
    const std::uint32_t* bits = workgroup.registers().bits(regs[index]) + first_lane;
    const Doubt* doubts = workgroup.registers().doubts(regs[index]) + first_lane;
    for (std::uint32_t lane = 0; lane < lanes; ++lane) {
      if (const MatrixType::Element element = shape->element(index, lane); element.exists()) {
        elements[element.row * row_length + element.column] = {bits[lane], doubts[lane]};
      }
    }
  }
}

void Matrix::scatter(Workgroup& workgroup, const std::vector<Word>& elements, std::uint32_t first_lane,
                     const Reg* regs) const {
  const std::uint32_t lanes = std::min(shape->scope_lanes, workgroup.program().lanes - first_lane);
  const std::uint32_t row_length = columns();
  for (std::uint32_t index = 0; index < length; ++index) {
    std::uint32_t* bits = workgroup.registers().bits(regs[index]) + first_lane;
    Doubt* doubts = workgroup.registers().edit_doubts(regs[index]) + first_lane;
    for (std::uint32_t lane = 0; lane < lanes; ++lane) {
      const MatrixType::Element element = shape->element(index, lane);
      const Word word = element.exists() ? elements[element.row * row_length + element.column] : Word();
      bits[lane] = word.bits;
      doubts[lane] = word.doubt;
    }
  }
}

void require_whole_scopes(Workgroup& workgroup, const Instruction& site, const Matrix& matrix, const Step& step,
                          std::size_t uniform) {
  const std::span<const Reg> operands = std::span(step.in).first(uniform);
  workgroup.announce(&Listener::on_collective,
                     {.site = &site, .group_size = matrix.shape->scope_lanes, .uniform = operands});
  for (const Reg reg : operands) {
    workgroup.decide(site, Decision::Of::kAddress, reg);
  }
  workgroup.spend(matrix.length);
}

Regs matrix_as_bits(Translator& translator, Id matrix) {
  Regs regs;
  for (const Scalar& element : translator.scalars(matrix)) {
    regs.push_back(as_bits(translator.builder(), element).low);
  }
  return regs;
}

Regs matrix_from_bits(Builder& builder, const Regs& bits, ScalarType scalar) {
  Regs regs;
  for (const Reg reg : bits) {
    regs.push_back(from_bits(builder, {scalar, reg}, scalar).low);
  }
  return regs;
}

}  // namespace vkvet::reference
