// A small shader for each instruction, on a real driver and on the reference.

#include <gmock/gmock.h>

#include "base/text/text.hpp"
#include "tests/reference/support/driver.hpp"
#include "tests/reference/support/ggml_instructions.hpp"

namespace vkvet::reference {
namespace {

// Instructions that GLSL has no other way to ask for.
constexpr const char* kIntrinsics = R"(
#define BINARY(number, Result, name, T) spirv_instruction(id = number) Result name(T a, T b);
#define EXTENDED(number) spirv_instruction(set = "GLSL.std.450", id = number)
BINARY(138, int, s_rem, int) BINARY(140, float, f_rem, float) BINARY(164, bool, logical_equal, bool)
BINARY(181, bool, unordered_equal, float) BINARY(182, bool, ordered_not_equal, float)
BINARY(185, bool, unordered_less, float) BINARY(187, bool, unordered_greater, float)
BINARY(189, bool, unordered_at_most, float) BINARY(191, bool, unordered_at_least, float)
spirv_instruction(id = 116) float quantise(float a);
spirv_instruction(id = 78) uvec4 insert_dynamic(uvec4 vector, uint value, uint index);
spirv_instruction(id = 82) uvec4 insert(uint value, uvec4 vector, spirv_literal int index);
BINARY(167, bool, logical_and, bool)
spirv_instruction(id = 83) uint copy_object(uint a);
EXTENDED(79) float n_min(float a, float b);
EXTENDED(80) float n_max(float a, float b);
EXTENDED(81) float n_clamp(float a, float b, float c);
)";

// Each expression sees x, y, z of type uint, i and j of type int, and a, b, c of type float.
constexpr const char* kOperands = R"(
  const uint x = words[at], y = words[at + 256], z = words[at + 512];
  const int i = int(x), j = int(y);
  const float a = reals[at], b = reals[at + 256], c = reals[at + 512];
  const uint64_t wide = pack64(uvec2(x, y)), other = pack64(uvec2(z, x >> 20));
  const vec3 u = vec3(a, b, c), v = vec3(c, a, -b);
  const float16_t h = unpackFloat2x16(x & 0x87ff87ffu | 0x38003800u).x, g = unpackFloat2x16(y & 0x87ffu | 0x3800u).x;
)";

constexpr std::uint32_t kInvocations = 128;

struct Family {
  const char* name;
  const char* needs;  // A feature or an extension of the driver, or empty.
  const char* declarations;
  std::vector<const char*> integers;  // Expressions or, if they end in a semicolon, statements that set `result`.
  std::vector<const char*> floats;
};

