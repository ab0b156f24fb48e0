#include "compute/reference/instructions/arithmetic/float_math.hpp"

#include "compute/reference/instructions/arithmetic/integer_math.hpp"
#include "compute/reference/lowering/translator.hpp"

namespace vkvet::reference {
namespace {

// `precision_of` returns the precision, so that the usual one can be a constant in the loop.
template <class Operation, class PrecisionOf, std::size_t... kIndex>
Compute f32_loop(Operation operation, PrecisionOf precision_of, std::index_sequence<kIndex...> /*operands*/) {
  return vector_step([=](Registers& registers, const Step& step) {
    const std::array<const std::uint32_t*, sizeof...(kIndex)> bits{registers.bits(step.in[kIndex])...};
    const std::array<const Doubt*, sizeof...(kIndex)> doubts{registers.doubts(step.in[kIndex])...};
    std::uint32_t* new_bits = registers.bits(step.out[0]);
    Doubt* new_doubts = registers.new_doubts(step.out[0]);
    const Precision precision = precision_of();
    lane_loop(registers.width(), [=](std::size_t lane) {
      const auto operand = [&](std::size_t index) {
        const Bounded<float> number{std::bit_cast<float>(bits[index][lane]), bound_of(doubts[index][lane])};
        return as_operand(number, precision);
      };
      Doubt worst = kExact;
      ((worst = worse(worst, doubts[kIndex][lane])), ...);
      const Bounded<float> result = operation(precision, operand(kIndex)...);
      new_bits[lane] = std::bit_cast<std::uint32_t>(result.value);
      new_doubts[lane] = is_bounded(worst) ? doubt_of(result.bound) : worst;
      return 0U;
    });
    // Nearly every result has a bound, so it is not worth finding out whether none does.
    registers.set_doubtful(step.out[0], true);
  });
}

template <class Operation, std::size_t... kIndex>
LaneFunction f64_function(Operation operation, const Precision& precision,
                          std::index_sequence<kIndex...> /*operands*/) {
  return [=](std::span<const LaneValue> values) {
    const Bounded<double> result =
        operation(precision, as_operand(as_number(values[kIndex], ScalarType::kF64), precision)...);
    return from_number(result, ScalarType::kF64, std::max({values[kIndex].doubt...}));
  };
}

}  // namespace

template <std::size_t kOperands, class Operation>
Scalar FloatMath::vector_operation(const std::array<Scalar, kOperands>& operands, Operation operation) const {
  constexpr auto kIndices = std::make_index_sequence<kOperands>();
  if (type_ == ScalarType::kF64) {
    return lane_operation(*builder_, {operands.begin(), operands.end()}, type_,
                          f64_function(operation, precision_, kIndices));
  }
  Regs in;
  for (const Scalar& operand : operands) {
    in.push_back(widened(*builder_, operand).low);
  }
  const auto usual = [] { return Precision(); };
  const auto own = [precision = precision_] { return precision; };
  Compute loop = precision_ == usual() ? f32_loop(operation, usual, kIndices) : f32_loop(operation, own, kIndices);
  const Scalar result{ScalarType::kF32, builder_->compute(std::move(loop), in, 1).front()};
  if (type_ == ScalarType::kF32) {
    return result;
  }
  // A compiler that fuses this operation with the next skips its rounding, whatever the mode.
  Precision final_rounding = precision_;
  final_rounding.rounds_to_even = precision_.rounds_to_even && precision_.keeps_order;
  return narrowed(*builder_, result, type_, final_rounding, /*is_accounted=*/true);
}

Scalar FloatMath::constant(double value) const {
  const Scalar bits = integer_constant(*builder_, integer_type(bits_in(type_)), float_bits(value, type_));
  return {type_, bits.low, bits.high};
}

Scalar FloatMath::add(Scalar a, Scalar b) const {
  return vector_operation<2>({a, b}, [](const Precision& precision, auto x, auto y) { return sum(x, y, precision); });
}

Scalar FloatMath::multiply(Scalar a, Scalar b) const {
  return vector_operation<2>({a, b},
                             [](const Precision& precision, auto x, auto y) { return product(x, y, precision); });
}

// A device need not fuse it, so the bound is that of both roundings.
Scalar FloatMath::multiply_add(Scalar a, Scalar b, Scalar c) const {
  if (bits_in(type_) == 16) {
    // Whether the product is exact depends on its narrowing.
    return add(multiply(a, b), c);
  }
  return vector_operation<3>({a, b, c}, [](const Precision& precision, auto x, auto y, auto z) {
    return sum(product(x, y, precision), z, precision);
  });
}

Scalar FloatMath::divide(Scalar a, Scalar b) const {
  return vector_operation<2>({a, b},
                             [](const Precision& precision, auto x, auto y) { return quotient(x, y, precision); });
}

Scalar FloatMath::min(Scalar a, Scalar b) const {
  return vector_operation<2>({a, b}, [](const Precision&, auto x, auto y) { return minimum(x, y); });
}

Scalar FloatMath::max(Scalar a, Scalar b) const {
  return vector_operation<2>({a, b}, [](const Precision&, auto x, auto y) { return maximum(x, y); });
}

Scalar FloatMath::exponential(Scalar x, double log2_of_base) const {
  return vector_operation<1>({x}, [log2_of_base](const Precision& precision, auto power) {
    return reference::exponential(power, log2_of_base, precision);
  });
}

// The sign bit is and-ed with `kept` and xor-ed with `flipped`, each 0 or 1. The bound stays.
Scalar FloatMath::with_sign_bit(Scalar x, std::uint32_t kept, std::uint32_t flipped) const {
  const std::uint32_t position = (bits_in(type_) - 1) % 32;
  const Compute change = [mask = ~((1 - kept) << position), flip = flipped << position](Registers& registers,
                                                                                        const Step& step) {
    registers.copy(step.out[0], step.in[0]);
    across_lanes(registers.width(), [=, bits = registers.bits(step.out[0])](std::size_t lane) {
      bits[lane] = (bits[lane] & mask) ^ flip;
      return 0U;
    });
  };
  Reg& top = is_64_bit(type_) ? x.high : x.low;
  top = builder_->compute(change, {top}, 1).front();
  return x;
}

Scalar FloatMath::negate(Scalar x) const { return with_sign_bit(x, /*kept=*/1, /*flipped=*/1); }

Scalar FloatMath::absolute(Scalar x) const { return with_sign_bit(x, /*kept=*/0, /*flipped=*/0); }

Scalar FloatMath::dot(std::span<const Scalar> a, std::span<const Scalar> b) const {
  Scalar total = multiply(a.front(), b.front());
  for (std::size_t i = 1; i < std::min(a.size(), b.size()); ++i) {
    total = multiply_add(a[i], b[i], total);
  }
  return total;
}

Scalar FloatMath::stepped(Scalar x, double (*round)(double)) const {
  return apply(x, x, [round](Bounded<double> operand, Bounded<double>, const Precision&) {
    const double value = round(operand.value);
    if (operand.bound == 0) {
      return Bounded<double>{value, std::isnan(value) ? kNoBound : 0};
    }
    const double above = round(operand.value + operand.bound) - value;
    const double below = value - round(operand.value - operand.bound);
    return Bounded<double>{value, magnitude(std::max(above, below))};
  });
}

Scalar FloatMath::nearest_whole(Scalar x) const {
  return apply(x, x, [](Bounded<double> operand, Bounded<double>, const Precision&) {
    const double value = std::nearbyint(operand.value);
    const double above = std::floor(operand.value + operand.bound + 0.5) - value;
    const double below = value - std::ceil(operand.value - operand.bound - 0.5);
    return Bounded<double>{value, magnitude(std::max(above, below))};
  });
}

Scalar FloatMath::apply(Scalar a, Scalar b, Function function) const {
  return lane_operation(*builder_, {a, b}, type_,
                        [type = type_, precision = precision_, function = std::move(function)](auto values) {
                          const Bounded<double> x = as_operand(as_number(values[0], type), precision);
                          const Bounded<double> y = as_operand(as_number(values[1], type), precision);
                          return from_number(function(x, y, precision), type, worse(values[0].doubt, values[1].doubt));
                        });
}

FloatMath float_math(Translator& translator, const Instruction& instruction) {
  const ScalarType type = translator.type(instruction.type).scalar;
  return {translator.builder(), type, translator.precision(instruction, type)};
}

}  // namespace vkvet::reference
