#include "compute/reference/instructions/arithmetic/lane_value.hpp"

namespace vkvet::reference {
namespace {

Bounded<double> combine_numbers(Combination how, const Precision& precision, Bounded<double> a, Bounded<double> b) {
  if (how == Combination::kAdd) {
    return sum(a, b, precision);
  }
  if (how == Combination::kMultiply) {
    // A product that is exact as a double need not be so in its own type.
    Bounded<double> result = product(a, b, precision);
    const bool is_trivial = a.value == 1 || b.value == 1;
    result.bound += is_trivial ? 0 : precision.ulp * magnitude(result.value);
    return result;
  }
  return how == Combination::kMin ? minimum(a, b) : maximum(a, b);
}

std::uint64_t combine_integers(Combination how, ScalarType type, std::uint64_t a, std::uint64_t b) {
  switch (how) {
    case Combination::kAdd:
      return a + b;
    case Combination::kMultiply:
      return a * b;
    case Combination::kMin:
      return std::min(a, b);
    case Combination::kMax:
      return std::max(a, b);
    case Combination::kSignedMin:
      return std::min(sign_extended(a, type), sign_extended(b, type));
    case Combination::kSignedMax:
      return std::max(sign_extended(a, type), sign_extended(b, type));
    case Combination::kAnd:
      return a & b;
    case Combination::kOr:
      return a | b;
    default:
      return a ^ b;
  }
}

}  // namespace

LaneValue read_lane(const Registers& registers, const Reg* regs, ScalarType type, std::uint32_t lane) {
  LaneValue value;
  for (std::size_t i = 0; i < registers_in(type); ++i) {
    const Doubt doubt = registers.doubts(regs[i])[lane];
    value.bits |= std::uint64_t{registers.bits(regs[i])[lane]} << (32 * i);
    value.doubt = worse(value.doubt, is_float(type) ? doubt : spread(doubt));
  }
  return value;
}

void write_lane(Registers& registers, const Reg* regs, ScalarType type, std::uint32_t lane, LaneValue value) {
  for (std::size_t i = 0; i < registers_in(type); ++i) {
    registers.bits(regs[i])[lane] = static_cast<std::uint32_t>((value.bits & mask_of(type)) >> (32 * i));
    if (value.doubt != kExact || registers.is_doubtful(regs[i])) {
      registers.edit_doubts(regs[i])[lane] = value.doubt;
    }
  }
}

Bounded<double> as_number(LaneValue value, ScalarType type) {
  return {float_value(value.bits, type), is_bounded(value.doubt) ? bound_of(value.doubt) : kNoBound};
}

LaneValue from_number(Bounded<double> number, ScalarType type, Doubt operands) {
  return {float_bits(number.value, type), is_bounded(operands) ? doubt_of(number.bound) : operands};
}

Scalar lane_operation(Builder& builder, const Scalars& operands, ScalarType result, LaneFunction function) {
  const Compute each_lane = [operands, result, function = std::move(function)](Registers& registers, const Step& step) {
    std::vector<LaneValue> values(operands.size());
    for (const Reg reg : step.out) {
      registers.set_doubtful(reg, false);
    }
    for (std::uint32_t lane = 0; lane < registers.width(); ++lane) {
      const Reg* regs = step.in.data();
      for (std::size_t i = 0; i < operands.size(); ++i) {
        values[i] = read_lane(registers, regs, operands[i].type, lane);
        regs += registers_in(operands[i].type);
      }
      write_lane(registers, step.out.data(), result, lane, function(values));
    }
  };
  return Scalar::from(result, builder.compute(each_lane, registers_of(operands), registers_in(result)));
}

LaneValue combine(Combination how, ScalarType type, const Precision& precision, LaneValue a, LaneValue b) {
  const Doubt worst = worse(a.doubt, b.doubt);
  if (!is_float(type)) {
    return {combine_integers(how, type, a.bits, b.bits) & mask_of(type), worst};
  }
  const Bounded<double> x = as_operand(as_number(a, type), precision);
  const Bounded<double> y = as_operand(as_number(b, type), precision);
  return from_number(combine_numbers(how, precision, x, y), type, worst);
}

LaneValue identity_of(Combination how, ScalarType type) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  const std::uint64_t all_ones = type == ScalarType::kBool ? 1 : mask_of(type);
  switch (how) {
    case Combination::kMultiply:
      return {is_float(type) ? float_bits(1, type) : 1};
    case Combination::kMin:
      return {is_float(type) ? float_bits(kInfinity, type) : all_ones};
    case Combination::kMax:
      return {is_float(type) ? float_bits(-kInfinity, type) : 0};
    case Combination::kSignedMin:
      return {all_ones / 2};
    case Combination::kSignedMax:
      return {all_ones / 2 + 1};
    case Combination::kAnd:
      return {all_ones};
    default:
      return {};
  }
}

}  // namespace vkvet::reference
