// Cooperative matrices: beside a real driver where it has them, and otherwise against known answers.

#include <gmock/gmock.h>

#include "base/text/text.hpp"
#include "tests/reference/support/devices.hpp"
#include "tests/reference/support/driver.hpp"
#include "tests/reference/support/ggml_instructions.hpp"

namespace vkvet::reference {
namespace {

using testing::HasSubstr;

constexpr const char* kExtensions = R"(
#extension GL_KHR_cooperative_matrix : require
#extension GL_KHR_memory_scope_semantics : require
)";

std::string glsl_type(const std::string& name) {
  const std::string bits = name.substr(name.find_first_of("123468"));
  if (name.starts_with("bf")) {
    return "bfloat16_t";
  }
  return concat(name[0] == 'f' ? "float" : "", name[0] == 'u' ? "uint" : "", name[0] == 's' ? "int" : "", bits, "_t");
}

std::string product_shader(const CoopmatShape& shape) {
  const char* value = shape.a.ends_with("16") ? "reals[i]" : "words[i]";
  return formatted(R"({}
#extension GL_EXT_bfloat16 : enable
const uint M = {}, N = {}, K = {};
#define A {}
#define B {}
#define C {}
layout(binding = 2) buffer Results {{ C results[]; }};
shared A of_a[M * K];
shared B of_b[K * N];
void main() {{
  for (uint i = lane; i < M * K; i += gl_SubgroupSize) of_a[i] = A({});
  for (uint i = lane + 2048; i < 2048 + K * N; i += gl_SubgroupSize) of_b[i - 2048] = B({});
  barrier();
  coopmat<A, gl_ScopeSubgroup, M, K, gl_MatrixUseA> a;
  coopmat<B, gl_ScopeSubgroup, K, N, gl_MatrixUseB> b;
  coopMatLoad(a, of_a, 0, K, gl_CooperativeMatrixLayoutRowMajor);
  coopMatLoad(b, of_b, 0, K, gl_CooperativeMatrixLayoutColumnMajor);
  coopmat<C, gl_ScopeSubgroup, M, N, gl_MatrixUseAccumulator> c = coopmat<C, gl_ScopeSubgroup, M, N, gl_MatrixUseAccumulator>(3);
  c = coopMatMulAdd(a, b, c, {}) * C(2) - c;
  for (uint i = 0; i < c.length(); ++i) c[i] += C(1);
  coopMatStore(c, results, 16, 2 * M, gl_CooperativeMatrixLayoutColumnMajor);
}})",
                   kExtensions, shape.m, shape.n, shape.k, glsl_type(shape.a), glsl_type(shape.b), glsl_type(shape.c),
                   value, value, shape.saturating ? "gl_MatrixOperandsSaturatingAccumulation" : "0");
}

TEST(KhrMatrices, AgreeWithTheDriverInEveryShapeThatItHas) {
  const Capabilities& capabilities = Driver::get().capabilities();
  int tried = 0;
  for (const CoopmatShape& shape : capabilities.coopmat_shapes) {
    if (shape.scope != "subgroup" || (shape.a != "f16" && shape.a != "bf16" && shape.a != "s8" && shape.a != "u8")) {
      continue;
    }
    const std::string glsl = product_shader(shape);
    Sample sample(glsl, {.lanes = static_cast<std::uint32_t>(*capabilities.limit("subgroupSize"))});
    const Judgement judgement = sample.judge(capabilities, Driver::get().run(sample));
    EXPECT_EQ(to_string(judgement.finding), "agrees") << judgement.detail << glsl;
    EXPECT_EQ(judgement.values.total(), shape.m * shape.n);
    ++tried;
  }
  if (tried == 0) {
    GTEST_SKIP() << "the driver has no cooperative matrices";
  }
}

TEST(KhrMatrices, AResultThatDependsOnTheHiddenLayoutIsUndecided) {
  const Sample sample(concat(kExtensions, R"(
void main() {
  coopmat<float, gl_ScopeSubgroup, 16, 16, gl_MatrixUseAccumulator> matrix;
  coopMatLoad(matrix, reals, 0, 16, gl_CooperativeMatrixLayoutRowMajor);
  out_reals[lane] = matrix[0];
})"),
                      {.lanes = 32});
  const Capabilities device = recorded_device("h100");
  const Judgement judgement = sample.judge(device, sample.buffers);
  EXPECT_EQ(to_string(judgement.finding), "undecided");
  EXPECT_THAT(judgement.detail, HasSubstr("which invocation holds which element"));
}

