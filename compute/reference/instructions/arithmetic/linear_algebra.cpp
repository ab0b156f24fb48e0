// Products of vectors and of small matrices, and geometry.

#include "compute/reference/instructions/arithmetic/float_math.hpp"
#include "compute/reference/instructions/arithmetic/integer_math.hpp"
#include "compute/reference/instructions/instruction_set.hpp"

namespace vkvet::reference {
namespace {

using Vectors = std::vector<Scalars>;

// A vector is a matrix of one column.
Vectors columns_of(Translator& translator, Id id) {
  const Type& type = *translator.value(id).type;
  const Scalars all = translator.scalars(id);
  const std::size_t rows = type.element->kind == Type::Kind::kSequence ? type.element->count : type.count;
  Vectors columns(all.size() / rows);
  for (std::size_t i = 0; i < all.size(); ++i) {
    columns[i / rows].push_back(all[i]);
  }
  return columns;
}

Vectors transposed(const Vectors& columns) {
  Vectors rows(columns.front().size());
  for (const Scalars& column : columns) {
    for (std::size_t row = 0; row < rows.size(); ++row) {
      rows[row].push_back(column[row]);
    }
  }
  return rows;
}

// A transposed vector is a row.
InstructionSet::Handler matrix_product(bool transposes_left, bool transposes_right) {
  return [=](Translator& translator, const Instruction& instruction) {
    const FloatMath math = float_math(translator, instruction);
    const Vectors left = columns_of(translator, instruction[0]);
    const Vectors right = columns_of(translator, instruction[1]);
    const Vectors rows = transposes_left ? left : transposed(left);
    Scalars result;
    for (const Scalars& column : transposes_right ? transposed(right) : right) {
      for (const Scalars& row : rows) {
        result.push_back(math.dot(row, column));
      }
    }
    translator.define(instruction, result);
  };
}

void transpose(Translator& translator, const Instruction& instruction) {
  Scalars result;
  for (const Scalars& row : transposed(columns_of(translator, instruction[0]))) {
    result.insert(result.end(), row.begin(), row.end());
  }
  translator.define(instruction, result);
}

// Also of cooperative matrices, which may hold integers.
Scalar scale_matrix(Translator& translator, const Instruction& instruction, const Scalars& operands) {
  return is_float(operands[0].type) ? float_math(translator, instruction).multiply(operands[0], operands[1])
                                    : multiply(translator.builder(), operands[0], operands[1]);
}

// Two products of 16-bit floats, added to a sum in the precision of the sum.
void mixed_dot(Translator& translator, const Instruction& instruction) {
  Builder& builder = translator.builder();
  const Scalars a = translator.scalars(instruction[0]);
  const Scalars b = translator.scalars(instruction[1]);
  const FloatMath math = float_math(translator, instruction);
  Scalar total = translator.scalar(instruction[2]);
  const float flushed_below = Precision::of(a[0].type).smallest_normal;
  for (std::size_t i = 0; i < a.size(); ++i) {
    total = total.type == ScalarType::kF32 ? math.multiply_add(widened(builder, a[i], flushed_below),
                                                               widened(builder, b.at(i), flushed_below), total)
                                           : math.multiply_add(a[i], b.at(i), total);
  }
  translator.define(instruction, total);
}

using Geometry = Scalars (*)(const FloatMath&, const Scalars&, const Scalars&);

InstructionSet::Handler geometry(Geometry formula) {
  return [formula](Translator& translator, const Instruction& instruction) {
    translator.define(instruction,
                      formula(float_math(translator, instruction), translator.scalars(instruction.uses.front()),
                              translator.scalars(instruction.uses.back())));
  };
}

Scalars length_of(const FloatMath& math, const Scalars& x, const Scalars& /*the same*/) {
  return {square_root(math, math.dot(x, x))};
}

Scalars distance_of(const FloatMath& math, const Scalars& a, const Scalars& b) {
  Scalars difference;
  for (std::size_t i = 0; i < a.size(); ++i) {
    difference.push_back(math.subtract(a[i], b.at(i)));
  }
  return length_of(math, difference, difference);
}

Scalars normalised(const FloatMath& math, const Scalars& x, const Scalars& /*the same*/) {
  const Scalar length = length_of(math, x, x).front();
  Scalars result;
  for (const Scalar& each : x) {
    result.push_back(math.divide(each, length));
  }
  return result;
}

Scalars cross(const FloatMath& math, const Scalars& a, const Scalars& b) {
  Scalars result;
  for (std::size_t i = 0; i < 3; ++i) {
    const std::size_t next = (i + 1) % 3;
    const std::size_t last = (i + 2) % 3;
    result.push_back(math.subtract(math.multiply(a.at(next), b.at(last)), math.multiply(a.at(last), b.at(next))));
  }
  return result;
}

Scalars reflected(const FloatMath& math, const Scalars& incident, const Scalars& normal) {
  const Scalar factor = math.multiply(math.constant(-2), math.dot(normal, incident));
  Scalars result;
  for (std::size_t i = 0; i < incident.size(); ++i) {
    result.push_back(math.multiply_add(factor, normal.at(i), incident[i]));
  }
  return result;
}

Scalar determinant_of(const FloatMath& math, const Vectors& columns) {
  if (columns.size() == 1) {
    return columns[0][0];
  }
  Scalar total = math.constant(0);
  for (std::size_t skipped = 0; skipped < columns.size(); ++skipped) {
    Vectors minor;
    for (std::size_t column = 0; column < columns.size(); ++column) {
      if (column != skipped) {
        minor.emplace_back(columns[column].begin() + 1, columns[column].end());
      }
    }
    const Scalar factor = skipped % 2 == 0 ? columns[skipped][0] : math.negate(columns[skipped][0]);
    total = math.multiply_add(factor, determinant_of(math, minor), total);
  }
  return total;
}

void determinant(Translator& translator, const Instruction& instruction) {
  translator.define(instruction,
                    determinant_of(float_math(translator, instruction), columns_of(translator, instruction[0])));
}

void face_forward(Translator& translator, const Instruction& instruction) {
  const FloatMath math = float_math(translator, instruction);
  const Scalar facing = math.dot(translator.scalars(instruction[2]), translator.scalars(instruction[1]));
  const Scalar is_kept = math.less(facing, math.constant(0));
  Scalars result;
  for (const Scalar& each : translator.scalars(instruction[0])) {
    result.push_back(select(math.builder(), is_kept, each, math.negate(each)));
  }
  translator.define(instruction, result);
}

void refract(Translator& translator, const Instruction& instruction) {
  const FloatMath math = float_math(translator, instruction);
  const Scalars incident = translator.scalars(instruction[0]);
  const Scalars normal = translator.scalars(instruction[1]);
  const Scalar ratio = translator.scalar(instruction[2]);
  if (ratio.type != incident[0].type) {
    throw Undecided("the reference lacks Refract with a ratio of another type");
  }
  const Scalar cosine = math.dot(normal, incident);
  const Scalar sine_squared = math.subtract(math.constant(1), math.multiply(cosine, cosine));
  const Scalar radicand = math.subtract(math.constant(1), math.multiply(math.multiply(ratio, ratio), sine_squared));
  const Scalar along_normal = math.negate(math.multiply_add(ratio, cosine, square_root(math, radicand)));
  const Scalar is_reflected = math.less(radicand, math.constant(0));
  Scalars result;
  for (std::size_t i = 0; i < incident.size(); ++i) {
    const Scalar refracted = math.multiply_add(along_normal, normal.at(i), math.multiply(ratio, incident[i]));
    result.push_back(select(math.builder(), is_reflected, math.constant(0), refracted));
  }
  translator.define(instruction, result);
}

}  // namespace

void add_linear_algebra(InstructionSet& set) {
  set.add(Op::OpMatrixTimesMatrix, matrix_product(/*transposes_left=*/false, /*transposes_right=*/false));
  set.add(Op::OpMatrixTimesVector, matrix_product(/*transposes_left=*/false, /*transposes_right=*/false));
  set.add(Op::OpVectorTimesMatrix, matrix_product(/*transposes_left=*/true, /*transposes_right=*/false));
  set.add(Op::OpDot, matrix_product(/*transposes_left=*/true, /*transposes_right=*/false));
  set.add(Op::OpOuterProduct, matrix_product(/*transposes_left=*/false, /*transposes_right=*/true));
  set.add(Op::OpTranspose, transpose);
  set.add_componentwise(Op::OpMatrixTimesScalar, scale_matrix);
  set.add(Op::OpFDot2MixAcc32VALVE, mixed_dot);
  set.add(Op::OpFDot2MixAcc16VALVE, mixed_dot);
  set.add(Glsl::kLength, geometry(length_of));
  set.add(Glsl::kDistance, geometry(distance_of));
  set.add(Glsl::kNormalize, geometry(normalised));
  set.add(Glsl::kCross, geometry(cross));
  set.add(Glsl::kDeterminant, determinant);
  set.add(Glsl::kFaceForward, face_forward);
  set.add(Glsl::kRefract, refract);
  set.add(Glsl::kReflect, geometry(reflected));
}

}  // namespace vkvet::reference
