#version 460
// The portable product: tiles in shared memory, and a block of sums in each lane's registers.
//! A: f16 f32 bf16 BLOCKS windows
//! B: f16 f32
#include "matmul/product.glsl"

// A lane's block, in fours of rows of a and of b.
layout(constant_id = 4) const uint QUADS_M = 1;
layout(constant_id = 5) const uint QUADS_N = 1;

#ifdef A_windows
#include "conv2d/windows.glsl"
#define a_at window_element
#else
#include "matmul/blocks/element_of_a.glsl"
float a_at(uint row, uint column) { return element_of_a(row * k + column); }
#endif
layout(binding = 1) readonly buffer BElements { B b[]; };
layout(binding = 2) writeonly buffer CElements { float c[]; };

float b_at(uint row, uint column) { return float(b[row * k + column]); }

const uint LANES_M = TILE_M / 4 / QUADS_M;
const uint LANES_N = TILE_N / 4 / QUADS_N;
const uint ROW = (TILE_M + TILE_N) / 4 + 1;

// For each k: the tile's rows of a, then of b.
shared vec4 quads[TILE_K * ROW];

// Rows past the end repeat the last one; their sums are not stored.
#define STAGE(element, rows, first_row, batch_rows, TILE_ROWS, place)                                                \
  [[unroll]] for (uint step = 0; step < (TILE_ROWS / 4 * TILE_K + LANES - 1) / LANES; ++step) {                      \
    const uint quad = (step * LANES + LANE) / TILE_K;                                                                \
    const uint depth = (step * LANES + LANE) % TILE_K;                                                               \
    const uvec4 row = batch_rows + min(first_row + 4 * quad + uvec4(0, 1, 2, 3), rows - 1);                          \
    const uint column = at_k + depth;                                                                                \
    if (quad < TILE_ROWS / 4) {                                                                                      \
      quads[depth * ROW + place + quad] = column < tile.end_k ? vec4(element(row.x, column), element(row.y, column), \
                                                                     element(row.z, column), element(row.w, column)) \
                                                              : vec4(0);                                             \
    }                                                                                                                \
  }

void main() {
  const Tile tile = locate(GROUP);
  const uint lane_m = LANE % LANES_M;
  const uint lane_n = LANES_N == 1 ? 0 : LANE / LANES_M;  // So a compiler sees that it is uniform.
  mat4 sums[QUADS_N][QUADS_M];
  [[unroll]] for (uint i = 0; i < QUADS_N * QUADS_M; ++i) { sums[i / QUADS_M][i % QUADS_M] = mat4(0); }

  for (uint at_k = tile.first_k; at_k < tile.end_k; at_k += TILE_K) {
    STAGE(a_at, m, tile.m, tile.a_rows, TILE_M, 0)
    STAGE(b_at, n, tile.n, tile.b_rows, TILE_N, TILE_M / 4)
    barrier();
    for (uint depth = 0; depth < TILE_K; ++depth) {
      [[unroll]] for (uint j = 0; j < QUADS_N; ++j) {
        const vec4 of_b = quads[depth * ROW + TILE_M / 4 + j * LANES_N + lane_n];
        [[unroll]] for (uint i = 0; i < QUADS_M; ++i) {
          sums[j][i] += outerProduct(quads[depth * ROW + i * LANES_M + lane_m], of_b);
        }
      }
    }
    barrier();
  }

  [[unroll]] for (uint j = 0; j < QUADS_N * 4; ++j) {
    const uint row = tile.n + (j / 4 * LANES_N + lane_n) * 4 + j % 4;
    [[unroll]] for (uint i = 0; i < QUADS_M * 4; ++i) {
      const uint column = tile.m + (i / 4 * LANES_M + lane_m) * 4 + i % 4;
      if (row < n && column < m) {
        c[tile.c + row * c_stride + column] = sums[j / 4][i / 4][j % 4][i % 4];
      }
    }
  }
}
