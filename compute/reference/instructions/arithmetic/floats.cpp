// Arithmetic, rounding and comparisons on floats.

#include <numbers>

#include "compute/reference/instructions/arithmetic/float_math.hpp"
#include "compute/reference/instructions/arithmetic/integer_math.hpp"
#include "compute/reference/instructions/instruction_set.hpp"

namespace vkvet::reference {
namespace {

using Formula = std::function<Scalar(const FloatMath&, const Scalars&)>;

template <class Name>
void add_formula(InstructionSet& set, Name name, Formula formula) {
  set.add_componentwise(name, [formula = std::move(formula)](Translator& translator, const Instruction& instruction,
                                                             const Scalars& operands) {
    return formula(float_math(translator, instruction), operands);
  });
}

Formula binary(Scalar (FloatMath::*operation)(Scalar, Scalar) const) {
  return [operation](const FloatMath& math, const Scalars& x) { return (math.*operation)(x[0], x[1]); };
}

Formula stepped(double (*round)(double)) {
  return [round](const FloatMath& math, const Scalars& x) { return math.stepped(x[0], round); };
}

double floor_of(double x) { return std::floor(x); }
double trunc_of(double x) { return std::trunc(x); }
double nearest_even(double x) { return std::nearbyint(x); }

// The constant is rounded too, and a device may have rounded it otherwise.
Formula scaled_by(double factor) {
  return [factor](const FloatMath& math, const Scalars& x) {
    return math.apply(x[0], x[0], [factor](Bounded<double> a, Bounded<double>, const Precision& precision) {
      return product(a, {factor, precision.ulp * magnitude(factor)}, precision);
    });
  };
}

Formula remainder_by(double (*round)(double)) {
  return [round](const FloatMath& math, const Scalars& x) {
    return math.subtract(x[0], math.multiply(x[1], math.stepped(math.divide(x[0], x[1]), round)));
  };
}

Scalar mix(const FloatMath& math, const Scalars& x) {
  // Devices also compute x + (y - x) * a, which rounds at the size of the difference. A term of zero allows for that.
  const Scalar other_form = math.multiply(math.subtract(x[1], x[0]), x[2]);
  const Scalar allowance = math.add(other_form, math.negate(other_form));
  return math.add(math.multiply_add(x[0], math.subtract(math.constant(1), x[2]), math.multiply(x[1], x[2])), allowance);
}

Scalar smooth_step(const FloatMath& math, const Scalars& x) {
  const Scalar position = math.divide(math.subtract(x[2], x[0]), math.subtract(x[1], x[0]));
  const Scalar t = math.clamp(position, math.constant(0), math.constant(1));
  return math.multiply(math.multiply(t, t), math.multiply_add(t, math.constant(-2), math.constant(3)));
}

// Which of the four outcomes of a comparison make it true.
struct Outcomes {
  bool less = false;
  bool equal = false;
  bool greater = false;
  bool unordered = false;
};

template <class T>
LaneValue compared(const Outcomes& outcomes, Bounded<T> a, Bounded<T> b, Doubt worst) {
  const bool holds = (outcomes.less && a.value < b.value) || (outcomes.equal && a.value == b.value) ||
                     (outcomes.greater && a.value > b.value) ||
                     (outcomes.unordered && std::isunordered(a.value, b.value));
  const Doubt of_order = is_order_certain(a, b) ? kExact : kOpen;
  return {holds ? 1U : 0U, is_bounded(worst) ? of_order : worst};
}

Scalar compare(Builder& builder, const Outcomes& outcomes, const Precision& precision, Scalar a, Scalar b) {
  if (a.type == ScalarType::kF64) {
    return lane_operation(builder, {a, b}, ScalarType::kBool, [outcomes](std::span<const LaneValue> x) {
      return compared(outcomes, as_number(x[0], ScalarType::kF64), as_number(x[1], ScalarType::kF64),
                      worse(x[0].doubt, x[1].doubt));
    });
  }
  const Compute loop = [outcomes, precision](Registers& registers, const Step& step) {
    const Doubt any =
        across_lanes(registers.width(), [=, x = registers.bits(step.in[0]), y = registers.bits(step.in[1]),
                                         doubts_of_x = registers.doubts(step.in[0]),
                                         doubts_of_y = registers.doubts(step.in[1]), bits = registers.bits(step.out[0]),
                                         doubts = registers.new_doubts(step.out[0])](std::size_t lane) {
          const auto operand = [&](std::uint32_t word, Doubt doubt) {
            return as_operand(Bounded<float>{std::bit_cast<float>(word), bound_of(doubt)}, precision);
          };
          const LaneValue result =
              compared(outcomes, operand(x[lane], doubts_of_x[lane]), operand(y[lane], doubts_of_y[lane]),
                       worse(doubts_of_x[lane], doubts_of_y[lane]));
          bits[lane] = static_cast<std::uint32_t>(result.bits);
          doubts[lane] = result.doubt;
          return result.doubt;
        });
    registers.set_doubtful(step.out[0], any != kExact);
  };
  return Scalar::from(ScalarType::kBool, builder.compute(loop, {widened(builder, a).low, widened(builder, b).low}, 1));
}

void add_comparison(InstructionSet& set, Op ordered, Op unordered, Outcomes outcomes) {
  for (const Op opcode : {ordered, unordered}) {
    outcomes.unordered = opcode == unordered;
    set.add_componentwise(opcode, [outcomes](Translator& translator, const Instruction& instruction, const Scalars& x) {
      return compare(translator.builder(), outcomes, translator.precision(instruction, x[0].type), x[0], x[1]);
    });
  }
}

// A device may assume that there is no NaN.
Scalar classify(Translator& translator, const Instruction& instruction, const Scalars& operands) {
  const bool asks_for_nan = instruction.opcode == Op::OpIsNan;
  return lane_operation(translator.builder(), operands, ScalarType::kBool,
                        [type = operands[0].type, asks_for_nan](std::span<const LaneValue> x) {
                          const double value = float_value(x[0].bits, type);
                          const bool holds = asks_for_nan ? std::isnan(value) : std::isinf(value);
                          const Doubt own = std::isnan(value) ? kOpen : kExact;
                          return LaneValue{holds ? 1U : 0U, is_bounded(x[0].doubt) ? own : x[0].doubt};
                        });
}

void split_whole_part(Translator& translator, const Instruction& instruction) {
  const Scalars operands = translator.scalars(instruction[0]);
  const FloatMath math(translator.builder(), operands[0].type, translator.precision(instruction, operands[0].type));
  Scalars fractions;
  Scalars wholes;
  for (const Scalar& x : operands) {
    wholes.push_back(math.stepped(x, trunc_of));
    fractions.push_back(math.subtract(x, wholes.back()));
  }
  fractions.insert(fractions.end(), wholes.begin(), wholes.end());
  translator.define(instruction, fractions);
}

void add_rounding(InstructionSet& set) {
  add_formula(set, Glsl::kFloor, stepped(floor_of));
  add_formula(set, Glsl::kTrunc, stepped(trunc_of));
  add_formula(set, Glsl::kCeil, stepped([](double x) { return std::ceil(x); }));
  add_formula(set, Glsl::kRoundEven, stepped(nearest_even));
  add_formula(set, Glsl::kRound, [](const FloatMath& math, const Scalars& x) { return math.nearest_whole(x[0]); });
  add_formula(set, Glsl::kFSign, stepped([](double x) { return x == 0 || std::isnan(x) ? x : std::copysign(1, x); }));
  add_formula(set, Glsl::kFract, [](const FloatMath& math, const Scalars& x) {
    return math.subtract(x[0], math.stepped(x[0], floor_of));
  });
  add_formula(set, Op::OpFMod, remainder_by(floor_of));
  add_formula(set, Op::OpFRem, remainder_by(trunc_of));
  set.add(Glsl::kModfStruct, split_whole_part);
}

}  // namespace

Scalar FloatMath::less(Scalar a, Scalar b) const { return compare(*builder_, {.less = true}, precision_, a, b); }

void add_float_arithmetic(InstructionSet& set) {
  add_formula(set, Op::OpFAdd, binary(&FloatMath::add));
  add_formula(set, Op::OpFSub, binary(&FloatMath::subtract));
  add_formula(set, Op::OpFMul, binary(&FloatMath::multiply));
  add_formula(set, Op::OpVectorTimesScalar, binary(&FloatMath::multiply));
  add_formula(set, Op::OpFDiv, binary(&FloatMath::divide));
  add_formula(set, Op::OpFNegate, [](const FloatMath& math, const Scalars& x) { return math.negate(x[0]); });
  add_formula(set, Glsl::kFAbs, [](const FloatMath& math, const Scalars& x) { return math.absolute(x[0]); });
  const Formula multiply_add = [](const FloatMath& math, const Scalars& x) {
    return math.multiply_add(x[0], x[1], x[2]);
  };
  add_formula(set, Glsl::kFma, multiply_add);
  add_formula(set, Op::OpFmaKHR, multiply_add);
  const Formula clamp = [](const FloatMath& math, const Scalars& x) { return math.clamp(x[0], x[1], x[2]); };
  add_formula(set, Glsl::kFClamp, clamp);
  add_formula(set, Glsl::kNClamp, clamp);
  add_formula(set, Glsl::kFMin, binary(&FloatMath::min));
  add_formula(set, Glsl::kNMin, binary(&FloatMath::min));
  add_formula(set, Glsl::kFMax, binary(&FloatMath::max));
  add_formula(set, Glsl::kNMax, binary(&FloatMath::max));
  add_formula(set, Glsl::kFMix, mix);
  add_formula(set, Glsl::kSmoothStep, smooth_step);
  add_formula(set, Glsl::kStep, [](const FloatMath& math, const Scalars& x) {
    return select(math.builder(), math.less(x[1], x[0]), math.constant(0), math.constant(1));
  });
  add_formula(set, Glsl::kRadians, scaled_by(std::numbers::pi / 180));
  add_formula(set, Glsl::kDegrees, scaled_by(180 / std::numbers::pi));
  add_rounding(set);
}

void add_float_comparisons(InstructionSet& set) {
  add_comparison(set, Op::OpFOrdEqual, Op::OpFUnordEqual, {.equal = true});
  add_comparison(set, Op::OpFOrdNotEqual, Op::OpFUnordNotEqual, {.less = true, .greater = true});
  add_comparison(set, Op::OpFOrdLessThan, Op::OpFUnordLessThan, {.less = true});
  add_comparison(set, Op::OpFOrdGreaterThan, Op::OpFUnordGreaterThan, {.greater = true});
  add_comparison(set, Op::OpFOrdLessThanEqual, Op::OpFUnordLessThanEqual, {.less = true, .equal = true});
  add_comparison(set, Op::OpFOrdGreaterThanEqual, Op::OpFUnordGreaterThanEqual, {.equal = true, .greater = true});
  set.add_componentwise(Op::OpIsNan, classify);
  set.add_componentwise(Op::OpIsInf, classify);
}

}  // namespace vkvet::reference
