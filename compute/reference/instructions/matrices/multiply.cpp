// OpCooperativeMatrixMulAddKHR. The specification leaves the order and the precision of its sums to the device. The
// reference allows any order, with each step rounded to the accumulator's type.

#include "base/text/text.hpp"
#include "compute/reference/instructions/instruction_set.hpp"
#include "compute/reference/instructions/matrices/matrix.hpp"

namespace vkvet::reference {
namespace {

using Operands = spv::CooperativeMatrixOperandsMask;

// result = a * b + c
struct Multiplication {
  const Instruction* site = nullptr;
  Matrix a;
  Matrix b;
  Matrix c;
  Matrix result;
  std::uint32_t flags = 0;
  Precision of_operands;
  Precision of_sums;

  bool has(Operands flag) const { return (flags & static_cast<std::uint32_t>(flag)) != 0; }
};

struct Elements {
  std::vector<Word> a;
  std::vector<Word> b;
  std::vector<Word> sums;
};

// An element with no bound takes its whole row or column of the result with it.
void spread_unbounded(const Multiplication& multiplication, Elements& elements) {
  const std::uint32_t depth = multiplication.a.columns();
  const std::uint32_t columns = multiplication.b.columns();
  const bool are_floats = is_float(multiplication.a.scalar);
  const auto unbounded = [&](const Word& word) {
    if (!are_floats) {
      return spread(word.doubt);
    }
    return is_bounded(word.doubt) ? kExact : word.doubt;
  };
  const auto taint = [&](std::size_t first, std::size_t stride, std::size_t count, Doubt doubt) {
    for (std::size_t i = 0; i < count; ++i) {
      Doubt& held = elements.sums[first + i * stride].doubt;
      held = worse(held, doubt);
    }
  };
  for (std::size_t i = 0; i < elements.a.size(); ++i) {
    if (const Doubt doubt = unbounded(elements.a[i]); doubt != kExact) {
      taint(i / depth * columns, 1, columns, doubt);
    }
  }
  for (std::size_t i = 0; i < elements.b.size(); ++i) {
    if (const Doubt doubt = unbounded(elements.b[i]); doubt != kExact) {
      taint(i % columns, columns, multiplication.a.rows(), doubt);
    }
  }
}

struct Numbers {
  std::vector<float> values;
  std::vector<float> bounds;
};

Numbers numbers_of(const std::vector<Word>& words, ScalarType type, const Precision& precision) {
  Numbers numbers{std::vector<float>(words.size()), std::vector<float>(words.size())};
  vectorised(
      [=, in = words.data(), count = words.size(), values = numbers.values.data(), bounds = numbers.bounds.data()] {
#pragma omp simd
        for (std::size_t i = 0; i < count; ++i) {
          const float half = type == ScalarType::kF16 ? from_f16(in[i].bits) : from_bf16(in[i].bits);
          const float value = type == ScalarType::kF32 ? std::bit_cast<float>(in[i].bits) : half;
          const float bound = is_bounded(in[i].doubt) ? bound_of(in[i].doubt) : 0;
          values[i] = value;
          bounds[i] = as_operand(Bounded<float>{value, bound}, precision).bound;
        }
      });
  return numbers;
}

void multiply_floats(const Multiplication& multiplication, Elements& elements) {
  const std::uint32_t depth = multiplication.a.columns();
  const std::uint32_t columns = multiplication.b.columns();
  const Precision& precision = multiplication.of_sums;
  const Numbers a = numbers_of(elements.a, multiplication.a.scalar, multiplication.of_operands);
  const Numbers b = numbers_of(elements.b, multiplication.b.scalar, multiplication.of_operands);
  const Numbers c = numbers_of(elements.sums, multiplication.c.scalar, precision);
  // A term may be rounded as a product and then in every addition, by the device and here.
  const float roundings = static_cast<float>(depth + 1) * (precision.ulp + Precision().ulp / 2);
  const float underflows = static_cast<float>(depth) * precision.underflow();
  std::vector<float> sums = c.values;
  std::vector<float> bounds(sums.size());
  vectorised([&, sums = sums.data(), bounds = bounds.data(), rows = multiplication.a.rows()] {
    for (std::size_t row = 0; row < rows; ++row) {
      for (std::size_t k = 0; k < depth; ++k) {
        const float factor = a.values[row * depth + k];
        const float factor_bound = a.bounds[row * depth + k];
        const float reach = magnitude(factor) + factor_bound;
        const float per_magnitude = factor_bound + roundings * reach;
        const float* values = &b.values[k * columns];
        const float* value_bounds = &b.bounds[k * columns];
#pragma omp simd simdlen(16)
        for (std::size_t column = 0; column < columns; ++column) {
          sums[row * columns + column] += factor * values[column];
          bounds[row * columns + column] += per_magnitude * magnitude(values[column]) + reach * value_bounds[column];
        }
      }
    }
  });
  for (std::size_t i = 0; i < sums.size(); ++i) {
    // Adding only zeros rounds nothing, and a mask's infinity stays what it is.
    const bool is_unchanged = sums[i] == c.values[i] && (bounds[i] == 0 || is_infinite(sums[i]));
    const float bound = c.bounds[i] + (is_unchanged ? 0 : bounds[i] + roundings * magnitude(c.values[i]) + underflows);
    const bool is_in_range = is_unchanged || magnitude(sums[i]) + bound <= precision.largest;
    Word& word = elements.sums[i];
    word.bits = static_cast<std::uint32_t>(float_bits(sums[i], multiplication.result.scalar));
    word.doubt = is_bounded(word.doubt) ? doubt_of(is_in_range ? bound : kNoBound) : word.doubt;
  }
}

std::vector<std::int64_t> integers_of(const std::vector<Word>& words, ScalarType type, bool is_signed) {
  std::vector<std::int64_t> integers;
  integers.reserve(words.size());
  for (const Word& word : words) {
    integers.push_back(is_signed ? sign_extended(word.bits, type) : word.bits);
  }
  return integers;
}

void multiply_integers(const Multiplication& multiplication, Elements& elements) {
  const std::uint32_t depth = multiplication.a.columns();
  const std::uint32_t columns = multiplication.b.columns();
  const auto a =
      integers_of(elements.a, multiplication.a.scalar, multiplication.has(Operands::MatrixASignedComponentsKHR));
  const auto b =
      integers_of(elements.b, multiplication.b.scalar, multiplication.has(Operands::MatrixBSignedComponentsKHR));
  const auto c =
      integers_of(elements.sums, multiplication.c.scalar, multiplication.has(Operands::MatrixCSignedComponentsKHR));
  std::vector<std::uint64_t> sums(c.begin(), c.end());
  vectorised([&, sums = sums.data()] {
    for (std::size_t i = 0; i < a.size(); ++i) {
      std::uint64_t* row = sums + i / depth * columns;
      const std::int64_t* values = &b[i % depth * columns];
      const auto factor = static_cast<std::uint64_t>(a[i]);
#pragma omp simd
      for (std::size_t column = 0; column < columns; ++column) {
        row[column] += factor * static_cast<std::uint64_t>(values[column]);
      }
    }
  });
  const auto all_ones = static_cast<std::int64_t>(mask_of(multiplication.result.scalar));
  const bool is_signed = multiplication.has(Operands::MatrixResultSignedComponentsKHR);
  for (std::size_t i = 0; i < sums.size(); ++i) {
    auto total = static_cast<std::int64_t>(sums[i]);
    if (multiplication.has(Operands::SaturatingAccumulationKHR)) {
      total =
          is_signed ? std::clamp(total, -all_ones / 2 - 1, all_ones / 2) : std::clamp<std::int64_t>(total, 0, all_ones);
    }
    elements.sums[i] = {static_cast<std::uint32_t>(total & all_ones), spread(elements.sums[i].doubt)};
  }
}

void run(const Multiplication& multiplication, Workgroup& workgroup, const Step& step) {
  require_whole_scopes(workgroup, *multiplication.site, multiplication.result, step, 0);
  const Reg* a = step.in.data();
  const Reg* b = a + multiplication.a.length;
  const Reg* c = b + multiplication.b.length;
  Elements elements;
  for_each_scope(workgroup, multiplication.result, [&](std::uint32_t first_lane) {
    multiplication.a.gather(workgroup, a, first_lane, elements.a);
    multiplication.b.gather(workgroup, b, first_lane, elements.b);
    multiplication.c.gather(workgroup, c, first_lane, elements.sums);
    (is_float(multiplication.a.scalar) ? multiply_floats : multiply_integers)(multiplication, elements);
    spread_unbounded(multiplication, elements);
    multiplication.result.scatter(workgroup, elements.sums, first_lane, step.out.data());
    workgroup.spend(multiplication.a.columns());
  });
}

// As Capabilities names it.
std::string type_name(const Multiplication& multiplication, const Matrix& matrix, Operands signedness) {
  if (is_float(matrix.scalar)) {
    return formatted("{}{}", matrix.scalar == ScalarType::kBF16 ? "bf" : "f", bits_in(matrix.scalar));
  }
  return formatted("{}{}", multiplication.has(signedness) ? "s" : "u", bits_in(matrix.scalar));
}

CoopmatShape shape_of(const Multiplication& multiplication) {
  return {.m = multiplication.a.rows(),
          .n = multiplication.b.columns(),
          .k = multiplication.a.columns(),
          .a = type_name(multiplication, multiplication.a, Operands::MatrixASignedComponentsKHR),
          .b = type_name(multiplication, multiplication.b, Operands::MatrixBSignedComponentsKHR),
          .c = type_name(multiplication, multiplication.c, Operands::MatrixCSignedComponentsKHR),
          .result = type_name(multiplication, multiplication.result, Operands::MatrixResultSignedComponentsKHR),
          .scope = multiplication.a.shape->has_workgroup_scope ? "workgroup" : "subgroup",
          .saturating = multiplication.has(Operands::SaturatingAccumulationKHR),
          .invocations = multiplication.a.shape->has_workgroup_scope ? multiplication.a.shape->scope_lanes : 0};
}

bool is_offered(const CoopmatShape& wanted, const Capabilities& capabilities) {
  const bool is_flexible = capabilities.has("cooperativeMatrixFlexibleDimensions");
  return std::ranges::any_of(capabilities.coopmat_shapes, [&](CoopmatShape offered) {
    const auto stretch = [&](std::uint32_t& granule, std::uint32_t size) {
      granule = is_flexible && granule != 0 && size % granule == 0 ? size : granule;
    };
    stretch(offered.m, wanted.m);
    stretch(offered.n, wanted.n);
    stretch(offered.k, wanted.k);
    return offered == wanted;
  });
}

void check_shapes(Translator& translator, const Multiplication& multiplication) {
  const std::string site = translator.module().describe(*multiplication.site);
  const CoopmatShape shape = shape_of(multiplication);
  const auto has_size = [&](const Matrix& matrix, std::uint32_t rows, std::uint32_t columns) {
    return matrix.rows() == rows && matrix.columns() == columns &&
           matrix.shape->scope_lanes == multiplication.a.shape->scope_lanes;
  };
  if (!has_size(multiplication.b, shape.k, shape.n) || !has_size(multiplication.c, shape.m, shape.n) ||
      !has_size(multiplication.result, shape.m, shape.n)) {
    throw InvalidUse(site, "has matrices whose sizes do not match once they are specialised");
  }
  const Capabilities& capabilities = translator.target().capabilities;
  if (!capabilities.coopmat_shapes.empty() && !is_offered(shape, capabilities)) {
    throw InvalidUse(site, formatted("multiplies {}x{}x{} of {} into {} in a {}, which the device does not offer",
                                     shape.m, shape.n, shape.k, shape.a, shape.result, shape.scope));
  }
}

void translate_multiplication(Translator& translator, const Instruction& instruction) {
  Regs operands;
  const auto operand = [&](std::size_t index) {
    const Value value = translator.value(instruction[index]);
    operands.insert(operands.end(), value.regs.begin(), value.regs.end());
    return Matrix::of(translator, instruction, *value.type);
  };
  Multiplication multiplication{.site = &instruction,
                                .a = operand(0),
                                .b = operand(1),
                                .c = operand(2),
                                .result = Matrix::of(translator, instruction, translator.type(instruction.type)),
                                .flags = instruction.operands.size() > 3 ? instruction[3] : 0};
  // The float controls do not reach into this instruction.
  multiplication.of_operands = Precision::of(multiplication.a.scalar);
  multiplication.of_sums = Precision::of(multiplication.result.scalar);
  check_shapes(translator, multiplication);
  const Effect effect = [multiplication](Workgroup& workgroup, const Step& step) {
    run(multiplication, workgroup, step);
  };
  translator.define(instruction, translator.builder().effect(effect, operands, multiplication.result.length));
}

}  // namespace

void add_matrix_multiplication(InstructionSet& set) {
  set.add(Op::OpCooperativeMatrixMulAddKHR, translate_multiplication);
}

}  // namespace vkvet::reference