constexpr std::uint32_t kSide = 32;

struct TensorCase {
  const char* glsl;  // Sets `m`, which is stored row by row. `plain` is the 32 by 32 matrix of the first reals.
  float (*expected)(const Bytes& reals, std::uint32_t row, std::uint32_t column);
};

float real_at(const Bytes& reals, std::uint32_t index) { return element<float>(reals, index); }

const TensorCase kTensorCases[] = {
    {"coopMatLoadTensorNV(m, reals, 8, sliceTensorLayoutNV(TENSOR(Undefined, 50, 60), 3, 32, 5, 32));",
     [](const Bytes& reals, auto row, auto column) { return real_at(reals, 8 + (row + 3) * 60 + column + 5); }},
    {"coopMatLoadTensorNV(m, reals, 0, setTensorLayoutStrideNV(TENSOR(Undefined, 32, 32), 40, 1), "
     "createTensorViewNV(2, false, 1, 0));",
     [](const Bytes& reals, auto row, auto column) { return real_at(reals, column * 40 + row); }},
    {"coopMatLoadTensorNV(m, reals, 0, sliceTensorLayoutNV(setTensorLayoutClampValueNV(TENSOR(Constant, 20, 9), "
     "floatBitsToUint(7.0)), -2, 32, 0, 32));",
     [](const Bytes& reals, auto row, auto column) {
       return row - 2 < 20 && column < 9 ? real_at(reals, (row - 2) * 9 + column) : 7;
     }},
    {"coopMatLoadTensorNV(m, reals, 0, sliceTensorLayoutNV(TENSOR(ClampToEdge, 20, 9), 0, 32, 0, 32));",
     [](const Bytes& reals, auto row, auto column) {
       return real_at(reals, std::min(row, 19U) * 9 + std::min(column, 8U));
     }},
    {"coopMatLoadTensorNV(m, reals, 0, sliceTensorLayoutNV(TENSOR(Repeat, 20, 9), 0, 32, -1, 32));",
     [](const Bytes& reals, auto row, auto column) { return real_at(reals, row % 20 * 9 + (column + 8) % 9); }},
    {"coopMatLoadTensorNV(m, reals, 0, sliceTensorLayoutNV(TENSOR(MirrorRepeat, 32, 20), 0, 32, 0, 32));",
     [](const Bytes& reals, auto row, auto column) {
       return real_at(reals, row * 20 + std::min(column, 38 - column));
     }},
    {"m = Matrix(5); coopMatLoadTensorNV(m, reals, 0, TENSOR(Undefined, 4, 8), "
     "setTensorViewClipNV(createTensorViewNV(2), 1, 4, 2, 8));",
     [](const Bytes& reals, auto row, auto column) {
       return row - 1 < 4 && column - 2 < 8 ? real_at(reals, (row - 1) * 8 + column - 2) : 5;
     }},
    {"coopMatLoadTensorNV(m, reals, 0, TENSOR(Undefined, 32, 32), setTensorViewDimensionsNV(createTensorViewNV(3, "
     "true, 1, 0, 2), 2, 32, 16));",
     [](const Bytes& reals, auto row, auto column) {
       return real_at(reals, column / 16 * 512 + row * 16 + column % 16);
     }},
    {"coopMatLoadTensorNV(m, reals, 0, setTensorLayoutDimensionNV(setTensorLayoutBlockSizeNV(createTensorLayoutNV(2), "
     "1, 8), 32, 32), decode);",
     [](const Bytes& reals, auto row, auto column) { return real_at(reals, (row * 4 + column / 8) * 2 + column % 2); }},
    {"coopMatPerElementNV(m, plain, on_diagonal, Matrix(9));",
     [](const Bytes& reals, auto row, auto column) {
       return row == column ? 9 : real_at(reals, row * kSide + column);
     }},
    {"coopMatPerElementNV(m, Matrix(2), on_diagonal, Matrix(9)); m = coopMatMulAdd(HALVES(A)(HALVES(Accumulator)(m)), "
     "HALVES(B)(HALVES(Accumulator)(m)), Matrix(0));",
     [](const Bytes&, auto row, auto column) { return row == column ? 81.0F + 31 * 4 : 2 * 18.0F + 30 * 4; }},
    {"coopMatReduceNV(m, plain, gl_CooperativeMatrixReduceColumnNV, larger);",
     [](const Bytes& reals, auto, auto column) {
       float most = real_at(reals, column);
       for (std::uint32_t row = 0; row < kSide; ++row) {
         most = std::max(most, real_at(reals, row * kSide + column));
       }
       return most;
     }},
};

