#version 460
// NV cooperative matrices at workgroup scope, where the driver stages the tiles. Operands have 16 bits, with k a
// multiple of 8.
//! A: f16 bf16
//! SUM: f16 f32
#include "common/cooperative.glsl"
#extension GL_NV_cooperative_matrix2 : require
#include "matmul/product.glsl"

layout(constant_id = 4) const uint UNROLL = 1;

layout(binding = 0) readonly buffer AElements { OPERAND a[]; };
layout(binding = 1) readonly buffer BElements { OPERAND b[]; };
layout(binding = 2) writeonly buffer CElements { float c[]; };

#define Sums(T) coopmat<T, gl_ScopeWorkgroup, TILE_N, TILE_M, gl_MatrixUseAccumulator>
#define CLAMPED gl_CooperativeMatrixClampModeConstantNV
#define UNCLAMPED gl_CooperativeMatrixClampModeUndefinedNV
#define MATRIX(clamp, rows, length) setTensorLayoutDimensionNV(createTensorLayoutNV(2, clamp), rows, length)

// The masks change nothing, but tell the compiler that it may load 16 bytes at once.
#define MULTIPLY(clamp, from)                                                                                \
  {                                                                                                          \
    coopmat<OPERAND, gl_ScopeWorkgroup, TILE_N, TILE_K, gl_MatrixUseA> of_b;                                 \
    coopmat<OPERAND, gl_ScopeWorkgroup, TILE_K, TILE_M, gl_MatrixUseB> of_a;                                 \
    coopMatLoadTensorNV(of_b, b, tile.b_rows * length,                                                       \
                        sliceTensorLayoutNV(MATRIX(clamp, n, length), tile.n, TILE_N, (from) & ~7, TILE_K)); \
    coopMatLoadTensorNV(of_a, a, tile.a_rows * length,                                                       \
                        sliceTensorLayoutNV(MATRIX(clamp, m, length), tile.m, TILE_M, (from) & ~7, TILE_K),  \
                        createTensorViewNV(2, false, 1, 0));                                                 \
    sums = coopMatMulAdd(of_b, of_a, sums);                                                                  \
  }

void main() {
  const Tile tile = locate(GROUP);
  const uint length = k & ~7;
  Sums(SUM) sums = Sums(SUM)(0);
  uint at_k = tile.first_k;
  if (tile.m + TILE_M <= m && tile.n + TILE_N <= n) {
    const uint rounds = (tile.end_k - at_k) / (UNROLL * TILE_K);
    [[dont_unroll]] for (uint round = 0; round < rounds; ++round) {
      [[unroll]] for (uint step = 0; step < UNROLL; ++step) {
        MULTIPLY(UNCLAMPED, at_k)
        at_k += TILE_K;
      }
    }
  }
  [[dont_unroll]] for (; at_k < tile.end_k; at_k += TILE_K) { MULTIPLY(CLAMPED, at_k) }

  // A tensor must start on a multiple of 16 bytes, so it starts with the buffer and ends with this part of c.
  const uint rows_before = tile.c / c_stride;
  const tensorLayoutNV<2, CLAMPED> target =
      setTensorLayoutStrideNV(MATRIX(CLAMPED, rows_before + n, c_start + m), c_stride, 1);
  coopMatStoreTensorNV(Sums(float)(sums), c, 0,
                       sliceTensorLayoutNV(target, rows_before + tile.n, TILE_N, c_start + tile.m, TILE_M));
}