// clang-format off
const Family kFamilies[] = {
    {"IntegerArithmetic", "", "",
     {"x + y", "x - y", "x * y", "x / (y >> z % 32 | 1)", "x % (y >> z % 32 | 1)", "x / 7 + x % 7", "x / 16 + x % 16", "-i",
      "i / (j >> z % 30 | 1)", "(i >> 1 & 0xfffffff) % (j & 0xfff | 1)", "s_rem(i & 0xfffffff, j & 0xfff | 1)", "abs(i >> 1)",
      "sign(i >> 30)", "min(x, y)", "max(x, y)", "min(i, j)", "max(i, j)", "clamp(x, 1u << 30, 3u << 30)",
      "clamp(i, -9999999, 1 << 30)", "uint carry; result = uaddCarry(x, y, carry) ^ carry;",
      "uint borrow; result = usubBorrow(x, y, borrow) ^ borrow;", "uint low; umulExtended(x, y, result, low); result ^= low;",
      "int high, low; imulExtended(i, j, high, low); result = high ^ low;"}},
    {"Bits", "", "",
     {"x & y", "x | y", "x ^ y", "~x", "x << y % 32", "x >> y % 32", "i >> y % 32", "bitCount(x)", "bitfieldReverse(x)",
      "bitfieldExtract(x, j & 15, int(z % 17))", "bitfieldExtract(i, j & 15, int(z % 17))", "bitfieldExtract(x, 0, 32)",
      "bitfieldInsert(x, y, j & 15, int(z % 17))", "findLSB(x << y % 32 << 9)", "findMSB(x >> y % 32 >> 9)",
      "findMSB(i >> y % 32)"}},
    {"Comparisons", "", "",
     {"x % 3 == y % 3", "x % 3 != y % 3", "x < y", "x > y", "x % 3 <= y % 3", "x % 3 >= y % 3", "i < j", "i > j",
      "i >> 30 <= j >> 30", "i >> 30 >= j >> 30", "floor(a) == floor(b)", "floor(a) != floor(b)", "a < b", "a > b",
      "floor(a) <= floor(b)", "floor(a) >= floor(b)", "unordered_equal(floor(a), floor(b))", "ordered_not_equal(floor(a), 1)",
      "unordered_less(a, b)", "unordered_greater(a, b)", "unordered_at_most(a, b)", "unordered_at_least(a, b)",
      "isinf(a) || isnan(b) || i < 0", "i < 0 && !(j < 0)", "i < 0 ^^ j < 0", "logical_equal(i < 0, j < 0)",
      "all(lessThan(u, vec3(1)))", "any(lessThan(u, vec3(-1)))", "mix(x, y, i < j)"}},
    {"NarrowAndWideIntegers", "shaderInt64", "",
     {"uint8_t(x) * uint8_t(y)", "int8_t(x) >> int8_t(y % 8)", "int16_t(x) / int16_t(y | 0x101)", "uint16_t(x) - uint16_t(y)",
      "int8_t(x) < int8_t(y)", "max(int16_t(x), int16_t(y))", "pack32(unpack8(x).wzyx)", "pack32(unpack16(x).yx)",
      "pack16(unpack8(x).yw)", "(wide + other) >> 20", "(wide * other) >> 31", "wide / (other | 1)", "wide % (other | 1) >> 9",
      "int64_t(wide) / (int64_t(other) | 1)", "int64_t(wide) >> z % 64", "(wide << z % 64) >> 32", "int64_t(i) >> 40",
      "int64_t(wide) < int64_t(other)", "unpack32(wide ^ ~other).y", "unpack16(wide).z"}},
    {"IntegerDotProducts", "shaderIntegerDotProduct", "#extension GL_EXT_integer_dot_product : require",
     {"dotPacked4x8EXT(x, y)", "dotPacked4x8EXT(i, j)", "dotPacked4x8EXT(i, y)", "dotPacked4x8AccSatEXT(x, y, z | 0xffff0000u)",
      "dotPacked4x8AccSatEXT(i, j, 0x7fffe000)", "dotPacked4x8AccSatEXT(i, y, -0x7fffe000)", "dotEXT(unpack8(i), unpack8(j))",
      "dotEXT(unpack16(x), unpack16(y))"}},
    {"FloatArithmetic", "", "", {},
     {"a + b", "a - b", "a * b", "a / b", "-a", "abs(a)", "fma(a, b, c)", "a * b + c", "a + b + c", "min(a, b)", "max(a, b)",
      "n_min(a, b)", "n_max(a, b)", "clamp(a, -1, 2)", "n_clamp(a, -1, 2)", "mix(a, b, c)", "step(a, b)", "smoothstep(-3, 3, a)"}},
    {"Rounding", "", "", {},
     {"sign(a)", "floor(a)", "ceil(a)", "trunc(a)", "round(a)", "roundEven(floor(a * 2) / 4)", "fract(a)", "mod(a, b)",
      "f_rem(a, b)", "radians(a)", "degrees(a)", "float whole; result = modf(a, whole) - whole;",
      "int exponent; result = frexp(a, exponent); result += exponent;", "ldexp(a, i >> 28)",
      "precise float exact = a * b - c; result = exact;"}},
    {"ElementaryFunctions", "", "", {},
     {"exp(a)", "exp2(a)", "log(abs(a))", "log2(abs(a))", "sqrt(abs(a))", "inversesqrt(abs(a))", "pow(abs(a), b)", "sin(a * 0.75)",
      "cos(a * 0.75)", "tan(a / 4)", "asin(a / 4.5)", "acos(a / 4.5)", "atan(a)", "atan(a, b)", "sinh(a)", "cosh(a)", "tanh(a)",
      "asinh(a)", "acosh(abs(a) + 1)", "atanh(a / 4.5)"}},
    {"LinearAlgebra", "", "", {},
     {"dot(u, v)", "(u * c).y", "(mat2x3(u, v) * u.xy).z", "(v * mat2x3(u, v)).y", "(mat2x3(u, v) * mat3x2(u.xy, v.yz, u.zx))[2][1]",
      "(mat2x3(u, v) * c)[1][2]", "outerProduct(u, v.xy)[1][2]", "transpose(mat2x3(u, v))[2][0]", "length(u)", "distance(u, v)",
      "normalize(u).y", "cross(u, v).z", "reflect(u, v).x", "refract(u / 4, normalize(v), 0.9).y",
      "faceforward(u, v, u).z", "determinant(mat3(u, v, u.zxy * v))"}},
    {"Conversions", "", "",
     {"uint(abs(a) * 64)", "int(a * 64)", "floatBitsToUint(a) >> 3", "packHalf2x16(u.xy)", "packUnorm4x8(vec4(u, 0.5) / 4)",
      "packSnorm4x8(vec4(u, 1) / 4)", "packUnorm2x16(u.xy / 256)", "packSnorm2x16(u.xy / 256)"},
     {"float(x)", "float(i)", "float(i >> 20)", "uintBitsToFloat(x & 0xbfffffffu | 0x20000000u)", "quantise(a)",
      "unpackHalf2x16(x & 0xbfffbfffu).y", "unpackUnorm4x8(x).z", "unpackSnorm4x8(x).w", "unpackUnorm2x16(x).y",
      "unpackSnorm2x16(x).x"}},
    {"Halves", "shaderFloat16", "",
     {"packFloat2x16(f16vec2(h + g, h * g))", "h < g", "int(h * 64.hf)", "float16BitsToUint16(-h)"},
     {"h - g", "h / g", "fma(h, g, h)", "max(h, g)", "float16_t(a)", "float16_t(i >> 18)", "exp(h)", "sqrt(abs(h))", "floor(h)",
      "dot(f16vec2(h, g), f16vec2(g, 2))"}},
    {"Doubles", "shaderFloat64", "shared double doubles[64];",
     {"double(a) < double(b)", "int64_t(double(a) * 1024)", "unpackDouble2x32(double(a)).y"},
     {"double(a) * b + c", "double(a) / b", "-abs(double(a))", "double(wide)", "packDouble2x32(uvec2(x, y >> 12 | 0x3ff00000u))",
      "doubles[lane] = a / 3.lf; barrier(); result = float(doubles[63 - lane]);"}},
    {"CompositesAndControl", "",
     "struct Pair { uint first; uvec2 second; }; uint tally = 5;\n"
     "uint odd_part(uint n) { for (;; n /= 2) { if (n % 2 == 1 || n == 0) return n; } }\n"
     "void swap(inout uint p, inout uint q) { const uint t = p; p = q; q = t; ++tally; }",
     {"uvec4(x, y, z, 1)[y % 4]", "insert_dynamic(uvec4(x, y, z, 1), 9, x % 4).z", "copy_object(x)",
      "uvec4 w = uvec4(x, y, z, 1); w.wx = w.yz; w[x % 4] = 7; result = w.x + w.w;",
      "Pair p[3] = Pair[](Pair(x, uvec2(y)), Pair(y, uvec2(z, 1)), Pair(3, uvec2(4))); p[x % 3].second.y = z; result = p[y % 3].second.y;",
      "odd_part(x << y % 8)", "uint p = x, q = y; if (i < 0) swap(p, q); result = p + tally;",
      "result = 1; switch (x % 5) { case 0: result += y; case 3: result *= 3; break; case 1: break; default: result = z; };",
      "result = 0; for (uint n = 0; n < x % 9; ++n) { if (n == y % 9) continue; if (n == z % 16) break; result += n * n; };",
      "result = x; [[unroll]] for (uint n = 0; n < 6; ++n) { result = result * 3 + n; if (result % 7 == 0) break; };",
      "result = y; do { result /= 3; } while (result > x % 1000);", "words.length() + gl_NumWorkGroups.x * gl_WorkGroupID.x"}},
    {"Declarations", "",
     "layout(constant_id = 1) const bool YES = true; layout(constant_id = 2) const bool NO = false;\n"
     "layout(constant_id = 3) const uint FIVE = 5; const uvec2 PAIR = uvec2(FIVE * 3, FIVE);\n"
     "struct Block { uint first; uint second[2]; }; layout(binding = 0) readonly buffer Blocks { Block blocks[]; };\n"
     "uint either(bool first, uint p, uint q) { if (first) return p; else return q; }",
     {"YES ? x : y", "NO ? x : y", "PAIR[x % 2]", "const Block block = blocks[x % 99]; result = block.second[y % 2];",
      "either(i < 0, y, z)", "either(true, y, z) + 3 * either(false, y, z)", "insert(x, uvec4(y), 2)[z % 4]",
      "logical_and(i < 0, j < 0)"}},
    {"Memory", "bufferDeviceAddress",
     "layout(buffer_reference, buffer_reference_align = 4) buffer Word { uint value; };\n"
     "layout(push_constant) uniform Addresses { Word first_word; uvec2 others[3]; };\n"
     "layout(binding = 0) readonly buffer Narrow { uint8_t bytes[3]; uint16_t halves[]; };\n"
     "layout(binding = 1) readonly buffer Matrices { layout(row_major) mat2x3 by_rows; mat3x2 by_columns[]; };\n"
     "shared struct { uint8_t small; bool flag; uvec2 pair; } records[64];",
     {"(first_word + x % 999).value", "Word(others[x % 2 * 0]).value", "Word(uint64_t(first_word) + 8).value", "bytes[x % 3]",
      "halves[x % 999]",
      // NOLINTNEXTLINE(bugprone-suspicious-missing-comma)
      "records[lane].small = uint8_t(x); records[lane].flag = i < 0; records[lane].pair = uvec2(y, z); barrier();"
      "result = records[x % 64].flag ? records[y % 64].small : records[z % 64].pair.y;"},
     {"by_rows[x % 2][y % 3]", "(by_rows * u.xy).z", "by_columns[x % 99][y % 3].y"}},
    {"Atomics", "",
     "shared uint cell; shared int signed_cell;\n"
     "#define ATOMIC(at, start, operation) barrier(); if (lane == 0) at = start; barrier(); operation; barrier(); result = at\n",
     {"ATOMIC(cell, 0, atomicAdd(cell, x));", "ATOMIC(cell, ~0u, atomicMin(cell, x));", "ATOMIC(cell, 0, atomicMax(cell, x));",
      "ATOMIC(signed_cell, 0, atomicMin(signed_cell, i));", "ATOMIC(signed_cell, 0, atomicMax(signed_cell, i));",
      "ATOMIC(cell, ~0u, atomicAnd(cell, x | y | z | 0xfffffu));", "ATOMIC(cell, 0, atomicOr(cell, 1u << x % 30));",
      "ATOMIC(cell, 0, atomicXor(cell, x));", "ATOMIC(cell, 0, atomicExchange(cell, 7));",
      "ATOMIC(cell, 3, atomicCompSwap(cell, 3, 9));", "atomicAdd(out_words[4095], x); result = x;"}},
    {"SubgroupArithmetic", "", "",
     {"subgroupAdd(x)", "subgroupMul(x | 1)", "subgroupMin(x)", "subgroupMax(x)", "subgroupMin(i)", "subgroupMax(i)",
      "subgroupAnd(x | y | z)", "subgroupOr(x & y & z)", "subgroupXor(x)", "subgroupAnd(x % 16 != 0)", "subgroupOr(x % 16 == 0)",
      "subgroupXor(i < 0)", "subgroupInclusiveAdd(x)", "subgroupExclusiveAdd(x)", "subgroupExclusiveMin(i)",
      "subgroupClusteredAdd(x, 4)", "subgroupAdd(wide) >> 16", "result = 0; if (i < 0) result = subgroupAdd(y);"},
     {"subgroupAdd(a)", "subgroupMul(a / 16 + 1)", "subgroupMin(a)", "subgroupMax(u).z", "subgroupInclusiveAdd(a)",
      "subgroupClusteredMax(a, 2)", "subgroupClusteredAdd(h, 4)"}},
    {"SubgroupExchanges", "", "",
     {"subgroupBroadcast(x, 3)", "subgroupShuffle(x, y % gl_SubgroupSize)", "subgroupShuffleXor(wide, 1) >> 16",
      "mix(0, subgroupShuffleUp(x, 2), gl_SubgroupInvocationID >= 2)",
      "mix(0, subgroupShuffleDown(x, 1), gl_SubgroupInvocationID + 1 < gl_SubgroupSize)", "subgroupQuadBroadcast(x, 2)",
      "subgroupQuadSwapHorizontal(x)", "subgroupQuadSwapVertical(x)", "subgroupQuadSwapDiagonal(x)",
      "result = 0; if (i < 0) result = subgroupBroadcastFirst(y) + uint(subgroupElect());", "subgroupAll(x % 16 != 0)",
      "subgroupAny(x % 16 == 0)", "subgroupAllEqual(x % 32 == 0)", "subgroupBallot(i < 0).x",
      "subgroupInverseBallot(uvec4(words[0]))", "subgroupBallotBitExtract(subgroupBallot(i < 0), y % gl_SubgroupSize)",
      "subgroupBallotBitCount(subgroupBallot(i < 0))", "subgroupBallotInclusiveBitCount(subgroupBallot(i < 0))",
      "subgroupBallotExclusiveBitCount(subgroupBallot(i < 0))", "subgroupBallotFindLSB(subgroupBallot(i < 0 || lane % 4 == 3))",
      "subgroupBallotFindMSB(subgroupBallot(i < 0 || lane % 4 == 0))", "gl_SubgroupEqMask.x + 3 * gl_SubgroupLtMask.x",
      "gl_SubgroupLeMask.x + 3 * gl_SubgroupGtMask.x + 7 * gl_SubgroupGeMask.x", "gl_SubgroupID * 1000 + gl_NumSubgroups"},
     {"subgroupShuffleXor(a * b, 2)"}},
};
// clang-format on

