#version 460
// KHR cooperative matrices whose quantised a never passes through shared memory: each lane loads and decodes the very
// elements that it holds of a matrix. Only b is staged. That suits products of few columns, where decoding and moving a
// is most of the work.
//
// A dot product may take k in any order. So four lanes share a row of a, each takes a run that is cheap to load, and b
// is staged in the order that results. In a step, each of the four gives one quad to 16 columns of a matrix.
//! A: BLOCKS
//! SUM: f32 f16
#include "common/cooperative.glsl"
#include "matmul/product.glsl"

#include "matmul/cooperative/matrices.glsl"
#include "matmul/cooperative/staged_sums.glsl"

layout(constant_id = 10) const uint SUBGROUP = 32;
layout(constant_id = 12) const bool PAIRED = false;  // Whether a lane also takes the sibling of its group.

const uint STEPS = TILE_K / 16;  // TILE_K is 128, or with siblings also 256.

#include "matmul/registers/lane_layout.glsl"
#include "matmul/registers/parts_of_a.glsl"
#include "matmul/registers/shuffled_b.glsl"

const uint LANE_ROWS = BLOCKS_M * ROW_PASSES;

Part parts[LANE_ROWS];
Part next_parts[LANE_ROWS];

// Rows past the end repeat the last one; their sums are not stored.
void fetch(Tile tile, uint at_k) {
  [[unroll]] for (uint i = 0; i < LANE_ROWS; ++i) {
    const uint row = min(tile.m + own_origin().x + row_of_pass(i), m - 1);
    next_parts[i] = fetch_own_part(tile.a_rows + row, at_k, tile.end_k);
  }
  fetch_b(tile, at_k);
}

// Multiplies the matrices of a that start at this vector of the tile.
void multiply(uint stage, uint first_vector, bool as_assumed) {
  OfA of_a[BLOCKS_M];
  [[unroll]] for (uint i = 0; i < BLOCKS_M; ++i) {
    f16vec2 pairs[LANE_PAIRS];
    [[unroll]] for (uint pair = 0; pair < LANE_PAIRS; ++pair) {
      const uint vector = first_vector + vector_of_pair(pair);
      pairs[pair] = pair_in_step(parts[i * ROW_PASSES + pass_of_pair(pair)], vector / 2, vector % 2);
    }
    of_a[i] = matrix_of(pairs, as_assumed);
  }
  const uint start = stage * DEPTH + first_vector;
  [[unroll]] for (uint j = 0; j < BLOCKS_N; ++j) {
    OfB of_b;
    coopMatLoad(of_b, staged, start + j * SHAPE_N * ROW, ROW, gl_CooperativeMatrixLayoutRowMajor);
    [[unroll]] for (uint i = 0; i < BLOCKS_M; ++i) {
      sums[j * BLOCKS_M + i] = coopMatMulAdd(of_b, of_a[i], sums[j * BLOCKS_M + i]);
    }
  }
}

void multiply_all(Tile tile, bool as_assumed) {
  uint stage = 0;
  [[dont_unroll]] for (uint at_k = tile.first_k; at_k < tile.end_k; at_k += TILE_K) {
    stash_b(stage);
    [[unroll]] for (uint i = 0; i < LANE_ROWS; ++i) { parts[i] = next_parts[i]; }
    fetch(tile, at_k + TILE_K);
    barrier();
    // Small matrices may be emulated, and then each multiplication is slow to compile.
    if (SHAPE_K < 16) {
      [[dont_unroll]] for (uint vector = 0; vector < DEPTH; ++vector) { multiply(stage, vector, as_assumed); }
    } else {
      [[unroll]] for (uint vector = 0; vector < DEPTH; vector += 2) { multiply(stage, vector, as_assumed); }
    }
    if (STAGES == 1) {
      barrier();
    }
    stage = (stage + 1) % STAGES;
  }
}

void main() {
  const Tile tile = locate(GROUP);
  fetch(tile, tile.first_k);
  clear_sums();
  // Two copies of the loop, so that neither has a branch in it.
  if (is_layout_as_assumed()) {
    multiply_all(tile, true);
  } else {
    multiply_all(tile, false);
  }
  barrier();
  store_sums(tile, uvec2(tile.m, tile.n) + own_origin());
}
