#include "compute/reference/instructions/arithmetic/integer_math.hpp"

#include <algorithm>

#include "compute/reference/machine/memory.hpp"

namespace vkvet::reference {
namespace {

// For a step with two operands and one result. `rule` takes the operands as words.
template <class Rule>
void apply_rule(Registers& registers, const Step& step, Rule rule) {
  const Doubt any = across_lanes(
      registers.width(),
      [=, a = registers.bits(step.in[0]), b = registers.bits(step.in[1]), doubts_of_a = registers.doubts(step.in[0]),
       doubts_of_b = registers.doubts(step.in[1]), out = registers.new_doubts(step.out[0])](std::size_t lane) {
        out[lane] = rule(Word{a[lane], doubts_of_a[lane]}, Word{b[lane], doubts_of_b[lane]});
        return out[lane];
      });
  registers.set_doubtful(step.out[0], any != kExact);
}

// An exact half that is all `absorbing` decides the result. One that is the opposite lets the other half through.
template <std::uint32_t kAbsorbing>
void doubts_of_bitwise(Registers& registers, const Step& step) {
  apply_rule(registers, step, [](Word a, Word b) {
    const auto half = [=](int shift) {
      const std::uint32_t code_a = a.doubt >> shift & kCodeMask;
      const std::uint32_t code_b = b.doubt >> shift & kCodeMask;
      const std::uint32_t exact_a = code_a == 0 ? a.bits >> shift & kCodeMask : 1;
      const std::uint32_t exact_b = code_b == 0 ? b.bits >> shift & kCodeMask : 1;
      const bool is_decided = exact_a == kAbsorbing || exact_b == kAbsorbing;
      const bool lets_through = exact_a == (kAbsorbing ^ kCodeMask) || exact_b == (kAbsorbing ^ kCodeMask);
      const std::uint32_t undecided = lets_through ? code_a | code_b : low_code(spread(from_codes(code_a, code_b)));
      return is_decided ? 0 : undecided;
    };
    return from_codes(half(0), half(16));
  });
}

void doubts_of_logical_or(Registers& registers, const Step& step) {
  apply_rule(registers, step, [](Word a, Word b) {
    const bool is_decided = (a.bits != 0 && a.doubt == kExact) || (b.bits != 0 && b.doubt == kExact);
    return is_decided ? kExact : worse(spread(a.doubt), spread(b.doubt));
  });
}

// A shift by 16 moves a code with its half. One by more leaves only that half's bits.
template <bool kLeft>
void doubts_of_shift(Registers& registers, const Step& step) {
  apply_rule(registers, step, [](Word x, Word shift) {
    const Doubt moved = kLeft ? x.doubt << 16 : x.doubt >> 16;
    const Doubt whole_halves = shift.bits == 0 ? x.doubt : moved;
    const Doubt own = shift.bits % 16 == 0 ? whole_halves : spread(shift.bits > 16 ? moved : x.doubt);
    return shift.doubt == kExact ? own : worse(spread(x.doubt), spread(shift.doubt));
  });
}

// Integers of up to 32 bits divide exactly as doubles, which unlike integers have a vector instruction for it.
template <class T>
T quotient_of(T a, T b) {
  const T divisor = b == 0 ? 1 : b;
  if constexpr (sizeof(T) == sizeof(std::uint32_t)) {
    return static_cast<T>(static_cast<double>(a) / static_cast<double>(divisor));
  } else {
    return a / divisor;
  }
}

std::optional<std::uint32_t> power_of_two(const Builder& builder, Scalar x) {
  const std::optional<std::uint32_t> value = is_64_bit(x.type) ? std::nullopt : builder.constant_value(x.low);
  return value && std::has_single_bit(*value) ? value : std::nullopt;
}

bool is_constant(const Builder& builder, Scalar x, std::uint32_t value) {
  return builder.constant_value(x.low) == value && (!is_64_bit(x.type) || builder.constant_value(x.high) == 0);
}

// Where the condition is open a device may take either value. `is_f32` lets two near numbers give a bound.
Compute selection(bool is_f32) {
  return vector_step([is_f32](Registers& registers, const Step& step) {
    const std::uint32_t* condition = registers.bits(step.in[0]);
    const std::uint32_t* a = registers.bits(step.in[1]);
    const std::uint32_t* b = registers.bits(step.in[2]);
    const Doubt* doubts_of_a = registers.doubts(step.in[1]);
    const Doubt* doubts_of_b = registers.doubts(step.in[2]);
    Doubt* doubts = registers.new_doubts(step.out[0]);
    Doubt any = lane_loop(registers.width(), [=, out = registers.bits(step.out[0])](std::size_t lane) {
      const std::uint32_t mask = condition[lane] != 0 ? ~0U : 0;
      out[lane] = (a[lane] & mask) | (b[lane] & ~mask);
      doubts[lane] = (doubts_of_a[lane] & mask) | (doubts_of_b[lane] & ~mask);
      return doubts[lane];
    });
    for (std::uint32_t lane = 0; registers.is_doubtful(step.in[0]) && lane < registers.width(); ++lane) {
      const Doubt of_condition = spread(registers.doubts(step.in[0])[lane]);
      if (of_condition == kExact || (a[lane] == b[lane] && doubts_of_a[lane] == doubts_of_b[lane])) {
        continue;
      }
      const Doubt of_values = worse(doubts_of_a[lane], doubts_of_b[lane]);
      const float apart = std::abs(std::bit_cast<float>(a[lane]) - std::bit_cast<float>(b[lane]));
      const bool has_bound = is_f32 && of_condition == kOpen && is_bounded(of_values);
      const Doubt of_taken = is_undefined(doubts[lane]) ? doubts[lane] : kExact;
      doubts[lane] = has_bound ? doubt_of(apart + bound_of(of_values)) : worse(of_condition, of_taken);
      any |= doubts[lane];
    }
    registers.set_doubtful(step.out[0], any != kExact);
  });
}

}  // namespace

void spread_doubts(Registers& registers, const Step& step) {
  const Reg first = step.out.front();
  Doubt* out = registers.new_doubts(first);
  std::fill_n(out, registers.width(), kExact);
  Doubt any = kExact;
  for (const Reg operand : step.in) {
    if (registers.is_doubtful(operand)) {
      any |= across_lanes(registers.width(), [=, doubts = registers.doubts(operand)](std::size_t lane) {
        out[lane] = worse(out[lane], spread(doubts[lane]));
        return out[lane];
      });
    }
  }
  for (const Reg result : step.out) {
    if (result != first) {
      std::copy_n(out, registers.width(), registers.new_doubts(result));
    }
    registers.set_doubtful(result, any != kExact);
  }
}

void doubts_of_product(Registers& registers, const Step& step) {
  apply_rule(registers, step, [](Word a, Word b) {
    const bool has_zero = (a.bits | a.doubt) == 0 || (b.bits | b.doubt) == 0;
    return has_zero ? kExact : worse(spread(a.doubt), spread(b.doubt));
  });
}

Scalar integer_constant(Builder& builder, ScalarType type, std::uint64_t value) {
  const std::uint64_t bits = value & mask_of(type);
  return {type, builder.constant(static_cast<std::uint32_t>(bits)),
          builder.constant(static_cast<std::uint32_t>(bits >> 32))};
}

Scalar resized(Builder& builder, Scalar x, ScalarType type, Sign sign) {
  if (bits_in(x.type) == bits_in(type)) {
    return {type, x.low, x.high};
  }
  const auto number = [&](std::uint64_t value) { return integer_constant(builder, ScalarType::kInt32, value); };
  Scalar word{ScalarType::kInt32, x.low};
  if (sign == Sign::kSigned && bits_in(x.type) < std::min(bits_in(type), 32U)) {
    const Scalar unused = number(32 - bits_in(x.type));
    word = shift_right(builder, shift_left(builder, word, unused), unused, Sign::kSigned);
  }
  if (is_64_bit(type)) {
    return {type, word.low, sign == Sign::kSigned ? shift_right(builder, word, number(31), sign).low : number(0).low};
  }
  return {type, bits_in(type) < 32 ? bit_and(builder, word, number(mask_of(type))).low : word.low};
}

Scalar add(Builder& builder, Scalar a, Scalar b) {
  if (is_constant(builder, a, 0) || is_constant(builder, b, 0)) {
    return is_constant(builder, b, 0) ? a : b;
  }
  return integer_operation(builder, a, b, [](auto x, auto y) { return x + y; });
}

Scalar subtract(Builder& builder, Scalar a, Scalar b) {
  return integer_operation(builder, a, b, [](auto x, auto y) { return x - y; });
}

Scalar multiply(Builder& builder, Scalar a, Scalar b) {
  if (is_constant(builder, a, 0) || is_constant(builder, b, 1)) {
    return a;
  }
  if (is_constant(builder, b, 0) || is_constant(builder, a, 1)) {
    return b;
  }
  return integer_operation(builder, a, b, [](auto x, auto y) { return x * y; }, doubts_of_product);
}

Scalar divide(Builder& builder, Scalar a, Scalar b) {
  if (const auto divisor = power_of_two(builder, b)) {
    return shift_right(builder, a, integer_constant(builder, b.type, std::countr_zero(*divisor)), Sign::kUnsigned);
  }
  return integer_operation(builder, a, b, [](auto x, auto y) { return quotient_of(x, y); });
}

Scalar remainder(Builder& builder, Scalar a, Scalar b) {
  if (const auto divisor = power_of_two(builder, b)) {
    return bit_and(builder, a, integer_constant(builder, b.type, *divisor - 1));
  }
  return integer_operation(builder, a, b, [](auto x, auto y) { return x - quotient_of(x, y) * y; });
}

Scalar bit_and(Builder& builder, Scalar a, Scalar b) {
  if (is_constant(builder, a, 0) || is_constant(builder, b, 0)) {
    return integer_constant(builder, a.type, 0);
  }
  return integer_operation(builder, a, b, [](auto x, auto y) { return x & y; }, doubts_of_bitwise<0>);
}

Scalar bit_or(Builder& builder, Scalar a, Scalar b) {
  return integer_operation(builder, a, b, [](auto x, auto y) { return x | y; }, doubts_of_bitwise<kCodeMask>);
}

Scalar logical_or(Builder& builder, Scalar a, Scalar b) {
  if (is_constant(builder, a, 1) || is_constant(builder, b, 1)) {
    return integer_constant(builder, ScalarType::kBool, 1);
  }
  return integer_operation(builder, a, b, [](auto x, auto y) { return x | y; }, doubts_of_logical_or);
}

Scalar shift_left(Builder& builder, Scalar x, Scalar bits) {
  return integer_operation(
      builder, x, bits, [](auto value, auto shift) { return value << shift % (8 * sizeof value); },
      doubts_of_shift<true>);
}

Scalar shift_right(Builder& builder, Scalar x, Scalar bits, Sign sign) {
  if (is_constant(builder, bits, 0)) {
    return x;
  }
  const auto shifted = [](auto value, auto shift) { return value >> (shift & static_cast<int>(8 * sizeof value - 1)); };
  return sign == Sign::kSigned ? integer_operation<Sign::kSigned>(builder, x, bits, shifted)
                               : integer_operation(builder, x, bits, shifted, doubts_of_shift<false>);
}

Scalar equal(Builder& builder, Scalar a, Scalar b) {
  return integer_operation(builder, a, b, [](auto x, auto y) { return x == y; });
}

Scalar less(Builder& builder, Scalar a, Scalar b, Sign sign) {
  const auto is_less = [](auto x, auto y) { return x < y; };
  return sign == Sign::kSigned ? integer_operation<Sign::kSigned>(builder, a, b, is_less)
                               : integer_operation(builder, a, b, is_less);
}

Scalar select(Builder& builder, Scalar condition, Scalar if_true, Scalar if_false) {
  if (const std::optional<std::uint32_t> known = builder.constant_value(condition.low)) {
    return *known != 0 ? if_true : if_false;
  }
  const Compute choose = selection(if_true.type == ScalarType::kF32);
  Scalar result{if_true.type, builder.compute(choose, {condition.low, if_true.low, if_false.low}, 1).front()};
  if (is_64_bit(result.type)) {
    result.high = builder.compute(choose, {condition.low, if_true.high, if_false.high}, 1).front();
  }
  return result;
}

Scalar undefined_if(Builder& builder, Scalar condition, Scalar x, Doubt undefined) {
  const Reg zero = builder.constant(0, undefined);
  return select(builder, condition, {x.type, zero, zero}, x);
}

Scalar opened_if(Builder& builder, Scalar condition, Scalar x) {
  const Reg open_zero = builder.constant(0, kOpen);
  return select(builder, condition, add(builder, x, {x.type, open_zero, open_zero}), x);
}

}  // namespace vkvet::reference
