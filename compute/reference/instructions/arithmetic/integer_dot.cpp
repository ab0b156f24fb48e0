// The dot products of SPV_KHR_integer_dot_product.

#include "compute/reference/instructions/arithmetic/integer_math.hpp"
#include "compute/reference/instructions/instruction_set.hpp"

namespace vkvet::reference {
namespace {

struct DotProduct {
  Sign of_a = Sign::kUnsigned;  // Also of the result.
  Sign of_b = Sign::kUnsigned;
  bool accumulates = false;
};

Scalar packed_dot(Builder& builder, const DotProduct& dot, Scalar a, Scalar b) {
  // Flipping a byte's top bit and subtracting it again extends the sign.
  const std::uint32_t sign_of_a = dot.of_a == Sign::kSigned ? 0x80 : 0;
  const std::uint32_t sign_of_b = dot.of_b == Sign::kSigned ? 0x80 : 0;
  const auto sum_of_products = [=](auto x, auto y) {
    const auto term = [=](int shift) {
      return (((x >> shift & 0xff) ^ sign_of_a) - sign_of_a) * (((y >> shift & 0xff) ^ sign_of_b) - sign_of_b);
    };
    return term(0) + term(8) + term(16) + term(24);
  };
  return integer_operation(builder, a, b, sum_of_products, doubts_of_product);
}

Scalar saturating_add(Builder& builder, Scalar a, Scalar b, Sign sign) {
  const Scalar wrapped = add(builder, a, b);
  const std::uint64_t all_ones = mask_of(a.type);
  if (sign == Sign::kUnsigned) {
    return select(builder, less(builder, wrapped, a, sign), integer_constant(builder, a.type, all_ones), wrapped);
  }
  const Scalar goes_down = less(builder, b, integer_constant(builder, a.type, 0), sign);
  const Scalar limit = select(builder, goes_down, integer_constant(builder, a.type, all_ones / 2 + 1),
                              integer_constant(builder, a.type, all_ones / 2));
  return select(builder, equal(builder, goes_down, less(builder, wrapped, a, sign)), wrapped, limit);
}

InstructionSet::Handler translation_of(const DotProduct& dot) {
  return [dot](Translator& translator, const Instruction& instruction) {
    Builder& builder = translator.builder();
    const ScalarType type = translator.type(instruction.type).scalar;
    const Scalars a = translator.scalars(instruction[0]);
    const Scalars b = translator.scalars(instruction[1]);
    Scalar total = integer_constant(builder, type, 0);
    for (std::size_t i = 0; i < a.size(); ++i) {
      const Scalar term = a.size() == 1 ? resized(builder, packed_dot(builder, dot, a[i], b.at(i)), type, dot.of_a)
                                        : multiply(builder, resized(builder, a[i], type, dot.of_a),
                                                   resized(builder, b.at(i), type, dot.of_b));
      total = add(builder, total, term);
    }
    if (dot.accumulates) {
      total = saturating_add(builder, total, translator.scalar(instruction[2]), dot.of_a);
    }
    translator.define(instruction, total);
  };
}

}  // namespace

void add_integer_dot_products(InstructionSet& set) {
  set.add(Op::OpUDot, translation_of({Sign::kUnsigned, Sign::kUnsigned}));
  set.add(Op::OpSDot, translation_of({Sign::kSigned, Sign::kSigned}));
  set.add(Op::OpSUDot, translation_of({Sign::kSigned, Sign::kUnsigned}));
  set.add(Op::OpUDotAccSat, translation_of({.of_a = Sign::kUnsigned, .of_b = Sign::kUnsigned, .accumulates = true}));
  set.add(Op::OpSDotAccSat, translation_of({.of_a = Sign::kSigned, .of_b = Sign::kSigned, .accumulates = true}));
  set.add(Op::OpSUDotAccSat, translation_of({.of_a = Sign::kSigned, .of_b = Sign::kUnsigned, .accumulates = true}));
}

}  // namespace vkvet::reference
