#include "compute/reference/instructions/arithmetic/conversions.hpp"

#include "compute/reference/instructions/arithmetic/float_math.hpp"
#include "compute/reference/instructions/instruction_set.hpp"

namespace vkvet::reference {
namespace {

LaneValue rounded_to(ScalarType type, const Precision& precision, Bounded<double> number, bool is_exact_as_double,
                     Doubt operand) {
  const double value = float_value(float_bits(number.value, type), type);
  const Rounding how{.carried = number.bound,
                     .scale = magnitude(value),
                     .is_exact = is_exact_as_double && value == number.value,
                     .has_infinite_operand = is_infinite(number.value)};
  return from_number(rounded(value, how, precision), type, operand);
}

Scalar word_to_f32(Builder& builder, Scalar word, Sign sign, const Precision& precision) {
  const Compute loop =
      vector_step([is_signed = sign == Sign::kSigned, precision](Registers& registers, const Step& step) {
        const Doubt any =
            lane_loop(registers.width(), [=, x = registers.bits(step.in[0]), doubts_of_x = registers.doubts(step.in[0]),
                                          bits = registers.bits(step.out[0]),
                                          doubts = registers.new_doubts(step.out[0])](std::size_t lane) {
              constexpr float kLastExact = 0x1p24F;
              const float value =
                  is_signed ? static_cast<float>(static_cast<std::int32_t>(x[lane])) : static_cast<float>(x[lane]);
              const float bound = magnitude(value) < kLastExact ? 0 : precision.ulp * magnitude(value);
              bits[lane] = std::bit_cast<std::uint32_t>(value);
              doubts[lane] = worse(spread(doubts_of_x[lane]), doubt_of(bound));
              return doubts[lane];
            });
        registers.set_doubtful(step.out[0], any != kExact);
      });
  return Scalar::from(ScalarType::kF32, builder.compute(loop, {word.low}, 1));
}

Scalar float_to_float(Translator& translator, const Instruction& instruction, Scalar x, ScalarType type) {
  Builder& builder = translator.builder();
  const Precision from = translator.precision(instruction, x.type);
  const Precision to = translator.precision(instruction, type);
  if (x.type == ScalarType::kF64 || type == ScalarType::kF64) {
    return lane_operation(builder, {x}, type, [=, source = x.type](std::span<const LaneValue> values) {
      return rounded_to(type, to, as_operand(as_number(values[0], source), from), true, values[0].doubt);
    });
  }
  const Scalar single = widened(builder, x, from.keeps_denormals ? 0 : from.smallest_normal);
  return type == ScalarType::kF32 ? single : narrowed(builder, single, type, to, /*is_accounted=*/false);
}

Scalar word_constant(Builder& builder, std::uint32_t value) {
  return integer_constant(builder, ScalarType::kInt32, value);
}

// Cuts or joins integers of at most 32 bits.
Scalars regrouped(Builder& builder, const Scalars& pieces, ScalarType type) {
  const std::uint32_t from = bits_in(pieces.front().type);
  const std::uint32_t to = bits_in(type);
  Scalars result;
  for (std::uint32_t bit = 0; bit < from * pieces.size(); bit += std::min(from, to)) {
    const Scalar piece{ScalarType::kInt32, pieces[bit / from].low};
    if (from >= to) {
      const Scalar shifted = shift_right(builder, piece, word_constant(builder, bit % from), Sign::kUnsigned);
      result.push_back(resized(builder, shifted, type, Sign::kUnsigned));
      continue;
    }
    // The mask changes no bits. It drops any doubt that a narrow register has about its unused half.
    const Scalar masked =
        bit_and(builder, piece, word_constant(builder, static_cast<std::uint32_t>(mask_of(pieces[0].type))));
    if (bit % to == 0) {
      result.push_back({type, masked.low});
    } else {
      result.back() = bit_or(builder, result.back(), shift_left(builder, masked, word_constant(builder, bit % to)));
    }
  }
  return result;
}

using Conversion = std::function<Scalar(Translator&, const Instruction&, Scalar, ScalarType)>;

void add_conversion(InstructionSet& set, Op opcode, Conversion convert) {
  set.add_componentwise(opcode, [convert = std::move(convert)](Translator& translator, const Instruction& instruction,
                                                               const Scalars& operands) {
    return convert(translator, instruction, operands[0], translator.type(instruction.type).scalar);
  });
}

void add_integer_conversions(InstructionSet& set, Sign sign, Op to_integer, Op to_float, Op from_float) {
  add_conversion(set, to_integer, [sign](Translator& translator, const Instruction&, Scalar x, ScalarType type) {
    return resized(translator.builder(), x, type, sign);
  });
  add_conversion(
      set, to_float, [sign](Translator& translator, const Instruction& instruction, Scalar x, ScalarType type) {
        return integer_to_float(translator.builder(), x, sign, type, translator.precision(instruction, type));
      });
  add_conversion(set, from_float, [sign](Translator& translator, const Instruction&, Scalar x, ScalarType type) {
    return float_to_integer(translator.builder(), x, sign, type);
  });
}

void reinterpret(Translator& translator, const Instruction& instruction) {
  const ScalarType type = translator.type(instruction.type).scalar;
  translator.define(instruction,
                    registers_of(bit_cast(translator.builder(), translator.scalars(instruction[0]), type)));
}

}  // namespace

Scalar integer_to_float(Builder& builder, Scalar x, Sign sign, ScalarType type, const Precision& precision) {
  if (is_64_bit(x.type) || is_64_bit(type)) {
    return lane_operation(builder, {x}, type, [=, source = x.type](std::span<const LaneValue> values) {
      constexpr double kLastExact = 0x1p53;
      const double value = sign == Sign::kSigned ? static_cast<double>(sign_extended(values[0].bits, source))
                                                 : static_cast<double>(values[0].bits);
      return rounded_to(type, precision, {value, 0}, std::abs(value) < kLastExact, values[0].doubt);
    });
  }
  const Scalar single = word_to_f32(builder, resized(builder, x, ScalarType::kInt32, sign), sign, precision);
  return type == ScalarType::kF32 ? single : narrowed(builder, single, type, precision, /*is_accounted=*/false);
}

Scalar float_to_integer(Builder& builder, Scalar x, Sign sign, ScalarType type) {
  const double end = std::ldexp(1.0, static_cast<int>(bits_in(type)) - (sign == Sign::kSigned ? 1 : 0));
  const double least = sign == Sign::kSigned ? -end : 0;
  return lane_operation(builder, {x}, type, [=, source = x.type](std::span<const LaneValue> values) {
    const Bounded<double> number = as_number(values[0], source);
    const double whole = std::trunc(number.value);
    const Doubt open = worse(kOpen, values[0].doubt);
    if (std::isnan(whole) || whole < least || whole >= end) {
      return LaneValue{0, open};
    }
    const bool is_certain = std::trunc(number.value - number.bound) == std::trunc(number.value + number.bound);
    const std::uint64_t bits = whole < 0 ? static_cast<std::int64_t>(whole) : static_cast<std::uint64_t>(whole);
    return LaneValue{bits, is_certain ? kExact : open};
  });
}

Scalars bit_cast(Builder& builder, const Scalars& scalars, ScalarType type) {
  Scalars pieces;
  for (const Scalar& each : scalars) {
    const Scalar bits = as_bits(builder, each);
    pieces.push_back({is_64_bit(bits.type) ? ScalarType::kInt32 : bits.type, bits.low});
    if (is_64_bit(bits.type)) {
      pieces.push_back({ScalarType::kInt32, bits.high});
    }
  }
  const ScalarType piece_type = integer_type(std::min(bits_in(type), 32U));
  if (pieces.at(0).type != piece_type) {
    pieces = regrouped(builder, pieces, piece_type);
  }
  Scalars result;
  for (std::size_t i = 0; i < pieces.size(); i += registers_in(type)) {
    const Scalar bits{integer_type(bits_in(type)), pieces[i].low, pieces.at(i + registers_in(type) - 1).low};
    result.push_back(from_bits(builder, bits, type));
  }
  return result;
}

void add_conversions(InstructionSet& set) {
  add_integer_conversions(set, Sign::kUnsigned, Op::OpUConvert, Op::OpConvertUToF, Op::OpConvertFToU);
  add_integer_conversions(set, Sign::kSigned, Op::OpSConvert, Op::OpConvertSToF, Op::OpConvertFToS);
  add_conversion(set, Op::OpFConvert, float_to_float);
  add_conversion(set, Op::OpQuantizeToF16, [](Translator& translator, const Instruction&, Scalar x, ScalarType) {
    Builder& builder = translator.builder();
    return widened(builder, narrowed(builder, x, ScalarType::kF16, Precision::of(ScalarType::kF16), false));
  });
  for (const Op opcode : {Op::OpConvertUToPtr, Op::OpConvertPtrToU}) {
    add_conversion(set, opcode, [](Translator& translator, const Instruction&, Scalar x, ScalarType type) {
      return resized(translator.builder(), x, type, Sign::kUnsigned);
    });
  }
  set.add(Op::OpBitcast, reinterpret);
  set.add(Glsl::kPackDouble2x32, reinterpret);
  set.add(Glsl::kUnpackDouble2x32, reinterpret);
}

}  // namespace vkvet::reference
