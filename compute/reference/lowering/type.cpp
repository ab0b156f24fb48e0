#include "compute/reference/lowering/type.hpp"

#include "base/text/text.hpp"
#include "compute/kernels/common/plan.hpp"
#include "compute/reference/instructions/matrices/tensor_addressing.hpp"
#include "compute/reference/lowering/translator.hpp"

namespace vkvet::reference {
namespace {

// Far beyond any memory. Sizes stop here, so that nested arrays cannot overflow them.
constexpr std::uint64_t kHuge = std::uint64_t{1} << 40;

std::uint64_t capped_product(std::uint64_t size, std::uint32_t count) {
  return count != 0 && size > kHuge / count ? kHuge : size * count;
}

Type scalar_of(ScalarType scalar) {
  return {.kind = Type::Kind::kScalar,
          .scalar = scalar,
          .registers = is_64_bit(scalar) ? 2U : 1U,
          .bytes = bytes_in(scalar),
          .alignment = bytes_in(scalar)};
}

Type sequence_of(const Type& element, std::uint32_t count, std::optional<std::uint64_t> stride = std::nullopt) {
  return {.kind = Type::Kind::kSequence,
          .scalar = element.scalar,
          .registers = capped_product(element.registers, count),
          .bytes = capped_product(stride.value_or(element.bytes), count),
          .alignment = element.alignment,
          .stride = stride.value_or(element.bytes),
          .element = &element,
          .count = count};
}

Type declare_integer(const Instruction& declaration) {
  const std::uint32_t bits = declaration[0];
  if (bits < 8 || bits > 64 || !std::has_single_bit(bits)) {
    throw Undecided(formatted("the reference lacks integers of {} bits", bits));
  }
  return scalar_of(integer_type(bits));
}

Type declare_float(const Instruction& declaration) {
  const bool has_encoding = declaration.operands.size() > 1;
  if (has_encoding && spv::FPEncoding{declaration[1]} == spv::FPEncoding::BFloat16KHR) {
    return scalar_of(ScalarType::kBF16);
  }
  for (const ScalarType type : {ScalarType::kF16, ScalarType::kF32, ScalarType::kF64}) {
    if (!has_encoding && bits_in(type) == declaration[0]) {
      return scalar_of(type);
    }
  }
  throw Undecided(formatted("the reference lacks OpTypeFloat of {} bits in this encoding", declaration[0]));
}

Type declare_array(Translator& translator, const Instruction& declaration) {
  const bool is_sized = declaration.opcode == Op::OpTypeArray;
  const std::uint32_t count = is_sized ? translator.constant(declaration[1]) : 0;
  if (is_sized && count == 0) {
    throw InvalidUse(translator.module().describe(declaration), "is specialised to no elements");
  }
  return sequence_of(translator.type(declaration[0]), count,
                     translator.module().decoration(declaration.result, spv::Decoration::ArrayStride));
}

// A member's decorations lay out its matrices, also inside arrays.
const Type& with_matrix_layout(Translator& translator, const Type& type, std::uint32_t stride, bool is_row_major) {
  if (type.kind != Type::Kind::kSequence || type.element->kind != Type::Kind::kSequence) {
    return translator.keep(type);
  }
  const Type& element = *type.element;
  if (element.element->kind == Type::Kind::kSequence) {
    const Type& inner = with_matrix_layout(translator, element, stride, is_row_major);
    return translator.keep(sequence_of(inner, type.count, type.stride));
  }
  const Type& column = is_row_major ? translator.keep(sequence_of(*element.element, element.count, stride)) : element;
  return translator.keep(sequence_of(column, type.count, is_row_major ? bytes_in(type.scalar) : stride));
}

Type declare_struct(Translator& translator, const Instruction& declaration) {
  Type type{.kind = Type::Kind::kStruct};
  for (std::uint32_t index = 0; index < declaration.operands.size(); ++index) {
    const auto decoration = [&](spv::Decoration which) {
      return translator.module().member_decoration(declaration.result, index, which);
    };
    const Type* member = &translator.type(declaration[index]);
    if (const auto stride = decoration(spv::Decoration::MatrixStride)) {
      member = &with_matrix_layout(translator, *member, *stride, decoration(spv::Decoration::RowMajor).has_value());
    }
    const auto declared_offset = decoration(spv::Decoration::Offset);
    const std::uint64_t offset = declared_offset ? *declared_offset : round_up(type.bytes, member->alignment);
    type.members.push_back({member, offset, type.registers});
    type.registers = std::min(type.registers + member->registers, kHuge);
    type.bytes = std::min(std::max(type.bytes, offset + member->bytes), kHuge);
    type.alignment = std::max(type.alignment, member->alignment);
  }
  type.bytes = round_up(type.bytes, type.alignment);
  return type;
}

Type declare_pointer(Translator& translator, const Instruction& declaration) {
  const bool is_address = spv::StorageClass{declaration[0]} == spv::StorageClass::PhysicalStorageBuffer;
  Type type = is_address ? scalar_of(ScalarType::kInt64) : Type{.kind = Type::Kind::kPointer};
  type.pointee = declaration[1];
  type.stride = translator.module().decoration(declaration.result, spv::Decoration::ArrayStride).value_or(0);
  return type;
}

struct Order {
  bool is_by_rows = true;
  bool is_reversed = false;
};

// A conversion from one use to another keeps each element in its register. So a shader that may convert has one order.
Order order_of_elements(const Translator& translator, spv::CooperativeMatrixUse use) {
  if (translator.target().matrix_layout != MatrixLayout::kScrambled) {
    return {};
  }
  const bool may_convert = std::ranges::any_of(translator.module().declarations(), [](const Instruction& each) {
    return each.opcode == Op::OpCapability &&
           spv::Capability{each[0]} == spv::Capability::CooperativeMatrixConversionsNV;
  });
  return {.is_by_rows = !may_convert && use == spv::CooperativeMatrixUse::MatrixAKHR,
          .is_reversed = may_convert || use != spv::CooperativeMatrixUse::MatrixBKHR};
}

// Four lanes share a row, or a column of B, and each has one pair of every eight elements in it. Shapes that do not
// divide so keep their order.
void arrange_in_pairs(MatrixType& matrix) {
  const bool is_transposed = matrix.use == spv::CooperativeMatrixUse::MatrixBKHR;
  const std::uint32_t lines = is_transposed ? matrix.columns : matrix.rows;
  const std::uint32_t pairs_in_line = (is_transposed ? matrix.rows : matrix.columns) / 8;
  const std::uint32_t lines_at_once = matrix.scope_lanes / 4;
  if (lines_at_once == 0 || lines % lines_at_once != 0 || pairs_in_line * 8 * lines != matrix.rows * matrix.columns) {
    return;
  }
  for (std::uint32_t place = 0; place < matrix.elements.size(); ++place) {
    const std::uint32_t lane = place % matrix.scope_lanes;
    const std::uint32_t index = place / matrix.scope_lanes;
    const std::uint32_t pair = index / 2;
    const std::uint32_t line = pair / pairs_in_line * lines_at_once + lane / 4;
    const std::uint32_t along = pair % pairs_in_line * 8 + lane % 4 * 2 + index % 2;
    matrix.elements[place] = is_transposed ? MatrixType::Element{along, line} : MatrixType::Element{line, along};
  }
}

Type declare_cooperative_matrix(Translator& translator, const Instruction& declaration) {
  constexpr std::uint64_t kMostElements = 1 << 20;
  MatrixType matrix{.rows = translator.constant(declaration[2]), .columns = translator.constant(declaration[3])};
  const std::uint64_t size = std::uint64_t{matrix.rows} * matrix.columns;
  if (size > kMostElements) {
    throw Undecided(formatted("a cooperative matrix has {} by {} elements", matrix.rows, matrix.columns));
  }
  matrix.use = std::min(spv::CooperativeMatrixUse{translator.constant(declaration[4])},
                        spv::CooperativeMatrixUse::MatrixAccumulatorKHR);
  matrix.has_workgroup_scope = spv::Scope{translator.constant(declaration[1])} == spv::Scope::Workgroup;
  matrix.scope_lanes = matrix.has_workgroup_scope ? translator.lanes() : translator.program().subgroup_size;
  // A matrix that is specialised to nothing may be declared, as long as it is not used.
  const auto length = static_cast<std::uint32_t>(std::max<std::uint64_t>(ceil_div(size, matrix.scope_lanes), 1));
  matrix.elements.resize(std::size_t{length} * matrix.scope_lanes);
  const Order order = order_of_elements(translator, matrix.use);
  for (std::uint32_t place = 0; place < size; ++place) {
    const auto rank = static_cast<std::uint32_t>(order.is_reversed ? size - 1 - place : place);
    matrix.elements[place] = order.is_by_rows ? MatrixType::Element{rank / matrix.columns, rank % matrix.columns}
                                              : MatrixType::Element{rank % matrix.rows, rank / matrix.rows};
  }
  if (translator.target().matrix_layout == MatrixLayout::kInPairs && !matrix.has_workgroup_scope) {
    arrange_in_pairs(matrix);
  }
  Type type = sequence_of(translator.type(declaration[0]), length);
  type.matrix = std::make_shared<MatrixType>(std::move(matrix));
  return type;
}

Type declare_tensor_addressing(Translator& translator, const Instruction& declaration) {
  Type type;
  for (const Id operand : declaration.operands) {
    type.parameters.push_back(translator.constant(operand));
  }
  if (type.parameters.at(0) == 0 || type.parameters[0] > kMostTensorDimensions) {
    throw InvalidUse(translator.module().describe(declaration), formatted("has {} dimensions", type.parameters[0]));
  }
  type.registers = declaration.opcode == Op::OpTypeTensorLayoutNV ? kTensorLayoutWords : kTensorViewWords;
  return type;
}

void add_fields(const Type& type, std::uint64_t offset, std::vector<Field>& fields) {
  if (type.kind == Type::Kind::kScalar) {
    fields.push_back({type.scalar, offset});
  } else if (type.kind == Type::Kind::kSequence) {
    for (std::uint32_t i = 0; i < type.count && type.registers != 0; ++i) {
      add_fields(*type.element, offset + i * type.stride, fields);
    }
  } else if (type.kind == Type::Kind::kStruct) {
    for (const Type::Member& member : type.members) {
      add_fields(*member.type, offset + member.offset, fields);
    }
  } else {
    fields.insert(fields.end(), type.registers, {ScalarType::kInt32, offset});
  }
}

}  // namespace

std::vector<Field> fields_of(const Type& type) {
  if (type.registers > Builder::kMostSlots) {
    throw Undecided(formatted("a value has more than {} scalars", Builder::kMostSlots));
  }
  std::vector<Field> fields;
  add_fields(type, 0, fields);
  return fields;
}

Type declare_type(Translator& translator, const Instruction& declaration) {
  switch (declaration.opcode) {
    case Op::OpTypeVoid:
    case Op::OpTypeFunction:
      return {};
    case Op::OpTypeBool:
      return scalar_of(ScalarType::kBool);
    case Op::OpTypeInt:
      return declare_integer(declaration);
    case Op::OpTypeFloat:
      return declare_float(declaration);
    case Op::OpTypeVector:
    case Op::OpTypeMatrix:
      return sequence_of(translator.type(declaration[0]), declaration[1]);
    case Op::OpTypeArray:
    case Op::OpTypeRuntimeArray:
      return declare_array(translator, declaration);
    case Op::OpTypeStruct:
      return declare_struct(translator, declaration);
    case Op::OpTypeForwardPointer:
      return scalar_of(ScalarType::kInt64);
    case Op::OpTypePointer:
      return declare_pointer(translator, declaration);
    case Op::OpTypeCooperativeMatrixKHR:
      return declare_cooperative_matrix(translator, declaration);
    case Op::OpTypeTensorLayoutNV:
    case Op::OpTypeTensorViewNV:
      return declare_tensor_addressing(translator, declaration);
    default:
      throw Undecided("the reference lacks " + opcode_name(declaration.opcode));
  }
}

}  // namespace vkvet::reference
