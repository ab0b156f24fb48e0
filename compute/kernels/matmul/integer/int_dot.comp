#version 460
// The product of a quantised a and a b rounded to bytes, by packed integer dot products. Each lane holds a block of
// sums.
//! A: BLOCKS
#extension GL_EXT_integer_dot_product : require
#include "matmul/product.glsl"

layout(constant_id = 4) const uint BLOCK_M = 1;
layout(constant_id = 5) const uint BLOCK_N = 1;

const uint PADDING = 1;  // Keeps rows in different banks.
#include "matmul/integer/byte_tiles.glsl"

const uint LANES_M = TILE_M / BLOCK_M;
const uint LANES_N = TILE_N / BLOCK_N;

ByteGroup staged(uint row, uint depth) {
  const uint at = row * ROW + 4 * depth;
  ByteGroup group;
  group.low = ivec4(bytes[at], bytes[at + 1]);
  group.high = ivec4(bytes[at + 2], bytes[at + 3]);
  group.factors.x = intBitsToFloat(factors[depth * ROWS + row]);
  group.factors.y = HAS_TWO_FACTORS ? intBitsToFloat(factors[(DEPTH + depth) * ROWS + row]) : 0;
  return group;
}

float add_product(float sum, ByteGroup of_a, ByteGroup of_b) {
  ivec2 dots = ivec2(floatBitsToInt(START));
  [[unroll]] for (uint i = 0; i < 4; ++i) {
    dots[0] += dotPacked4x8EXT(of_a.low[i], of_b.low[i]);
    dots[HAS_HALF_SCALES ? 1 : 0] += dotPacked4x8EXT(of_a.high[i], of_b.high[i]);
  }
  return add_groups(sum, vec2(finished(dots.x), finished(dots.y)), of_a.factors, of_b.factors);
}

void main() {
  const Tile tile = locate(GROUP);
  const uint lane_m = LANE % LANES_M;
  const uint lane_n = LANE / LANES_M;
  float sums[BLOCK_N * BLOCK_M];
  [[unroll]] for (uint i = 0; i < BLOCK_N * BLOCK_M; ++i) { sums[i] = 0; }

  fetch(tile, tile.first_k);
  for (uint at_k = tile.first_k; at_k < tile.end_k; at_k += TILE_K) {
    stash();
    barrier();
    fetch(tile, at_k + TILE_K);
    [[dont_unroll]] for (uint depth = 0; depth < DEPTH; ++depth) {
      ByteGroup of_a[BLOCK_M];
      [[unroll]] for (uint i = 0; i < BLOCK_M; ++i) { of_a[i] = staged(i * LANES_M + lane_m, depth); }
      [[unroll]] for (uint j = 0; j < BLOCK_N; ++j) {
        const ByteGroup of_b = staged(TILE_M + j * LANES_N + lane_n, depth);
        [[unroll]] for (uint i = 0; i < BLOCK_M; ++i) {
          sums[j * BLOCK_M + i] = add_product(sums[j * BLOCK_M + i], of_a[i], of_b);
        }
      }
    }
    barrier();
  }

  [[unroll]] for (uint i = 0; i < BLOCK_N * BLOCK_M; ++i) {
    const uint column = tile.m + i % BLOCK_M * LANES_M + lane_m;
    const uint row = tile.n + i / BLOCK_M * LANES_N + lane_n;
    if (row < n && column < m) {
      c[tile.c + row * c_stride + column] = sums[i];
    }
  }
}
