#include "compute/cases/spirv/declarations.hpp"

#include <algorithm>

#include "base/text/text.hpp"

namespace vkvet {
namespace {

using reference::Op;

// Sizes stop growing here, so that their products cannot overflow.
constexpr std::uint64_t kLargestType = std::uint64_t{1} << 31;

}  // namespace

bool is_compute_entry_point(const reference::Instruction& declaration) {
  return declaration.opcode == Op::OpEntryPoint &&
         spv::ExecutionModel{declaration[0]} == spv::ExecutionModel::GLCompute;
}

Declarations::Declarations(const reference::Module& module, const reference::Dispatch& dispatch)
    : module_(&module), dispatch_(&dispatch) {
  Id entry_point = 0;
  for (const Instruction& declaration : module.declarations()) {
    const bool is_mode = declaration.opcode == Op::OpExecutionMode || declaration.opcode == Op::OpExecutionModeId;
    if (declaration.result != 0) {
      by_id_[declaration.result] = &declaration;
      type_bytes_[declaration.result] = std::min(measure(declaration), kLargestType);
    } else if (declaration.opcode == Op::OpMemberName) {
      member_names_[{declaration[0], declaration[1]}] = declaration.text(2);
    } else if (is_compute_entry_point(declaration) && declaration.text(2) == dispatch.entry_point) {
      entry_point = declaration[1];
    } else if (is_mode && declaration[0] == entry_point) {
      modes_.push_back(&declaration);
    }
  }
  add_code(entry_point);
}

void Declarations::add_code(Id entry_point) {
  std::unordered_set<Id> seen{entry_point};
  for (std::vector<Id> waiting{entry_point}; entry_point != 0 && !waiting.empty();) {
    const reference::Function& function = module_->function(waiting.back());
    waiting.pop_back();
    for (const reference::Block& block : function.blocks) {
      for (const Instruction& instruction : block.instructions) {
        code_.push_back(&instruction);
        if (instruction.opcode == Op::OpFunctionCall && seen.insert(instruction[0]).second) {
          waiting.push_back(instruction[0]);
        }
      }
    }
  }
}

const reference::Instruction& Declarations::operator[](Id id) const {
  static const Instruction kNone;
  const auto found = by_id_.find(id);
  return found != by_id_.end() ? *found->second : kNone;
}

std::string Declarations::member_name(Id structure, std::uint32_t member) const {
  const auto found = member_names_.find({structure, member});
  return found != member_names_.end() ? found->second : "";
}

std::optional<std::uint64_t> Declarations::constant(Id id) const {
  const Instruction& declared = (*this)[id];
  const auto constant_id = module_->decoration(id, spv::Decoration::SpecId);
  if (constant_id && dispatch_->specialisation.contains(*constant_id)) {
    return dispatch_->specialisation.at(*constant_id);
  }
  if (declared.opcode == Op::OpConstant || declared.opcode == Op::OpSpecConstant) {
    return declared[0] | (declared.operands.size() > 1 ? std::uint64_t{declared[1]} << 32 : 0);
  }
  if (declared.opcode == Op::OpSpecConstantTrue || declared.opcode == Op::OpSpecConstantFalse) {
    return declared.opcode == Op::OpSpecConstantTrue ? 1 : 0;
  }
  return std::nullopt;
}

const NumberType* Declarations::number_type(Id type) const {
  const Instruction& declared = (*this)[type];
  switch (declared.opcode) {
    case Op::OpTypeBool:
      return find_number_type("bool");
    case Op::OpTypeInt:
      return find_number_type(formatted("{}{}", declared[1] != 0 ? 'i' : 'u', declared[0]));
    case Op::OpTypeFloat:
      // The one type of 16 bits that names its encoding is bf16.
      return find_number_type(formatted("{}f{}", declared.operands.size() > 1 ? "b" : "", declared[0]));
    case Op::OpTypePointer:
      return find_number_type("u64");
    default:
      return nullptr;
  }
}

// What is not declared yet is a pointer that was announced ahead.
std::uint64_t Declarations::bytes_of(Id type) const {
  const auto found = type_bytes_.find(type);
  return found != type_bytes_.end() ? found->second : sizeof(std::uint64_t);
}

std::uint64_t Declarations::measure(const Instruction& type) const {
  if (type.opcode == Op::OpTypeVector || type.opcode == Op::OpTypeMatrix) {
    return bytes_of(type[0]) * type[1];
  }
  if (type.opcode == Op::OpTypeArray) {
    const std::uint64_t stride =
        module_->decoration(type.result, spv::Decoration::ArrayStride).value_or(bytes_of(type[0]));
    const std::uint64_t length = std::clamp<std::uint64_t>(constant(type[1]).value_or(1), 1, kLargestType);
    return (length - 1) * stride + bytes_of(type[0]);
  }
  if (type.opcode != Op::OpTypeStruct) {
    const NumberType* number = number_type(type.result);
    return number != nullptr ? number->bytes() : 0;
  }
  std::uint64_t end = 0;
  for (std::uint32_t member = 0; member < type.operands.size(); ++member) {
    const auto decoration = [&](spv::Decoration which) {
      return module_->member_decoration(type.result, member, which);
    };
    const Instruction& inner = (*this)[type[member]];
    std::uint64_t bytes = bytes_of(type[member]);
    if (const auto stride = decoration(spv::Decoration::MatrixStride); stride && inner.opcode == Op::OpTypeMatrix) {
      const std::uint32_t rows = (*this)[inner[0]][1];
      bytes = std::uint64_t{*stride} * (decoration(spv::Decoration::RowMajor) ? rows : inner[1]);
    }
    end = std::max(end, decoration(spv::Decoration::Offset).value_or(0) + bytes);
  }
  return end;
}

}  // namespace vkvet
