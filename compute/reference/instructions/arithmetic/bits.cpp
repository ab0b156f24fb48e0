// Operations on the bits of integers.

#include "compute/reference/instructions/arithmetic/integer_math.hpp"
#include "compute/reference/instructions/instruction_set.hpp"

namespace vkvet::reference {
namespace {

Scalar as_word(Builder& builder, Scalar x) { return resized(builder, x, ScalarType::kInt32, Sign::kUnsigned); }

Scalar bit_xor(Builder& builder, Scalar a, Scalar b) {
  return integer_operation(builder, a, b, [](auto x, auto y) { return x ^ y; });
}

Scalar bit_not(Builder& builder, Scalar x) {
  return bit_xor(builder, x, integer_constant(builder, x.type, ~std::uint64_t{0}));
}

Scalar shift(Translator& translator, const Instruction& instruction, const Scalars& operands) {
  Builder& builder = translator.builder();
  const Scalar x = operands[0];
  const Scalar bits = as_word(builder, operands[1]);
  const Sign sign = instruction.opcode == Op::OpShiftRightArithmetic ? Sign::kSigned : Sign::kUnsigned;
  const Scalar shifted =
      instruction.opcode == Op::OpShiftLeftLogical ? shift_left(builder, x, bits) : shift_right(builder, x, bits, sign);
  const Scalar too_far =
      less(builder, integer_constant(builder, bits.type, bits_in(x.type) - 1), bits, Sign::kUnsigned);
  return undefined_if(builder, too_far, shifted,
                      translator.undefined(instruction, "", "shifts by the width of its operand or more"));
}

struct BitField {
  Scalar offset;
  Scalar count;
  Scalar low_mask;  // `count` ones.
  Scalar is_outside;
};

// The offset and the count are the last two operands.
BitField bit_field(Builder& builder, const Scalars& operands) {
  const ScalarType type = operands.front().type;
  BitField field{.offset = as_word(builder, operands[operands.size() - 2]), .count = as_word(builder, operands.back())};
  field.low_mask =
      integer_operation(builder, integer_constant(builder, type, 1), field.count,
                        [](auto one, auto count) { return (count < 8 * sizeof one ? one << count : 0) - one; });
  field.is_outside = integer_operation(
      builder, field.offset, field.count,
      [width = bits_in(type)](auto offset, auto count) { return offset > width || count > width - offset; });
  return field;
}

Scalar within_operand(Translator& translator, const Instruction& instruction, const BitField& field, Scalar result) {
  return undefined_if(translator.builder(), field.is_outside, result,
                      translator.undefined(instruction, "", "names bits beyond the width of its operand"));
}

Scalar extract_field(Translator& translator, const Instruction& instruction, const Scalars& operands) {
  Builder& builder = translator.builder();
  const BitField field = bit_field(builder, operands);
  Scalar result = bit_and(builder, shift_right(builder, operands[0], field.offset, Sign::kUnsigned), field.low_mask);
  if (instruction.opcode == Op::OpBitFieldSExtract) {
    result = integer_operation(builder, result, field.low_mask,
                               [](auto bits, auto mask) { return bits > mask / 2 ? bits | ~mask : bits; });
  }
  return within_operand(translator, instruction, field, result);
}

Scalar insert_field(Translator& translator, const Instruction& instruction, const Scalars& operands) {
  Builder& builder = translator.builder();
  const BitField field = bit_field(builder, operands);
  const Scalar mask = shift_left(builder, field.low_mask, field.offset);
  const Scalar kept = bit_and(builder, operands[0], bit_not(builder, mask));
  const Scalar inserted = bit_and(builder, shift_left(builder, operands[1], field.offset), mask);
  return within_operand(translator, instruction, field, bit_or(builder, kept, inserted));
}

// `function` takes the value and its type's width.
template <class Function>
InstructionSet::ComponentHandler of_bits(Function function) {
  return [function](Translator& translator, const Instruction& instruction, const Scalars& operands) {
    Builder& builder = translator.builder();
    const Scalar width = integer_constant(builder, ScalarType::kInt32, bits_in(operands[0].type));
    return resized(builder, integer_operation(builder, operands[0], width, function),
                   translator.type(instruction.type).scalar, Sign::kSigned);
  };
}

template <class T>
T highest_bit(T bits) {
  return static_cast<T>(std::bit_width(bits)) - 1;
}

InstructionSet::ComponentHandler bitwise(Scalar (*emit)(Builder&, Scalar, Scalar)) {
  return [emit](Translator& translator, const Instruction&, const Scalars& operands) {
    return emit(translator.builder(), operands[0], operands[1]);
  };
}

}  // namespace

void add_bit_operations(InstructionSet& set) {
  set.add_componentwise(Op::OpBitwiseAnd, bitwise(bit_and));
  set.add_componentwise(Op::OpBitwiseOr, bitwise(bit_or));
  set.add_componentwise(Op::OpBitwiseXor, bitwise(bit_xor));
  set.add_componentwise(Op::OpNot, [](Translator& translator, const Instruction&, const Scalars& operands) {
    return bit_not(translator.builder(), operands[0]);
  });
  for (const Op opcode : {Op::OpShiftLeftLogical, Op::OpShiftRightLogical, Op::OpShiftRightArithmetic}) {
    set.add_componentwise(opcode, shift);
  }
  set.add_componentwise(Op::OpBitFieldUExtract, extract_field);
  set.add_componentwise(Op::OpBitFieldSExtract, extract_field);
  set.add_componentwise(Op::OpBitFieldInsert, insert_field);
  set.add_componentwise(Op::OpBitCount, of_bits([](auto bits, auto) { return std::popcount(bits); }));
  set.add_componentwise(Op::OpBitReverse, of_bits([](auto bits, auto width) {
                          decltype(bits) reversed = 0;
                          for (decltype(width) bit = 0; bit < width; ++bit) {
                            reversed = reversed << 1 | (bits >> bit & 1);
                          }
                          return reversed;
                        }));
  set.add_componentwise(Glsl::kFindILsb, of_bits([](auto bits, auto) { return highest_bit(bits & (~bits + 1)); }));
  set.add_componentwise(Glsl::kFindUMsb, of_bits([](auto bits, auto) { return highest_bit(bits); }));
  set.add_componentwise(Glsl::kFindSMsb, of_bits([](auto bits, auto width) {
                          return highest_bit((bits >> (width - 1)) != 0 ? ~bits : bits);
                        }));
}

}  // namespace vkvet::reference