std::string block_for(std::string_view code, std::string_view type, std::string_view output, std::size_t row) {
  const std::string statements = code.ends_with(';') ? std::string(code) : formatted("result = {}({});", type, code);
  return formatted("  {{ {} result; {} {}[{} + at] = result; }}\n", type, statements, output, row * kInvocations);
}

// Each expression has a row of an output.
std::string shader_for(const Family& family) {
  std::string glsl = concat(family.declarations, kIntrinsics, "void main() {", kOperands);
  for (std::size_t row = 0; row < family.integers.size(); ++row) {
    glsl += block_for(family.integers[row], "uint", "out_words", row);
  }
  for (std::size_t row = 0; row < family.floats.size(); ++row) {
    glsl += block_for(family.floats[row], "float", "out_reals", row);
  }
  return glsl + "}";
}

std::string expression_at(const Family& family, const std::optional<Difference>& difference) {
  if (!difference) {
    return "";
  }
  const std::size_t row = difference->offset / sizeof(std::uint32_t) / kInvocations;
  const auto& expressions = difference->buffer == Sample::kOutWords ? family.integers : family.floats;
  return row < expressions.size() ? expressions[row] : "";
}

void PrintTo(const Family& family, std::ostream* out) { *out << family.name; }

class Instructions : public testing::TestWithParam<Family> {};

