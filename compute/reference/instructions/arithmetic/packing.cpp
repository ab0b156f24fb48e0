// Floats packed into the halves or the bytes of a word.

#include "compute/reference/instructions/arithmetic/conversions.hpp"
#include "compute/reference/instructions/arithmetic/float_math.hpp"
#include "compute/reference/instructions/instruction_set.hpp"

namespace vkvet::reference {
namespace {

void pack_halves(Translator& translator, const Instruction& instruction) {
  Builder& builder = translator.builder();
  // The rounding modes do not apply to this instruction.
  const Precision precision = Precision::of(ScalarType::kF16);
  Scalars halves;
  for (const Scalar& single : translator.scalars(instruction[0])) {
    halves.push_back(narrowed(builder, single, ScalarType::kF16, precision, /*is_accounted=*/false));
  }
  translator.define(instruction, bit_cast(builder, halves, ScalarType::kInt32));
}

void unpack_halves(Translator& translator, const Instruction& instruction) {
  Builder& builder = translator.builder();
  Scalars singles;
  for (const Scalar& half : bit_cast(builder, translator.scalars(instruction[0]), ScalarType::kF16)) {
    singles.push_back(widened(builder, half, Precision::of(ScalarType::kF16).smallest_normal));
  }
  translator.define(instruction, registers_of(singles));
}

// Integers that stand for the numbers from 0, or from -1, to 1.
struct Normalised {
  ScalarType type;
  Sign sign;

  double one() const { return static_cast<double>(sign == Sign::kSigned ? mask_of(type) / 2 : mask_of(type)); }
  double least() const { return sign == Sign::kSigned ? -1 : 0; }
};

InstructionSet::Handler pack(Normalised format) {
  return [format](Translator& translator, const Instruction& instruction) {
    Builder& builder = translator.builder();
    const FloatMath math(builder, ScalarType::kF32, {});
    Scalars integers;
    for (const Scalar& x : translator.scalars(instruction[0])) {
      const Scalar clamped = math.clamp(x, math.constant(format.least()), math.constant(1));
      const Scalar whole = math.nearest_whole(math.multiply(clamped, math.constant(format.one())));
      integers.push_back(float_to_integer(builder, whole, format.sign, format.type));
    }
    translator.define(instruction, bit_cast(builder, integers, ScalarType::kInt32));
  };
}

InstructionSet::Handler unpack(Normalised format) {
  return [format](Translator& translator, const Instruction& instruction) {
    Builder& builder = translator.builder();
    const FloatMath math(builder, ScalarType::kF32, {});
    Scalars singles;
    for (const Scalar& integer : bit_cast(builder, translator.scalars(instruction[0]), format.type)) {
      const Scalar whole = integer_to_float(builder, integer, format.sign, ScalarType::kF32, math.precision());
      singles.push_back(math.max(math.divide(whole, math.constant(format.one())), math.constant(format.least())));
    }
    translator.define(instruction, singles);
  };
}

void add_format(InstructionSet& set, Normalised format, Glsl packs, Glsl unpacks) {
  set.add(packs, pack(format));
  set.add(unpacks, unpack(format));
}

}  // namespace

void add_packing(InstructionSet& set) {
  set.add(Glsl::kPackHalf2x16, pack_halves);
  set.add(Glsl::kUnpackHalf2x16, unpack_halves);
  add_format(set, {ScalarType::kInt8, Sign::kSigned}, Glsl::kPackSnorm4x8, Glsl::kUnpackSnorm4x8);
  add_format(set, {ScalarType::kInt8, Sign::kUnsigned}, Glsl::kPackUnorm4x8, Glsl::kUnpackUnorm4x8);
  add_format(set, {ScalarType::kInt16, Sign::kSigned}, Glsl::kPackSnorm2x16, Glsl::kUnpackSnorm2x16);
  add_format(set, {ScalarType::kInt16, Sign::kUnsigned}, Glsl::kPackUnorm2x16, Glsl::kUnpackUnorm2x16);
}

}  // namespace vkvet::reference
