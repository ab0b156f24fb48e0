#version 460
// KHR cooperative matrices of any advertised shape. k is a multiple of 8. The next step's tiles are fetched into
// registers while this step's are multiplied from shared memory.
//! A: f16 bf16 q4_0 q8_0 q4_K windows
//! SUM: f32 f16
#include "common/cooperative.glsl"
#include "matmul/product.glsl"

// Vulkan's M runs along our n, and its N along our m, so that c is stored row by row.
layout(constant_id = 4) const uint SHAPE_N = 16;
layout(constant_id = 5) const uint SHAPE_M = 16;
layout(constant_id = 6) const uint SHAPE_K = 16;
layout(constant_id = 7) const uint BLOCKS_M = 1;  // Matrices that a subgroup holds along each axis.
layout(constant_id = 8) const uint BLOCKS_N = 1;
layout(constant_id = 9) const uint STAGES = 1;  // With two, filling one needs no barrier of its own.
// The 16-byte loads for eight elements: two for f32, which is narrowed on its way into shared memory.
layout(constant_id = 10) const uint A_PARTS = 1;
layout(constant_id = 11) const uint B_PARTS = 1;
layout(constant_id = 12) const uint AHEAD = 0;  // Unless it is 0, b is not staged: see streamed_b.glsl.
// This many subgroups share each block of sums, and take turns along k. Unlike splits, they need no second dispatch.
layout(constant_id = 14) const uint SLICES = 1;

layout(binding = 1) readonly buffer BVectors { uvec4 b[]; };

#define OfA coopmat<OPERAND, gl_ScopeSubgroup, SHAPE_K, SHAPE_M, gl_MatrixUseB>
#define OfB coopmat<OPERAND, gl_ScopeSubgroup, SHAPE_N, SHAPE_K, gl_MatrixUseA>
#define Sums coopmat<SUM, gl_ScopeSubgroup, SHAPE_N, SHAPE_M, gl_MatrixUseAccumulator>

const uint STEPS = TILE_K / SHAPE_K / SLICES;
const uint DEPTH = TILE_K / 8;        // In vectors, as all of k is here.
const uint ROW = STAGES * DEPTH + 1;  // The odd one keeps rows in different banks.

// The tile's rows of a, then of b. At the end it carries the sums.
layout(constant_id = 13) const uint SHARED_VECTORS = 1;
shared uvec4 staged[SHARED_VECTORS];

Sums sums[BLOCKS_N * BLOCKS_M];

#define SLICE (gl_SubgroupID % SLICES)

#include "matmul/cooperative/staged_sums.glsl"
#include "matmul/cooperative/staged_tiles.glsl"

// `row` counts within the tile.
OfA matrix_of_a(uint row, uint stage, uint step) {
  OfA matrix;
  coopMatLoad(matrix, staged, row * ROW + stage * DEPTH + step * (SHAPE_K / 8), ROW,
              gl_CooperativeMatrixLayoutColumnMajor);
  return matrix;
}

#include "matmul/cooperative/streamed_b.glsl"

void multiply_staged(uvec2 own, uint stage, uint step) {
  OfA of_a[BLOCKS_M];
  [[unroll]] for (uint i = 0; i < BLOCKS_M; ++i) { of_a[i] = matrix_of_a(own.x + i * SHAPE_M, stage, step); }
  [[unroll]] for (uint j = 0; j < BLOCKS_N; ++j) {
    OfB of_b;
    coopMatLoad(of_b, staged, (TILE_M + own.y + j * SHAPE_N) * ROW + stage * DEPTH + step * (SHAPE_K / 8), ROW,
                gl_CooperativeMatrixLayoutRowMajor);
    [[unroll]] for (uint i = 0; i < BLOCKS_M; ++i) {
      sums[j * BLOCKS_M + i] = coopMatMulAdd(of_b, of_a[i], sums[j * BLOCKS_M + i]);
    }
  }
}

void multiply(uvec2 own, uint stage, uint step, uint at_k) {
  if (AHEAD == 0) {
    multiply_staged(own, stage, SLICE * STEPS + step);
  } else {
    multiply_streamed(own, stage, step, at_k);
  }
}

void main() {
  const Tile tile = locate(GROUP);
  const uint across = TILE_M / (BLOCKS_M * SHAPE_M);
  // Where the subgroup's matrices start in the tile, along m and n.
  const uint block = gl_SubgroupID / SLICES;
  const uvec2 own = uvec2(block % across * BLOCKS_M * SHAPE_M, block / across * BLOCKS_N * SHAPE_N);
  [[unroll]] for (uint i = 0; i < BLOCKS_N * BLOCKS_M; ++i) { sums[i] = Sums(0); }

  fetch(tile, tile.first_k);
  if (AHEAD != 0) {
    start_stream(tile, own);
  }
  uint stage = 0;
  for (uint at_k = tile.first_k; at_k < tile.end_k; at_k += TILE_K) {
    stash(stage);
    barrier();
    fetch(tile, at_k + TILE_K);
    // Small matrices may be emulated, and then each multiplication is slow to compile.
    if (SHAPE_K < 16) {
      [[dont_unroll]] for (uint step = 0; step < STEPS; ++step) { multiply(own, stage, step, at_k); }
    } else {
      [[unroll]] for (uint step = 0; step < STEPS; ++step) { multiply(own, stage, step, at_k); }
    }
    if (STAGES == 1) {
      barrier();
    }
    stage = (stage + 1) % STAGES;
  }
  barrier();
  store_sums(tile, uvec2(tile.m, tile.n) + own);
}
