// Building composites and taking them apart. With constant indices that only regroups registers.

#include "compute/reference/instructions/arithmetic/float_math.hpp"
#include "compute/reference/instructions/arithmetic/integer_math.hpp"
#include "compute/reference/instructions/instruction_set.hpp"

namespace vkvet::reference {
namespace {

struct Part {
  std::ptrdiff_t first_register = 0;
  const Type* type = nullptr;
};

Part find_part(Translator& translator, const Instruction& instruction, const Type& whole, std::size_t first_index) {
  Part part{.type = &whole};
  for (const std::uint32_t index : std::span(instruction.operands).subspan(first_index)) {
    const Type& outer = *part.type;
    if (outer.kind == Type::Kind::kStruct) {
      part.first_register += static_cast<std::ptrdiff_t>(outer.members.at(index).first_register);
      part.type = outer.members[index].type;
    } else if (index < outer.count) {
      part.first_register += static_cast<std::ptrdiff_t>(index * outer.element->registers);
      part.type = outer.element;
      translator.program().indexes_matrix_elements |= outer.matrix != nullptr;
    } else {
      throw InvalidUse(translator.module().describe(instruction), "has an index past the end on this device");
    }
  }
  return part;
}

void construct(Translator& translator, const Instruction& instruction) {
  const Type& type = translator.type(instruction.type);
  const bool replicates = type.matrix || instruction.opcode == Op::OpCompositeConstructReplicateEXT ||
                          instruction.opcode == Op::OpConstantCompositeReplicateEXT ||
                          instruction.opcode == Op::OpSpecConstantCompositeReplicateEXT;
  const std::size_t copies = type.kind == Type::Kind::kStruct ? type.members.size() : type.count;
  if (type.registers > Builder::kMostSlots) {
    throw Undecided("a composite value is too large for the reference");
  }
  Regs regs;
  for (std::size_t i = 0; i < (replicates ? copies : instruction.uses.size()) && regs.size() <= type.registers; ++i) {
    const Regs part = translator.value(instruction.uses.at(replicates ? 0 : i)).regs;
    regs.insert(regs.end(), part.begin(), part.end());
  }
  translator.define(instruction, std::move(regs));
}

void extract(Translator& translator, const Instruction& instruction) {
  const Value whole = translator.value(instruction[0]);
  const Part part = find_part(translator, instruction, *whole.type, 1);
  const auto first = whole.regs.begin() + part.first_register;
  translator.define(instruction, Regs(first, first + static_cast<std::ptrdiff_t>(part.type->registers)));
}

void insert(Translator& translator, const Instruction& instruction) {
  const Regs inserted = translator.value(instruction[0]).regs;
  Value whole = translator.value(instruction[1]);
  const Part part = find_part(translator, instruction, *whole.type, 2);
  for (std::size_t i = 0; i < inserted.size(); ++i) {
    whole.regs.at(part.first_register + i) = inserted[i];
  }
  translator.define(instruction, std::move(whole.regs));
}

Scalar undefined_scalar(Translator& translator, const Instruction& instruction, ScalarType type, const char* what) {
  const Reg reg = translator.builder().constant(0, translator.undefined(instruction, "", what));
  return {type, reg, reg};
}

void shuffle(Translator& translator, const Instruction& instruction) {
  Scalars both = translator.scalars(instruction[0]);
  std::ranges::copy(translator.scalars(instruction[1]), std::back_inserter(both));
  Scalars result;
  for (const std::uint32_t index : std::span(instruction.operands).subspan(2)) {
    result.push_back(index < both.size()
                         ? both[index]
                         : undefined_scalar(translator, instruction, both[0].type, "leaves a component undefined"));
  }
  translator.define(instruction, registers_of(result));
}

Scalar is_index(Builder& builder, Scalar index, std::size_t wanted) {
  return equal(builder, index, integer_constant(builder, index.type, wanted));
}

void extract_dynamic(Translator& translator, const Instruction& instruction) {
  Builder& builder = translator.builder();
  const Scalars vector = translator.scalars(instruction[0]);
  const Scalar index = translator.scalar(instruction[1]);
  Scalar result = undefined_scalar(translator, instruction, vector[0].type, "has an index past the end of its vector");
  for (std::size_t i = 0; i < vector.size(); ++i) {
    result = select(builder, is_index(builder, index, i), vector[i], result);
  }
  translator.define(instruction, result);
}

void insert_dynamic(Translator& translator, const Instruction& instruction) {
  Builder& builder = translator.builder();
  Scalars vector = translator.scalars(instruction[0]);
  const Scalar component = translator.scalar(instruction[1]);
  const Scalar index = translator.scalar(instruction[2]);
  for (std::size_t i = 0; i < vector.size(); ++i) {
    vector[i] = select(builder, is_index(builder, index, i), component, vector[i]);
  }
  translator.define(instruction, vector);
}

void copy(Translator& translator, const Instruction& instruction) {
  Value value = translator.value(instruction[0]);
  if (value.variable != nullptr) {
    translator.define(instruction.result, std::move(value));
  } else {
    translator.define(instruction, std::move(value.regs));
  }
}

InstructionSet::Handler fold_booleans(Scalar (*combine)(Builder&, Scalar, Scalar)) {
  return [combine](Translator& translator, const Instruction& instruction) {
    const Scalars all = translator.scalars(instruction[0]);
    Scalar result = all.at(0);
    for (const Scalar& each : std::span(all).subspan(1)) {
      result = combine(translator.builder(), result, each);
    }
    translator.define(instruction, result);
  };
}

}  // namespace

void add_composites(InstructionSet& set) {
  for (const Op opcode : {Op::OpCompositeConstruct, Op::OpConstantComposite, Op::OpSpecConstantComposite,
                          Op::OpCompositeConstructReplicateEXT, Op::OpConstantCompositeReplicateEXT,
                          Op::OpSpecConstantCompositeReplicateEXT}) {
    set.add(opcode, construct);
  }
  set.add(Op::OpCompositeExtract, extract);
  set.add(Op::OpCompositeInsert, insert);
  set.add(Op::OpVectorShuffle, shuffle);
  set.add(Op::OpVectorExtractDynamic, extract_dynamic);
  set.add(Op::OpVectorInsertDynamic, insert_dynamic);
  for (const Op opcode : {Op::OpCopyObject, Op::OpCopyLogical, Op::OpExpectKHR, Op::OpCooperativeMatrixConvertNV}) {
    set.add(opcode, copy);
  }
  set.add_componentwise(Op::OpSelect, [](Translator& translator, const Instruction&, const Scalars& operands) {
    return select(translator.builder(), operands[0], operands[1], operands[2]);
  });
  set.add(Op::OpAll, fold_booleans(bit_and));
  set.add(Op::OpAny, fold_booleans(logical_or));
}

}  // namespace vkvet::reference
