#version 460
// The mat-vec for a quantised a. Each part of a group is multiplied in f32, in f16 or as bytes; the parts add up in
// f32. A lane keeps its share of b in registers while it passes over the tile's rows.
//! A: BLOCKS
//! MATH: f32 f16 int
//! SUM: shared subgroup
#if defined(MATH_f16)
#extension GL_EXT_shader_explicit_arithmetic_types_float16 : require
#define F16_ARITHMETIC
#elif defined(MATH_int)
#extension GL_EXT_integer_dot_product : require
#endif
#include "matmul/product.glsl"

#include "matmul/matvec/row_sums.glsl"

layout(constant_id = 4) const uint PARTS = 1;
layout(constant_id = 5) const bool PAIRED = false;  // Whether a lane also takes the sibling of its group.
layout(constant_id = 6) const uint BATCH_ROWS = 1;  // Fetched together, while the rows before them are multiplied.

#include "matmul/blocks/blocks.glsl"
#include "matmul/blocks/siblings.glsl"

#ifdef MATH_int
#include "matmul/matvec/byte_columns.glsl"
#else
#include "matmul/matvec/float_columns.glsl"
#endif

// Rows past the end repeat the last one; their sums are not stored.
Part fetch_row(Tile tile, uint row, uint group) {
  return fetch_part((tile.a_rows + min(tile.m + row, m - 1)) * (k / 32), group, LANE % PARTS);
}

void add_turn(Tile tile, uint group) {
  Part rows[TILE_M];
  Column columns[TILE_N][SIBLINGS];
  [[unroll]] for (uint i = 0; i < min(BATCH_ROWS, TILE_M); ++i) { rows[i] = fetch_row(tile, i, group); }
  [[unroll]] for (uint first = 0; first < TILE_M; first += BATCH_ROWS) {
    const uint end = min(first + BATCH_ROWS, TILE_M);
    [[unroll]] for (uint i = end; i < min(end + BATCH_ROWS, TILE_M); ++i) { rows[i] = fetch_row(tile, i, group); }
    [[unroll]] for (uint j = 0; j < TILE_N; ++j) {
      const uint b_row = (tile.b_rows + min(tile.n + j, n - 1)) * (k / 32);
      [[unroll]] for (uint which = 0; which < SIBLINGS; ++which) {
        if (first == 0) {
          columns[j][which] = fetch_column(b_row + sibling_of(group, which), LANE % PARTS);
        }
        [[unroll]] for (uint i = first; i < end; ++i) {
          sums[j * TILE_M + i] = add_product(sums[j * TILE_M + i], sibling_of(rows[i], which), columns[j][which]);
        }
      }
    }
  }
}

void main() {
  const Tile tile = locate(GROUP);
  clear_sums();
  [[dont_unroll]] for (uint turn = LANE / PARTS; turn < tile.end_k / 32 / SIBLINGS; turn += LANES / PARTS) {
    add_turn(tile, first_sibling(turn));
  }
  store_sums(tile);
}