TEST_P(Instructions, AgreeWithTheDriverAndNotWithAnErrorOfAFewPercent) {
  const Family& family = GetParam();
  const Capabilities& capabilities = Driver::get().capabilities();
  if (*family.needs != '\0' && !capabilities.has(family.needs)) {
    GTEST_SKIP() << "the driver lacks " << family.needs;
  }
  Sample sample(shader_for(family), {.lanes = kInvocations / 2, .workgroups = 2});
  const std::vector<Bytes> after = Driver::get().run(sample);
  const Judgement judgement = sample.judge(capabilities, after);
  ASSERT_EQ(to_string(judgement.finding), "agrees") << judgement.detail << "\n"
                                                    << expression_at(family, judgement.difference);

  // A bound that hides real errors would agree too.
  for (std::size_t row = 0; row < family.floats.size(); ++row) {
    std::vector<Bytes> damaged = after;
    for (std::size_t index = row * kInvocations; index < (row + 1) * kInvocations; ++index) {
      set_element(damaged[Sample::kOutReals], index, element<float>(after[Sample::kOutReals], index) * 1.05F);
    }
    EXPECT_GT(sample.judge(capabilities, damaged).values.wrong, kInvocations / 4) << family.floats[row];
  }
}

INSTANTIATE_TEST_SUITE_P(, Instructions, testing::ValuesIn(kFamilies),
                         [](const auto& each) { return each.param.name; });

