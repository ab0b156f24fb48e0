#version 460
// The dot product of each row of a with each row of b, by one subgroup and in one shape of KHR cooperative matrices.
//! TYPES: f16_f32 f16_f16 bf16_f32 s8_s32
#if defined(TYPES_bf16_f32)
#define A_bf16
#elif defined(TYPES_s8_s32)
#extension GL_EXT_shader_explicit_arithmetic_types_int8 : require
#define A_s8
#endif
#include "common/cooperative.glsl"
#include "matrices/operands.glsl"

layout(constant_id = 1) const uint SHAPE_M = 16;
layout(constant_id = 2) const uint SHAPE_N = 16;
layout(constant_id = 3) const uint SHAPE_K = 16;

#if defined(TYPES_s8_s32)
#define SUM int
const uint PER_WORD = 4;
uint bits_of(int element) { return element & 0xff; }
#elif defined(TYPES_bf16_f32)
#define SUM float
const uint PER_WORD = 2;
uint bits_of(int element) { return floatBitsToUint(element) >> 16; }
#else
#ifdef TYPES_f16_f16
#define SUM f16
#else
#define SUM float
#endif
const uint PER_WORD = 2;
uint bits_of(int element) { return packHalf2x16(vec2(element, 0)); }
#endif

#define Sums coopmat<SUM, gl_ScopeSubgroup, SHAPE_M, SHAPE_N, gl_MatrixUseAccumulator>

// Loads count in pairs of words, since a step of the smallest shapes is no longer.
const uint PER_PAIR = 2 * PER_WORD;
const uint ROW = SIDE / PER_PAIR;

shared uvec2 operands[2 * SIDE * ROW];
shared SUM results[ELEMENTS];

uint word_at(uint first) {
  uint word = 0;
  for (uint i = 0; i < PER_WORD; ++i) {
    word |= bits_of(element_at(first + i)) << i * (32 / PER_WORD);
  }
  return word;
}

void multiply(uint row, uint column) {
  coopmat<OPERAND, gl_ScopeSubgroup, SHAPE_M, SHAPE_K, gl_MatrixUseA> of_a;
  coopmat<OPERAND, gl_ScopeSubgroup, SHAPE_K, SHAPE_N, gl_MatrixUseB> of_b;
  Sums sums = Sums(0);
  [[dont_unroll]] for (uint term = 0; term < SIDE; term += SHAPE_K) {
    coopMatLoad(of_a, operands, row * ROW + term / PER_PAIR, ROW, gl_CooperativeMatrixLayoutRowMajor);
    coopMatLoad(of_b, operands, (SIDE + column) * ROW + term / PER_PAIR, ROW, gl_CooperativeMatrixLayoutColumnMajor);
    sums = coopMatMulAdd(of_a, of_b, sums);
  }
  coopMatStore(sums, results, row * SIDE + column, SIDE, gl_CooperativeMatrixLayoutRowMajor);
}

void main() {
  for (uint i = LANE; i < operands.length(); i += LANES) {
    operands[i] = uvec2(word_at(i * PER_PAIR), word_at(i * PER_PAIR + PER_WORD));
  }
  barrier();
  [[dont_unroll]] for (uint row = 0; row < SIDE; row += SHAPE_M) {
    [[dont_unroll]] for (uint column = 0; column < SIDE; column += SHAPE_N) { multiply(row, column); }
  }
  barrier();
  // Vulkan does not promise that cooperative sums of whole numbers are exact.
  for (uint i = LANE; i < ELEMENTS; i += LANES) {
    target[i] = int(round(float(results[i])));
  }
}
