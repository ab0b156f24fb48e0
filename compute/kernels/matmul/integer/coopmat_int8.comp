#version 460
// The product of a quantised a and a b rounded to bytes, by KHR cooperative matrices of signed bytes. After each group
// of 32 the integer products are scaled and added to f32 sums, element by element. Only matrices of one type are sure
// to lay out their elements alike, so the factors and the sums too are integer matrices, which hold the bits of floats.
//! A: BLOCKS
#extension GL_EXT_shader_explicit_arithmetic_types_int8 : require
#include "common/cooperative.glsl"
#include "matmul/product.glsl"

// As in matrices.glsl.
layout(constant_id = 4) const uint SHAPE_N = 16;
layout(constant_id = 5) const uint SHAPE_M = 16;
layout(constant_id = 6) const uint SHAPE_K = 32;
layout(constant_id = 7) const uint BLOCKS_M = 1;
layout(constant_id = 8) const uint BLOCKS_N = 1;

const uint PADDING = 2;  // Rows must start on multiples of 16 bytes.
#include "matmul/integer/byte_tiles.glsl"

#define Words coopmat<int, gl_ScopeSubgroup, SHAPE_N, SHAPE_M, gl_MatrixUseAccumulator>
#define ROW_MAJOR gl_CooperativeMatrixLayoutRowMajor
#define COLUMN_MAJOR gl_CooperativeMatrixLayoutColumnMajor

const uint STEPS = 32 / SHAPE_K;

Words sums[BLOCKS_N * BLOCKS_M];

// A stride of 0 repeats the factors of a's rows down a matrix, and those of b's rows across one.
#define LOAD_FACTORS(both, row, order)                                       \
  coopMatLoad(both[0], factors, depth* ROWS + (row), 0, order);              \
  both[1] = both[0];                                                         \
  if (HAS_OFFSETS) {                                                         \
    coopMatLoad(both[1], factors, (DEPTH + depth) * ROWS + (row), 0, order); \
  }

void add_group(uint depth, uint own_m, uint own_n) {
  coopmat<int8_t, gl_ScopeSubgroup, SHAPE_K, SHAPE_M, gl_MatrixUseB> of_a[BLOCKS_M * STEPS];
  Words a_factors[BLOCKS_M][2];
  [[unroll]] for (uint i = 0; i < BLOCKS_M; ++i) {
    const uint row = own_m + i * SHAPE_M;
    [[unroll]] for (uint step = 0; step < STEPS; ++step) {
      coopMatLoad(of_a[i * STEPS + step], bytes, row * ROW + 4 * depth + step * SHAPE_K / 8, ROW, COLUMN_MAJOR);
    }
    LOAD_FACTORS(a_factors[i], row, ROW_MAJOR)
  }
  [[unroll]] for (uint j = 0; j < BLOCKS_N; ++j) {
    const uint row = TILE_M + own_n + j * SHAPE_N;
    coopmat<int8_t, gl_ScopeSubgroup, SHAPE_N, SHAPE_K, gl_MatrixUseA> of_b[STEPS];
    [[unroll]] for (uint step = 0; step < STEPS; ++step) {
      coopMatLoad(of_b[step], bytes, row * ROW + 4 * depth + step * SHAPE_K / 8, ROW, ROW_MAJOR);
    }
    Words b_factors[2];
    LOAD_FACTORS(b_factors, row, COLUMN_MAJOR)
    [[unroll]] for (uint i = 0; i < BLOCKS_M; ++i) {
      Words total = Words(floatBitsToInt(START));
      [[unroll]] for (uint step = 0; step < STEPS; ++step) {
        total = coopMatMulAdd(of_b[step], of_a[i * STEPS + step], total);
      }
      [[unroll]] for (int e = 0; e < total.length(); ++e) {
        const vec2 x = intBitsToFloat(ivec2(a_factors[i][0][e], a_factors[i][1][e]));
        const vec2 y = intBitsToFloat(ivec2(b_factors[0][e], b_factors[1][e]));
        const float sum = intBitsToFloat(sums[j * BLOCKS_M + i][e]);
        sums[j * BLOCKS_M + i][e] = floatBitsToInt(add_groups(sum, vec2(finished(total[e]), 0), x, y));
      }
    }
  }
}

// Through shared memory, which suits any edge and alignment of c.
void store(Words words, Tile tile, uint first_m, uint first_n) {
  const uint start = gl_SubgroupID * (SHAPE_M * SHAPE_N / 2);
  coopMatStore(words, bytes, start, SHAPE_M / 2, ROW_MAJOR);
  subgroupBarrier();
  for (uint i = gl_SubgroupInvocationID; i < SHAPE_M * SHAPE_N; i += gl_SubgroupSize) {
    if (first_m + i % SHAPE_M < m && first_n + i / SHAPE_M < n) {
      c[tile.c + (first_n + i / SHAPE_M) * c_stride + first_m + i % SHAPE_M] =
          intBitsToFloat(bytes[start + i / 2][i % 2]);
    }
  }
  subgroupBarrier();
}

void main() {
  const Tile tile = locate(GROUP);
  const uint across = TILE_M / (BLOCKS_M * SHAPE_M);
  const uint own_m = gl_SubgroupID % across * BLOCKS_M * SHAPE_M;
  const uint own_n = gl_SubgroupID / across * BLOCKS_N * SHAPE_N;
  [[unroll]] for (uint i = 0; i < BLOCKS_N * BLOCKS_M; ++i) { sums[i] = Words(0); }

  fetch(tile, tile.first_k);
  for (uint at_k = tile.first_k; at_k < tile.end_k; at_k += TILE_K) {
    stash();
    barrier();
    fetch(tile, at_k + TILE_K);
    [[dont_unroll]] for (uint depth = 0; depth < DEPTH; ++depth) { add_group(depth, own_m, own_n); }
    barrier();
  }
  [[unroll]] for (uint i = 0; i < BLOCKS_N * BLOCKS_M; ++i) {
    store(sums[i], tile, tile.m + own_m + i % BLOCKS_M * SHAPE_M, tile.n + own_n + i / BLOCKS_M * SHAPE_N);
  }
}