// Lavapipe lacks the dot product, and no two runs agree on a clock or on an undefined value.
constexpr const char* kWithoutDriver = R"(
#extension GL_ARB_shader_clock : require
spirv_instruction(extensions = ["SPV_VALVE_mixed_float_dot_product"], capabilities = [6912], id = 6916)
float mixed_dot(f16vec2 a, f16vec2 b, float sum);
spirv_instruction(id = 1) uint undefined();
void main() {
  out_reals[0] = mixed_dot(f16vec2(2, 3), f16vec2(5, 7), 100000);
  out_words[0] = clock2x32ARB().x;
  out_words[1] = mix(undefined(), 9, words[0] != 0);
})";

TEST(InstructionsWithoutDriver, GiveTheKnownAnswers) {
  const Sample sample(kWithoutDriver, {.lanes = 1});
  const Target device = with_subgroups_of(32);
  std::vector<Bytes> after = sample.after(sample.execute(device));
  EXPECT_EQ(element<float>(after[Sample::kOutReals], 0), 100031);
  EXPECT_EQ(element<std::uint32_t>(after[Sample::kOutWords], 1), 9);
  set_element(after[Sample::kOutWords], 0, 12345);
  const Tally values = sample.judge(device.capabilities, after).values;
  EXPECT_EQ(values.undecided, 1);
  EXPECT_EQ(values.wrong, 0);
}

TEST(InstructionsOfGgml, AreAllInTheShadersAbove) {
  UntestedInstructions untested{.opcodes = kOtherGgmlOpcodes, .extended = kGgmlExtendedInstructions};
  for (const Family& family : kFamilies) {
    untested.strike_off(Sample(shader_for(family)).spirv());
  }
  untested.strike_off(Sample(kWithoutDriver).spirv());
  EXPECT_THAT(untested.names(), testing::IsEmpty());
}

}  // namespace
}  // namespace vkvet::reference
