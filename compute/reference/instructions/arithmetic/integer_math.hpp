#pragma once

// Emits operations on integers and booleans.

#include <type_traits>

#include "compute/reference/lowering/builder.hpp"
#include "compute/reference/lowering/value.hpp"

namespace vkvet::reference {

enum class Sign { kUnsigned, kSigned };

// Sets the doubts of a step's results from those of its operands.
using DoubtRule = void (*)(Registers&, const Step&);

// Every bit of the result depends on every bit of the operands.
void spread_doubts(Registers& registers, const Step& step);
// The same, but an exact zero gives an exact result.
void doubts_of_product(Registers& registers, const Step& step);

Scalar integer_constant(Builder& builder, ScalarType type, std::uint64_t value);

// Truncates or extends.
Scalar resized(Builder& builder, Scalar x, ScalarType type, Sign sign);

// `function` takes two integers of 32 or of 64 bits, to which narrower ones are extended, and must accept any values.
// The result has the type of `a`, or is a boolean if the function returns one.
template <Sign kSign = Sign::kUnsigned, class Function>
Scalar integer_operation(Builder& builder, Scalar a, Scalar b, Function function, DoubtRule rule = spread_doubts) {
  using Narrow = std::conditional_t<kSign == Sign::kSigned, std::int32_t, std::uint32_t>;
  using Wide = std::conditional_t<kSign == Sign::kSigned, std::int64_t, std::uint64_t>;
  const ScalarType result = std::is_same_v<decltype(function(Narrow(), Narrow())), bool> ? ScalarType::kBool : a.type;
  if (is_64_bit(a.type)) {
    const Compute wide = [function](Registers& registers, const Step& step) {
      const auto operand = [&](std::size_t first, std::uint32_t lane) {
        return static_cast<Wide>(registers.bits(step.in[first])[lane] |
                                 std::uint64_t{registers.bits(step.in[first + 1])[lane]} << 32);
      };
      for (std::uint32_t lane = 0; lane < registers.width(); ++lane) {
        const auto value = static_cast<std::uint64_t>(function(operand(0, lane), operand(2, lane)));
        registers.bits(step.out.back())[lane] = static_cast<std::uint32_t>(value >> 32);
        registers.bits(step.out.front())[lane] = static_cast<std::uint32_t>(value);
      }
      spread_doubts(registers, step);
    };
    const Regs operands = registers_of({a, resized(builder, b, ScalarType::kInt64, kSign)});
    return Scalar::from(result, builder.compute(wide, operands, registers_in(result)));
  }
  const std::uint32_t unused = kSign == Sign::kSigned ? 32 - bits_in(a.type) : 0;
  const auto mask = static_cast<std::uint32_t>(mask_of(result));
  const Compute narrow = vector_step([=](Registers& registers, const Step& step) {
    lane_loop(registers.width(), [=, x = registers.bits(step.in[0]), y = registers.bits(step.in[1]),
                                  out = registers.bits(step.out[0])](std::size_t lane) {
      const auto extended = [=](std::uint32_t bits) {
        return kSign == Sign::kSigned ? static_cast<Narrow>(bits << unused) >> unused : static_cast<Narrow>(bits);
      };
      out[lane] = static_cast<std::uint32_t>(function(extended(x[lane]), extended(y[lane]))) & mask;
      return 0U;
    });
    registers.set_doubtful(step.out[0], false);
    if (registers.is_doubtful(step.in[0]) || registers.is_doubtful(step.in[1])) {
      rule(registers, step);
    }
  });
  return Scalar::from(result, builder.compute(narrow, {a.low, b.low}, 1));
}

Scalar add(Builder& builder, Scalar a, Scalar b);
Scalar subtract(Builder& builder, Scalar a, Scalar b);
Scalar multiply(Builder& builder, Scalar a, Scalar b);
// These two are unsigned, and give any value for a divisor of zero.
Scalar divide(Builder& builder, Scalar a, Scalar b);
Scalar remainder(Builder& builder, Scalar a, Scalar b);

Scalar bit_and(Builder& builder, Scalar a, Scalar b);
Scalar bit_or(Builder& builder, Scalar a, Scalar b);
Scalar logical_or(Builder& builder, Scalar a, Scalar b);
// These two give any value for a shift by the type's width or more.
Scalar shift_left(Builder& builder, Scalar x, Scalar bits);
Scalar shift_right(Builder& builder, Scalar x, Scalar bits, Sign sign);

Scalar equal(Builder& builder, Scalar a, Scalar b);
Scalar less(Builder& builder, Scalar a, Scalar b, Sign sign);

// Of any type.
Scalar select(Builder& builder, Scalar condition, Scalar if_true, Scalar if_false);

// The integer `x`, but undefined or open in the lanes where the condition holds.
Scalar undefined_if(Builder& builder, Scalar condition, Scalar x, Doubt undefined);
Scalar opened_if(Builder& builder, Scalar condition, Scalar x);

}  // namespace vkvet::reference
