// Loads and stores of KHR cooperative matrices, whose rows or columns lie a stride apart.

#include "compute/reference/instructions/instruction_set.hpp"
#include "compute/reference/instructions/matrices/matrix.hpp"

namespace vkvet::reference {
namespace {

// The step's operands are the pointer, the stride, and for a store the matrix.
struct StridedAccess {
  const Instruction* site = nullptr;
  Matrix matrix;
  Location location;
  bool is_store = false;
  bool is_row_major = true;
  std::uint64_t stride_unit = 0;  // The size of what the pointer points at.
};

void transfer(const StridedAccess& strided, Workgroup& workgroup, const Step& step, Access& access) {
  constexpr std::uint32_t kLargestAlignment = 16;
  const MatrixType& shape = *strided.matrix.shape;
  const std::size_t stride_operand = strided.location.pointer_registers();
  const std::uint32_t* strides = workgroup.registers().bits(step.in[stride_operand]);
  const std::uint32_t element_bytes = bytes_in(strided.matrix.scalar);
  const std::uint32_t line_bytes = element_bytes * (strided.is_row_major ? shape.columns : shape.rows);
  const LaneList lanes = access.lanes;
  const std::vector<std::uint64_t> starts(access.offsets, access.offsets + workgroup.program().lanes);
  std::vector<std::uint32_t> lane_in_scope(workgroup.program().lanes);
  for (const std::uint32_t lane : lanes) {
    lane_in_scope[lane] = lane % shape.scope_lanes;
    if (lane_in_scope[lane] == 0) {
      workgroup.announce(&Listener::on_matrix_placement, {.site = strided.site,
                                                          .region = access.region,
                                                          .lane = lane,
                                                          .offset = starts[lane],
                                                          .stride = strides[lane] * strided.stride_unit,
                                                          .alignment = std::min(line_bytes, kLargestAlignment)});
    }
  }
  std::uint64_t* offsets = workgroup.offsets();
  std::vector<std::uint32_t> holders(lanes.size());
  access.bytes = element_bytes;
  access.matrix_use = shape.use;
  for (std::uint32_t index = 0; index < strided.matrix.length; ++index) {
    std::size_t count = 0;
    for (const std::uint32_t lane : lanes) {
      const MatrixType::Element element = shape.element(index, lane_in_scope[lane]);
      const std::uint64_t line = strided.is_row_major ? element.row : element.column;
      const std::uint64_t place = strided.is_row_major ? element.column : element.row;
      offsets[lane] = starts[lane] + line * strides[lane] * strided.stride_unit + place * element_bytes;
      holders[count] = lane;
      count += element.exists() ? 1 : 0;
    }
    access.lanes = std::span(holders).first(count);
    if (count != 0 && strided.is_store) {
      workgroup.store(access, step.in[stride_operand + 1 + index]);
    } else if (count != 0) {
      workgroup.load(access, step.out[index]);
    }
  }
}

void translate_access(Translator& translator, const Instruction& instruction) {
  const bool is_store = instruction.opcode == Op::OpCooperativeMatrixStoreKHR;
  const std::size_t layout_operand = is_store ? 2 : 1;
  const Value pointer = translator.value(instruction[0]);
  const Matrix matrix = Matrix::of(
      translator, instruction, is_store ? *translator.value(instruction[1]).type : translator.type(instruction.type));
  const spv::CooperativeMatrixLayout layout{translator.constant(instruction[layout_operand])};
  if (layout > spv::CooperativeMatrixLayout::ColumnMajorKHR) {
    throw Undecided("the reference lacks this layout of a cooperative matrix in memory");
  }
  const StridedAccess strided{
      .site = &instruction,
      .matrix = matrix,
      .location = Location(translator, instruction, pointer, is_store ? Access::Kind::kWrite : Access::Kind::kRead,
                           bytes_in(matrix.scalar)),
      .is_store = is_store,
      .is_row_major = layout == spv::CooperativeMatrixLayout::RowMajorKHR,
      .stride_unit = translator.pointee(pointer).bytes};
  const Effect run = [strided](Workgroup& workgroup, const Step& step) {
    require_whole_scopes(workgroup, *strided.site, strided.matrix, step, strided.location.pointer_registers() + 1);
    // Where a small matrix leaves lanes without an element, they hold zeros.
    for (const Reg reg : strided.matrix.shape->elements.back().exists() ? std::span<const Reg>() : step.out) {
      workgroup.registers().fill(reg, 0, kExact);
    }
    strided.location.for_each_region(workgroup, step,
                                     [&](Access& access) { transfer(strided, workgroup, step, access); });
  };
  Builder& builder = translator.builder();
  Regs operands = pointer.regs;
  operands.push_back(translator.scalar(instruction[layout_operand + 1]).low);
  if (is_store) {
    std::ranges::copy(matrix_as_bits(translator, instruction[1]), std::back_inserter(operands));
    builder.effect(run, operands, 0);
  } else {
    translator.define(instruction,
                      matrix_from_bits(builder, builder.effect(run, operands, matrix.length), matrix.scalar));
  }
}

void matrix_length(Translator& translator, const Instruction& instruction) {
  translator.program().indexes_matrix_elements = true;
  translator.define(instruction, Regs{translator.builder().constant(translator.type(instruction[0]).count)});
}

}  // namespace

void add_matrix_loads_and_stores(InstructionSet& set) {
  set.add(Op::OpCooperativeMatrixLoadKHR, translate_access);
  set.add(Op::OpCooperativeMatrixStoreKHR, translate_access);
  set.add(Op::OpCooperativeMatrixLengthKHR, matrix_length);
}

}  // namespace vkvet::reference
