// Exponentials, logarithms, roots and trigonometry, with the precision that Vulkan asks of them. Where it only says
// that a function inherits the precision of a formula, the function is computed by that formula.

#include <numbers>

#include "compute/reference/instructions/arithmetic/float_math.hpp"
#include "compute/reference/instructions/instruction_set.hpp"

namespace vkvet::reference {
namespace {

using Number = Bounded<double>;
using Unary = Number (*)(Number, const Precision&);

// Of a function that only rises or only falls around the operand. This result's own rounding adds half a unit.
Number monotonic(double (*function)(double), Number x, float ulps, const Precision& precision) {
  const double value = function(x.value);
  float carried = 0;
  if (x.bound != 0) {
    const float above = magnitude(function(x.value + x.bound) - value);
    const float below = magnitude(function(x.value - x.bound) - value);
    carried = std::isunordered(above, below) ? kNoBound : std::max(above, below);
  }
  return rounded(value,
                 {.carried = carried,
                  .scale = magnitude(value),
                  .ulps = ulps + 0.5F,
                  .has_infinite_operand = is_infinite(x.value)},
                 precision);
}

Number exp_of(Number x, const Precision& precision) { return exponential(x, std::numbers::log2e, precision); }

Number logarithm(double (*function)(double), Number x, const Precision& precision) {
  Number result = monotonic(function, x, 3, precision);
  if (x.value + x.bound >= 0.5 && x.value - x.bound <= 2) {
    result.bound += precision.is_half() ? 0x1p-7F : 0x1p-21F;
  }
  return result;
}

Number log_of(Number x, const Precision& precision) {
  return logarithm([](double value) { return std::log(value); }, x, precision);
}

Number log2_of(Number x, const Precision& precision) {
  return logarithm([](double value) { return std::log2(value); }, x, precision);
}

Number inverse_sqrt_of(Number x, const Precision& precision) {
  return monotonic([](double value) { return 1 / std::sqrt(value); }, x, 2, precision);
}

Number sqrt_of(Number x, const Precision& precision) {
  constexpr float kUlpsOfReciprocalOfInverse = 4.5F;
  if (x.value == 0 && x.bound == 0) {
    return x;
  }
  return monotonic([](double value) { return std::sqrt(value); }, x, kUlpsOfReciprocalOfInverse, precision);
}

// Outside a single turn the specification promises nothing.
Number wave(double value, Number x, const Precision& precision) {
  const bool has_bound = magnitude(x.value) + x.bound <= std::numbers::pi_v<float>;
  return {value, has_bound ? x.bound + (precision.is_half() ? 0x1p-7F : 0x1p-11F) + precision.ulp : kNoBound};
}

Number sin_of(Number x, const Precision& precision) { return wave(std::sin(x.value), x, precision); }
Number cos_of(Number x, const Precision& precision) { return wave(std::cos(x.value), x, precision); }
Number tan_of(Number x, const Precision& precision) {
  return quotient(sin_of(x, precision), cos_of(x, precision), precision);
}

Number negative(Number x) { return {-x.value, x.bound}; }
constexpr Number kOne{1, 0};
constexpr Number kHalf{0.5, 0};

// The formula gives the bound. The value is computed without the formula's cancellation.
Number with_bound_of(double value, Number formula) { return {value, formula.bound}; }

Number sinh_of(Number x, const Precision& precision) {
  const Number difference = sum(exp_of(x, precision), negative(exp_of(negative(x), precision)), precision);
  return with_bound_of(std::sinh(x.value), product(difference, kHalf, precision));
}

Number cosh_of(Number x, const Precision& precision) {
  const Number total = sum(exp_of(x, precision), exp_of(negative(x), precision), precision);
  return with_bound_of(std::cosh(x.value), product(total, kHalf, precision));
}

Number tanh_of(Number x, const Precision& precision) {
  // Its slope is at most 1, which bounds what the operand carries far better than the formula does.
  const Number exact{x.value, 0};
  const Number formula = quotient(sinh_of(exact, precision), cosh_of(exact, precision), precision);
  return {std::tanh(x.value), formula.bound + x.bound};
}

Number atan2_of(Number y, Number x, const Precision& precision) {
  const double value = std::atan2(y.value, x.value);
  const double distance = std::hypot(x.value, y.value) - x.bound - y.bound;
  const bool crosses_cut = x.value - x.bound <= 0 && std::abs(y.value) <= y.bound;
  const float carried = distance > 0 && !crosses_cut ? magnitude((x.bound + y.bound) / distance) : kNoBound;
  return rounded(value, {.carried = carried, .scale = magnitude(value), .ulps = precision.is_half() ? 5.5F : 4096.5F},
                 precision);
}

Number atan_of(Number x, const Precision& precision) { return atan2_of(x, kOne, precision); }

// The square root of `sign` times x squared, plus `offset`.
Number root_of_square(Number x, double sign, double offset, const Precision& precision) {
  const Number square = product(x, x, precision);
  return sqrt_of(sum(Number{sign * square.value, square.bound}, {offset, 0}, precision), precision);
}

Number asin_of(Number x, const Precision& precision) {
  return atan2_of(x, root_of_square(x, -1, 1, precision), precision);
}

Number acos_of(Number x, const Precision& precision) {
  return atan2_of(root_of_square(x, -1, 1, precision), x, precision);
}

Number asinh_of(Number x, const Precision& precision) {
  return with_bound_of(std::asinh(x.value), log_of(sum(x, root_of_square(x, 1, 1, precision), precision), precision));
}

Number acosh_of(Number x, const Precision& precision) {
  return log_of(sum(x, root_of_square(x, 1, -1, precision), precision), precision);
}

Number atanh_of(Number x, const Precision& precision) {
  const Number ratio = quotient(sum(kOne, x, precision), sum(kOne, negative(x), precision), precision);
  return product(log_of(ratio, precision), kHalf, precision);
}

Number pow_of(Number x, Number y, const Precision& precision) {
  return with_bound_of(std::pow(x.value, y.value),
                       exponential(product(y, log2_of(x, precision), precision), 1, precision));
}

Scalar apply_unary(const FloatMath& math, Scalar x, Unary function) {
  return math.apply(
      x, x, [function](Number operand, Number, const Precision& precision) { return function(operand, precision); });
}

InstructionSet::ComponentHandler unary(Unary function) {
  return [function](Translator& translator, const Instruction& instruction, const Scalars& operands) {
    return apply_unary(float_math(translator, instruction), operands[0], function);
  };
}

InstructionSet::ComponentHandler binary(Number (*function)(Number, Number, const Precision&)) {
  return [function](Translator& translator, const Instruction& instruction, const Scalars& operands) {
    return float_math(translator, instruction).apply(operands[0], operands[1], function);
  };
}

InstructionSet::ComponentHandler exponential_of_base(double log2_of_base) {
  return [log2_of_base](Translator& translator, const Instruction& instruction, const Scalars& operands) {
    return float_math(translator, instruction).exponential(operands[0], log2_of_base);
  };
}

Scalar scale_by_power_of_two(Translator& translator, const Instruction& instruction, const Scalars& operands) {
  const ScalarType type = operands[0].type;
  const auto scale = [type, integer = operands[1].type,
                      precision = translator.precision(instruction, type)](std::span<const LaneValue> values) {
    constexpr std::int64_t kBeyondAnyRange = 4096;
    const auto exponent = std::clamp(sign_extended(values[1].bits, integer), -kBeyondAnyRange, kBeyondAnyRange);
    const Number power{std::ldexp(1.0, static_cast<int>(exponent)), 0};
    Number result = product(as_operand(as_number(values[0], type), precision), power, precision);
    // A device may multiply by the power, which must then be a normal number itself.
    if (power.value < precision.smallest_normal || power.value > precision.largest) {
      result.bound = kNoBound;
    }
    return from_number(result, type, worse(values[0].doubt, values[1].doubt));
  };
  return lane_operation(translator.builder(), operands, type, scale);
}

void split_exponent(Translator& translator, const Instruction& instruction) {
  const Scalars operands = translator.scalars(instruction[0]);
  const ScalarType exponent_type = translator.type(instruction.type).members.at(1).type->scalar;
  Scalars results;
  for (const ScalarType result : {operands[0].type, exponent_type}) {
    for (const Scalar& x : operands) {
      results.push_back(lane_operation(translator.builder(), {x}, result, [type = x.type, result](auto values) {
        const Number number = as_operand(as_number(values[0], type), Precision::of(type));
        int exponent = 0;
        const double fraction = std::frexp(number.value, &exponent);
        const bool is_exact = number.bound == 0 && std::isfinite(number.value);
        return LaneValue{is_float(result) ? float_bits(fraction, type) : static_cast<std::uint64_t>(exponent),
                         is_exact ? kExact : worse(kOpen, values[0].doubt)};
      }));
    }
  }
  translator.define(instruction, results);
}

}  // namespace

Scalar square_root(const FloatMath& math, Scalar x) { return apply_unary(math, x, sqrt_of); }

Scalar inverse_square_root(const FloatMath& math, Scalar x) { return apply_unary(math, x, inverse_sqrt_of); }

void add_elementary_functions(InstructionSet& set) {
  const std::initializer_list<std::pair<Glsl, Unary>> functions{
      {Glsl::kLog, log_of},   {Glsl::kLog2, log2_of},   {Glsl::kSqrt, sqrt_of},   {Glsl::kInverseSqrt, inverse_sqrt_of},
      {Glsl::kSin, sin_of},   {Glsl::kCos, cos_of},     {Glsl::kTan, tan_of},     {Glsl::kAsin, asin_of},
      {Glsl::kAcos, acos_of}, {Glsl::kAtan, atan_of},   {Glsl::kSinh, sinh_of},   {Glsl::kCosh, cosh_of},
      {Glsl::kTanh, tanh_of}, {Glsl::kAsinh, asinh_of}, {Glsl::kAcosh, acosh_of}, {Glsl::kAtanh, atanh_of}};
  for (const auto& [name, function] : functions) {
    set.add_componentwise(name, unary(function));
  }
  set.add_componentwise(Glsl::kExp, exponential_of_base(std::numbers::log2e));
  set.add_componentwise(Glsl::kExp2, exponential_of_base(1));
  set.add_componentwise(Glsl::kAtan2, binary(atan2_of));
  set.add_componentwise(Glsl::kPow, binary(pow_of));
  set.add_componentwise(Glsl::kLdexp, scale_by_power_of_two);
  set.add(Glsl::kFrexpStruct, split_exponent);
}

}  // namespace vkvet::reference
