// Arithmetic and comparisons on integers and booleans.

#include "compute/reference/instructions/arithmetic/integer_math.hpp"
#include "compute/reference/instructions/instruction_set.hpp"

namespace vkvet::reference {
namespace {

using Binary = std::function<Scalar(Builder&, Scalar, Scalar)>;

InstructionSet::ComponentHandler binary(Binary emit) {
  return [emit = std::move(emit)](Translator& translator, const Instruction&, const Scalars& operands) {
    return emit(translator.builder(), operands.front(), operands.back());
  };
}

Scalar zero_like(Builder& builder, Scalar x) { return integer_constant(builder, x.type, 0); }
Scalar is_negative(Builder& builder, Scalar x) { return less(builder, x, zero_like(builder, x), Sign::kSigned); }
Scalar negated(Builder& builder, Scalar x) { return subtract(builder, zero_like(builder, x), x); }
Scalar logical_not(Builder& builder, Scalar x) { return equal(builder, x, zero_like(builder, x)); }
Scalar not_equal(Builder& builder, Scalar a, Scalar b) { return logical_not(builder, equal(builder, a, b)); }

Scalar negated_if(Builder& builder, Scalar condition, Scalar x) {
  return select(builder, condition, negated(builder, x), x);
}

Scalar absolute(Builder& builder, Scalar x) { return negated_if(builder, is_negative(builder, x), x); }

Scalar signs_differ(Builder& builder, Scalar a, Scalar b) {
  return not_equal(builder, is_negative(builder, a), is_negative(builder, b));
}

Scalar signed_quotient(Builder& builder, Scalar a, Scalar b) {
  return negated_if(builder, signs_differ(builder, a, b), divide(builder, absolute(builder, a), absolute(builder, b)));
}

// Vulkan leaves a remainder with a negative operand to the device, unless the program enables maintenance8.
Scalar signed_remainder(Builder& builder, Scalar a, Scalar b, bool takes_sign_of_divisor) {
  const Scalar size = remainder(builder, absolute(builder, a), absolute(builder, b));
  Scalar result = negated_if(builder, is_negative(builder, a), size);
  if (takes_sign_of_divisor) {
    const Scalar is_inexact = not_equal(builder, size, zero_like(builder, size));
    result =
        select(builder, bit_and(builder, is_inexact, signs_differ(builder, a, b)), add(builder, result, b), result);
  }
  return opened_if(builder, logical_or(builder, is_negative(builder, a), is_negative(builder, b)), result);
}

InstructionSet::ComponentHandler division(Binary emit) {
  return [emit = std::move(emit)](Translator& translator, const Instruction& instruction, const Scalars& operands) {
    Builder& builder = translator.builder();
    return undefined_if(builder, logical_not(builder, operands[1]), emit(builder, operands[0], operands[1]),
                        translator.undefined(instruction, "", "divides by zero"));
  };
}

Scalar high_half_of_product(Builder& builder, Scalar a, Scalar b, Sign sign) {
  if (is_64_bit(a.type)) {
    throw Undecided("the reference lacks extended multiplication of 64 bits");
  }
  const Scalar whole =
      multiply(builder, resized(builder, a, ScalarType::kInt64, sign), resized(builder, b, ScalarType::kInt64, sign));
  if (a.type == ScalarType::kInt32) {
    return {a.type, whole.high};
  }
  const Scalar width = integer_constant(builder, ScalarType::kInt32, bits_in(a.type));
  return resized(builder, shift_right(builder, whole, width, sign), a.type, sign);
}

// The result is a struct of the low halves and the high halves.
InstructionSet::Handler extended(Binary low, Binary high) {
  return [low = std::move(low), high = std::move(high)](Translator& translator, const Instruction& instruction) {
    const Scalars a = translator.scalars(instruction[0]);
    const Scalars b = translator.scalars(instruction[1]);
    Scalars result;
    for (const Binary* half : {&low, &high}) {
      for (std::size_t i = 0; i < a.size(); ++i) {
        result.push_back((*half)(translator.builder(), a[i], b.at(i)));
      }
    }
    translator.define(instruction, result);
  };
}

Scalar as_number(Builder& builder, Scalar flag, ScalarType type) {
  return resized(builder, {ScalarType::kInt32, flag.low}, type, Sign::kUnsigned);
}

Scalar smaller(Builder& builder, Scalar a, Scalar b, Sign sign) {
  return select(builder, less(builder, b, a, sign), b, a);
}

Scalar larger(Builder& builder, Scalar a, Scalar b, Sign sign) {
  return select(builder, less(builder, a, b, sign), b, a);
}

void add_extremes(InstructionSet& set, Sign sign, Glsl min, Glsl max, Glsl clamp) {
  set.add_componentwise(min,
                        binary([=](Builder& builder, Scalar a, Scalar b) { return smaller(builder, a, b, sign); }));
  set.add_componentwise(max, binary([=](Builder& builder, Scalar a, Scalar b) { return larger(builder, a, b, sign); }));
  set.add_componentwise(clamp, [=](Translator& translator, const Instruction& instruction, const Scalars& operands) {
    Builder& builder = translator.builder();
    const Scalar clamped = smaller(builder, larger(builder, operands[0], operands[1], sign), operands[2], sign);
    return undefined_if(builder, less(builder, operands[2], operands[1], sign), clamped,
                        translator.undefined(instruction, "", "clamps to a range whose ends are crossed"));
  });
}

struct Orderings {
  Op less;
  Op greater;
  Op less_or_equal;
  Op greater_or_equal;
};

void add_orderings(InstructionSet& set, Sign sign, const Orderings& opcodes) {
  const auto ordering = [sign](bool swaps, bool negates) {
    return binary([=](Builder& builder, Scalar a, Scalar b) {
      const Scalar is_less = swaps ? less(builder, b, a, sign) : less(builder, a, b, sign);
      return negates ? logical_not(builder, is_less) : is_less;
    });
  };
  set.add_componentwise(opcodes.less, ordering(/*swaps=*/false, /*negates=*/false));
  set.add_componentwise(opcodes.greater, ordering(/*swaps=*/true, /*negates=*/false));
  set.add_componentwise(opcodes.less_or_equal, ordering(/*swaps=*/true, /*negates=*/true));
  set.add_componentwise(opcodes.greater_or_equal, ordering(/*swaps=*/false, /*negates=*/true));
}

void add_extended_arithmetic(InstructionSet& set) {
  set.add(Op::OpIAddCarry, extended(add, [](Builder& builder, Scalar a, Scalar b) {
            return as_number(builder, less(builder, add(builder, a, b), a, Sign::kUnsigned), a.type);
          }));
  set.add(Op::OpISubBorrow, extended(subtract, [](Builder& builder, Scalar a, Scalar b) {
            return as_number(builder, less(builder, a, b, Sign::kUnsigned), a.type);
          }));
  set.add(Op::OpUMulExtended, extended(multiply, [](Builder& builder, Scalar a, Scalar b) {
            return high_half_of_product(builder, a, b, Sign::kUnsigned);
          }));
  set.add(Op::OpSMulExtended, extended(multiply, [](Builder& builder, Scalar a, Scalar b) {
            return high_half_of_product(builder, a, b, Sign::kSigned);
          }));
}

}  // namespace

void add_integer_arithmetic(InstructionSet& set) {
  set.add_componentwise(Op::OpIAdd, binary(add));
  set.add_componentwise(Op::OpISub, binary(subtract));
  set.add_componentwise(Op::OpIMul, binary(multiply));
  set.add_componentwise(Op::OpUDiv, division(divide));
  set.add_componentwise(Op::OpUMod, division(remainder));
  set.add_componentwise(Op::OpSDiv, division(signed_quotient));
  set.add_componentwise(Op::OpSRem, division([](Builder& builder, Scalar a, Scalar b) {
                          return signed_remainder(builder, a, b, /*takes_sign_of_divisor=*/false);
                        }));
  set.add_componentwise(Op::OpSMod, division([](Builder& builder, Scalar a, Scalar b) {
                          return signed_remainder(builder, a, b, /*takes_sign_of_divisor=*/true);
                        }));
  set.add_componentwise(Op::OpSNegate, binary([](Builder& builder, Scalar x, Scalar) { return negated(builder, x); }));
  set.add_componentwise(Glsl::kSAbs, binary([](Builder& builder, Scalar x, Scalar) { return absolute(builder, x); }));
  set.add_componentwise(Glsl::kSSign, binary([](Builder& builder, Scalar x, Scalar) {
                          const Scalar one = integer_constant(builder, x.type, 1);
                          const Scalar at_most_one = smaller(builder, x, one, Sign::kSigned);
                          return larger(builder, at_most_one, negated(builder, one), Sign::kSigned);
                        }));
  add_extremes(set, Sign::kUnsigned, Glsl::kUMin, Glsl::kUMax, Glsl::kUClamp);
  add_extremes(set, Sign::kSigned, Glsl::kSMin, Glsl::kSMax, Glsl::kSClamp);
  add_extended_arithmetic(set);
}

void add_integer_comparisons(InstructionSet& set) {
  set.add_componentwise(Op::OpIEqual, binary(equal));
  set.add_componentwise(Op::OpINotEqual, binary(not_equal));
  add_orderings(set, Sign::kUnsigned,
                {Op::OpULessThan, Op::OpUGreaterThan, Op::OpULessThanEqual, Op::OpUGreaterThanEqual});
  add_orderings(set, Sign::kSigned,
                {Op::OpSLessThan, Op::OpSGreaterThan, Op::OpSLessThanEqual, Op::OpSGreaterThanEqual});
  set.add_componentwise(Op::OpLogicalEqual, binary(equal));
  set.add_componentwise(Op::OpLogicalNotEqual, binary(not_equal));
  set.add_componentwise(Op::OpLogicalAnd, binary(bit_and));
  set.add_componentwise(Op::OpLogicalOr, binary(logical_or));
  set.add_componentwise(Op::OpLogicalNot,
                        binary([](Builder& builder, Scalar x, Scalar) { return logical_not(builder, x); }));
}

}  // namespace vkvet::reference
