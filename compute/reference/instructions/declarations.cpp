// Constants, specialisation, calls, and the instructions that do nothing when a shader runs.

#include "compute/reference/instructions/instruction_set.hpp"
#include "compute/reference/lowering/functions.hpp"

namespace vkvet::reference {
namespace {

std::optional<std::uint64_t> specialised_value(const Translator& translator, const Instruction& instruction) {
  const auto id = translator.module().decoration(instruction.result, spv::Decoration::SpecId);
  const auto& values = translator.dispatch().specialisation;
  return id && values.contains(*id) ? std::optional(values.at(*id)) : std::nullopt;
}

void define_number(Translator& translator, const Instruction& instruction) {
  const ScalarType type = translator.type(instruction.type).scalar;
  const std::uint64_t literal = instruction[0] | (is_64_bit(type) ? std::uint64_t{instruction[1]} << 32 : 0);
  const std::uint64_t bits = specialised_value(translator, instruction).value_or(literal) & mask_of(type);
  Builder& builder = translator.builder();
  translator.define(instruction, Scalar{type, builder.constant(static_cast<std::uint32_t>(bits)),
                                        builder.constant(static_cast<std::uint32_t>(bits >> 32))});
}

void define_boolean(Translator& translator, const Instruction& instruction) {
  const bool literal = instruction.opcode == Op::OpConstantTrue || instruction.opcode == Op::OpSpecConstantTrue;
  const bool value = specialised_value(translator, instruction).value_or(literal ? 1 : 0) != 0;
  translator.define(instruction, Regs{translator.builder().constant(value ? 1 : 0)});
}

void define_zeros(Translator& translator, const Instruction& instruction, Doubt doubt) {
  const Reg zero = translator.builder().constant(0, doubt);
  Scalars zeros;
  for (const Field& field : fields_of(translator.type(instruction.type))) {
    zeros.push_back({field.type, zero, zero});
  }
  translator.define(instruction, registers_of(zeros));
}

// The operation is translated like any other, and the builder computes it at once.
void define_by_operation(Translator& translator, const Instruction& instruction) {
  Instruction operation = without_first(instruction, 1, 0);
  operation.opcode = Op{instruction[0]};
  translator.translate(operation);
}

void call(Translator& translator, const Instruction& instruction) {
  std::vector<Value> arguments;
  for (const Id argument : std::span(instruction.uses).subspan(1)) {
    arguments.push_back(translator.value(argument));
  }
  translator.define(instruction, inline_function(translator, instruction[0], arguments));
}

// A clock may say anything.
void read_clock(Translator& translator, const Instruction& instruction) {
  define_zeros(translator, instruction, kOpen);
}

}  // namespace

void add_declarations(InstructionSet& set) {
  for (const Op opcode : {Op::OpNop,
                          Op::OpCapability,
                          Op::OpExtension,
                          Op::OpExtInstImport,
                          Op::OpMemoryModel,
                          Op::OpEntryPoint,
                          Op::OpExecutionMode,
                          Op::OpExecutionModeId,
                          Op::OpString,
                          Op::OpSource,
                          Op::OpSourceContinued,
                          Op::OpSourceExtension,
                          Op::OpModuleProcessed,
                          Op::OpName,
                          Op::OpMemberName,
                          Op::OpDecorate,
                          Op::OpDecorateId,
                          Op::OpDecorateString,
                          Op::OpMemberDecorate,
                          Op::OpMemberDecorateString,
                          Op::OpLoopMerge,
                          Op::OpSelectionMerge,
                          Op::OpAssumeTrueKHR}) {
    set.add(opcode, [](Translator&, const Instruction&) {});
  }
  set.add(Op::OpConstant, define_number);
  set.add(Op::OpSpecConstant, define_number);
  for (const Op opcode : {Op::OpConstantTrue, Op::OpConstantFalse, Op::OpSpecConstantTrue, Op::OpSpecConstantFalse}) {
    set.add(opcode, define_boolean);
  }
  set.add(Op::OpConstantNull, [](Translator& translator, const Instruction& instruction) {
    define_zeros(translator, instruction, kExact);
  });
  set.add(Op::OpUndef, [](Translator& translator, const Instruction& instruction) {
    define_zeros(translator, instruction, translator.undefined(instruction, "", "has no value"));
  });
  set.add(Op::OpSpecConstantOp, define_by_operation);
  set.add(Op::OpFunctionCall, call);
  set.add(Op::OpReadClockKHR, read_clock);
}

}  // namespace vkvet::reference
