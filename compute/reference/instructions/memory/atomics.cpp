// Atomics run in the order of the lanes. A device may take any other, so what they return is open, and so is what
// memory holds after an operation whose order matters.

#include "compute/reference/instructions/arithmetic/integer_math.hpp"
#include "compute/reference/instructions/arithmetic/lane_value.hpp"
#include "compute/reference/instructions/instruction_set.hpp"
#include "compute/reference/instructions/memory/location.hpp"

namespace vkvet::reference {
namespace {

// From what memory holds, the value and the comparator, to what memory shall hold.
using Change = std::function<LaneValue(LaneValue held, LaneValue value, LaneValue comparator)>;

struct Atomic {
  ScalarType type = ScalarType::kInt32;
  Change change;
};

LaneValue from_memory(std::span<const Word> words, ScalarType type) {
  LaneValue value;
  for (std::size_t i = 0; i < words.size(); ++i) {
    value.bits |= std::uint64_t{words[i].bits} << (32 * i);
    value.doubt =
        worse(value.doubt, type == ScalarType::kF32 ? f32_to_number_form(words[i].doubt) : spread(words[i].doubt));
  }
  return value;
}

Doubt doubt_in_memory(Doubt doubt, ScalarType type) {
  if (type == ScalarType::kF32) {
    return f32_to_bit_form(doubt);
  }
  return doubt == kExact ? kExact : worse(doubt, kOpen);
}

// A 64-bit value changes as two words, so each lane finishes both before the next starts.
void run_lane(const Atomic& atomic, Workgroup& workgroup, const Step& step, Access& access, const Reg* operands) {
  const std::uint32_t lane = access.lanes.front();
  const std::size_t count = registers_in(atomic.type);
  std::array<Word, 2> held{Word{0, kOpen}, Word{0, kOpen}};
  access.bytes = std::min(bytes_in(atomic.type), 4U);
  for (std::size_t i = 0; i < count; ++i) {
    access.displacement = 4 * i;
    workgroup.update(access, [&](Word word) { return held.at(i) = word; });
  }
  const LaneValue before = from_memory(std::span(held).first(count), atomic.type);
  const LaneValue after = atomic.change(before, read_lane(workgroup.registers(), operands, atomic.type, lane),
                                        read_lane(workgroup.registers(), operands + count, atomic.type, lane));
  for (std::size_t i = 0; i < count && (after.bits != before.bits || after.doubt != before.doubt); ++i) {
    access.displacement = 4 * i;
    const Word word{static_cast<std::uint32_t>(after.bits >> (32 * i)), doubt_in_memory(after.doubt, atomic.type)};
    workgroup.update(access, [&](Word) { return word; });
  }
  write_lane(workgroup.registers(), step.out.data(), atomic.type, lane, {before.bits, worse(before.doubt, kOpen)});
}

void emit(Translator& translator, const Instruction& instruction, Scalar value, Scalar comparator, Change change) {
  const Value pointer = translator.value(instruction[0]);
  const Atomic atomic{.type = translator.pointee(pointer).scalar, .change = std::move(change)};
  const Location location(translator, instruction, pointer, Access::Kind::kAtomic, std::min(bytes_in(atomic.type), 4U));
  Regs operands = pointer.regs;
  value.append_to(operands);
  comparator.append_to(operands);
  const Effect run = [atomic, location](Workgroup& workgroup, const Step& step) {
    location.for_each_region(workgroup, step, [&](Access& access) {
      const LaneList lanes = access.lanes;
      for (std::size_t i = 0; i < lanes.size(); ++i) {
        access.lanes = lanes.subspan(i, 1);
        run_lane(atomic, workgroup, step, access, &step.in[location.pointer_registers()]);
      }
    });
  };
  Regs result = translator.builder().effect(run, operands, registers_in(atomic.type));
  if (instruction.result != 0) {
    translator.define(instruction, std::move(result));
  }
}

ScalarType type_at_pointer(Translator& translator, const Instruction& instruction) {
  const Type& type = translator.pointee(translator.value(instruction[0]));
  if (type.kind != Type::Kind::kScalar) {
    throw Undecided("the reference lacks atomics on vectors");
  }
  return type.scalar;
}

using OperandOf = Scalar (*)(Translator&, const Instruction&);

Scalar last_operand(Translator& translator, const Instruction& instruction) {
  type_at_pointer(translator, instruction);
  return translator.scalar(instruction.operands.back());
}

Scalar negated_operand(Translator& translator, const Instruction& instruction) {
  const Scalar value = last_operand(translator, instruction);
  return subtract(translator.builder(), integer_constant(translator.builder(), value.type, 0), value);
}

template <int kValue>
Scalar fixed_operand(Translator& translator, const Instruction& instruction) {
  return integer_constant(translator.builder(), type_at_pointer(translator, instruction), kValue);
}

InstructionSet::Handler combining(Combination how, OperandOf operand_of = last_operand) {
  return [how, operand_of](Translator& translator, const Instruction& instruction) {
    const Scalar operand = operand_of(translator, instruction);
    emit(translator, instruction, operand, operand,
         [how, type = operand.type](LaneValue held, LaneValue value, LaneValue) {
           return combine(how, type, Precision::of(type), held, value);
         });
  };
}

LaneValue as_last_of_many(LaneValue value) { return {value.bits, worse(value.doubt, kOpen)}; }

void exchange(Translator& translator, const Instruction& instruction) {
  const Scalar operand = last_operand(translator, instruction);
  emit(translator, instruction, operand, operand,
       [](LaneValue, LaneValue value, LaneValue) { return as_last_of_many(value); });
}

void compare_exchange(Translator& translator, const Instruction& instruction) {
  emit(translator, instruction, translator.scalar(instruction[4]), last_operand(translator, instruction),
       [](LaneValue held, LaneValue value, LaneValue comparator) {
         return as_last_of_many(held.bits == comparator.bits ? value : held);
       });
}

void load(Translator& translator, const Instruction& instruction) {
  const Scalar unused = fixed_operand<0>(translator, instruction);
  emit(translator, instruction, unused, unused, [](LaneValue held, LaneValue, LaneValue) { return held; });
}

}  // namespace

void add_atomics(InstructionSet& set) {
  set.add(Op::OpAtomicLoad, load);
  set.add(Op::OpAtomicStore, exchange);
  set.add(Op::OpAtomicExchange, exchange);
  set.add(Op::OpAtomicCompareExchange, compare_exchange);
  set.add(Op::OpAtomicIIncrement, combining(Combination::kAdd, fixed_operand<1>));
  set.add(Op::OpAtomicIDecrement, combining(Combination::kAdd, fixed_operand<-1>));
  set.add(Op::OpAtomicISub, combining(Combination::kAdd, negated_operand));
  const std::initializer_list<std::pair<Op, Combination>> combinations{
      {Op::OpAtomicIAdd, Combination::kAdd},       {Op::OpAtomicFAddEXT, Combination::kAdd},
      {Op::OpAtomicUMin, Combination::kMin},       {Op::OpAtomicFMinEXT, Combination::kMin},
      {Op::OpAtomicUMax, Combination::kMax},       {Op::OpAtomicFMaxEXT, Combination::kMax},
      {Op::OpAtomicSMin, Combination::kSignedMin}, {Op::OpAtomicSMax, Combination::kSignedMax},
      {Op::OpAtomicAnd, Combination::kAnd},        {Op::OpAtomicOr, Combination::kOr},
      {Op::OpAtomicXor, Combination::kXor}};
  for (const auto& [opcode, how] : combinations) {
    set.add(opcode, combining(how));
  }
}

}  // namespace vkvet::reference