std::string tensor_shader(const TensorCase& tensor) {
  return concat(kExtensions, R"(
#extension GL_NV_cooperative_matrix2 : require
#define Matrix coopmat<float, gl_ScopeWorkgroup, 32, 32, gl_MatrixUseAccumulator>
#define HALVES(use) coopmat<float16_t, gl_ScopeWorkgroup, 32, 32, gl_MatrixUse##use>
#define TENSOR(mode, rows, columns) \
  setTensorLayoutDimensionNV(createTensorLayoutNV(2, gl_CooperativeMatrixClampMode##mode##NV), rows, columns)
layout(buffer_reference, buffer_reference_align = 8) buffer Block { float pair[2]; };
float decode(const in Block block, const in uint place[2], const in uint within[2]) { return block.pair[within[1] % 2]; }
float on_diagonal(const in uint row, const in uint column, const in float x, const in float y) { return row == column ? y : x; }
float larger(const in float x, const in float y) { return max(x, y); }
void main() {
  Matrix plain, m;
  coopMatLoadTensorNV(plain, reals, 0, TENSOR(Undefined, 32, 32));
  )",
                tensor.glsl, R"(
  coopMatStoreTensorNV(m, out_reals, 0, TENSOR(Undefined, 32, 32));
})");
}

TEST(NvMatrices, GiveTheKnownAnswersInBothLayouts) {
  for (const TensorCase& tensor : kTensorCases) {
    const Sample sample(tensor_shader(tensor));
    for (const MatrixLayout layout : {MatrixLayout::kByRows, MatrixLayout::kScrambled}) {
      const Execution execution = sample.execute({.capabilities = recorded_device("h100"), .matrix_layout = layout});
      ASSERT_TRUE(execution.hazards.empty()) << describe(execution.hazards[0]) << tensor.glsl;
      const Bytes written = sample.after(execution)[Sample::kOutReals];
      for (std::uint32_t i = 0; i < kSide * kSide; ++i) {
        ASSERT_EQ(element<float>(written, i), tensor.expected(sample.buffers[1], i / kSide, i % kSide))
            << "element " << i << " of " << tensor.glsl << execution.undecided.value_or("");
      }
    }
  }
}

TEST(NvMatrices, AgreeWithTheDriver) {
  const Capabilities& capabilities = Driver::get().capabilities();
  if (!capabilities.has("cooperativeMatrixWorkgroupScope") || !capabilities.has("cooperativeMatrixTensorAddressing")) {
    GTEST_SKIP() << "the driver has no tensor addressing at workgroup scope";
  }
  for (const TensorCase& tensor : kTensorCases) {
    Sample sample(tensor_shader(tensor));
    const Judgement judgement = sample.judge(capabilities, Driver::get().run(sample));
    EXPECT_EQ(to_string(judgement.finding), "agrees") << judgement.detail << "\n" << tensor.glsl;
  }
}

TEST(MatrixInstructionsOfGgml, AreAllInTheShadersAbove) {
  UntestedInstructions untested{.opcodes = kGgmlMatrixOpcodes};
  const CoopmatShape shape{.m = 16, .n = 16, .k = 16, .a = "f16", .b = "f16", .c = "f32"};
  untested.strike_off(Sample(product_shader(shape)).spirv());
  for (const TensorCase& tensor : kTensorCases) {
    untested.strike_off(Sample(tensor_shader(tensor)).spirv());
  }
  EXPECT_THAT(untested.names(), testing::IsEmpty());
}

}  // namespace
}  // namespace vkvet::reference
