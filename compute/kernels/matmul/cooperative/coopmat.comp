#version 460
// KHR cooperative matrices of any advertised shape. k is a multiple of 8. The next step's tiles are fetched into
// registers while this step's are multiplied from shared memory.
//
// The form `split` narrows nothing. It multiplies the bf16 terms of both operands, and sums in f32.
//! A: f16 bf16 BLOCKS windows
//! SUM: f32 f16 split
#include "common/cooperative.glsl"
#include "matmul/product.glsl"

#include "matmul/cooperative/matrices.glsl"

layout(constant_id = 10) const uint A_PARTS = 1;  // Like B_PARTS.
layout(constant_id = 12) const uint AHEAD = 0;    // Unless it is 0, b is not staged: see streamed_b.glsl.

const uint STEPS = TILE_K / SHAPE_K / SLICES;

#include "matmul/cooperative/staged_sums.glsl"
#include "matmul/cooperative/staged_tiles.glsl"

// `row` counts within the tile, whose rows of a are staged before those of b.
OfA matrix_of_a(uint row, uint stage, uint step, uint term) {
  OfA matrix;
  coopMatLoad(matrix, staged, row * ROW + term * TERM + stage * DEPTH + step * (SHAPE_K / 8), ROW,
              gl_CooperativeMatrixLayoutColumnMajor);
  return matrix;
}

#include "matmul/cooperative/streamed_b.glsl"

// The product of terms i and j is about 2^(-8 (i + j)) of the whole. It is left out where the terms end too.
void multiply_staged(uvec2 own, uint stage, uint step) {
  OfA of_a[BLOCKS_M * A_TERMS];
  [[unroll]] for (uint i = 0; i < of_a.length(); ++i) {
    of_a[i] = matrix_of_a(own.x + i % BLOCKS_M * SHAPE_M, stage, step, i / BLOCKS_M);
  }
  [[unroll]] for (uint load = 0; load < BLOCKS_N * TERMS; ++load) {
    const uint j = load / TERMS;
    const uint term = TERMS - 1 - load % TERMS;
    OfB of_b;
    coopMatLoad(of_b, staged, (TILE_M + own.y + j * SHAPE_N) * ROW + term * TERM + stage * DEPTH + step * (SHAPE_K / 8),
                ROW, gl_CooperativeMatrixLayoutRowMajor);
    [[unroll]] for (uint i = 0; i < of_a.length(); ++i) {
      if (i / BLOCKS_M + term < TERMS) {
        sums[j * BLOCKS_M + i % BLOCKS_M] = coopMatMulAdd(of_b, of_a[i], sums[j * BLOCKS_M + i % BLOCKS_M]);
      }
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
  const uvec2 own = own_origin();
  clear_sums();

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
