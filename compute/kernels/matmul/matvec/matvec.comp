#version 460
// For few columns, where reading a is all the cost: a workgroup's lanes share the length of a few rows.
//! A: f16 f32 bf16
//! B: f16 f32
//! SUM: shared subgroup
#include "matmul/product.glsl"

#include "matmul/matvec/row_sums.glsl"

#include "matmul/blocks/element_of_a.glsl"
layout(binding = 0) readonly buffer APairs { uvec2 a_pairs[]; };
layout(binding = 0) readonly buffer AVectors { uvec4 a_vectors[]; };
layout(binding = 1) readonly buffer BElements { B b[]; };
layout(binding = 1) readonly buffer BPairs { uvec2 b_pairs[]; };
layout(binding = 1) readonly buffer BVectors { uvec4 b_vectors[]; };

mat2x4 from_halves(uvec4 words) { return mat2x4(unpack_halves(words.xy), unpack_halves(words.zw)); }

vec4 unpack_bf16(uvec2 words) { return uintBitsToFloat(words.xxyy << uvec2(16, 0).xyxy & 0xffff0000u); }

mat2x4 from_bf16(uvec4 words) { return mat2x4(unpack_bf16(words.xy), unpack_bf16(words.zw)); }

mat2x4 from_floats(uvec4 low, uvec4 high) { return mat2x4(uintBitsToFloat(low), uintBitsToFloat(high)); }

// A piece is the TILE_K elements that a lane loads at once: 8, 4 or 1, and a divisor of k.
#define SHORTS(x, i) (TILE_K == 8 ? x##_vectors[i] : x##_pairs[i].xyxy)
#define FLOATS(x, i) from_floats(x##_vectors[(i) * (TILE_K / 4)], x##_vectors[((i) + 1) * (TILE_K / 4) - 1])

mat2x4 piece_of_a(uint index) {
  if (TILE_K == 1) {
    return mat2x4(element_of_a(index));
  }
#if defined(A_f16)
  return from_halves(SHORTS(a, index));
#elif defined(A_bf16)
  return from_bf16(SHORTS(a, index));
#else
  return FLOATS(a, index);
#endif
}

mat2x4 piece_of_b(uint index) {
  if (TILE_K == 1) {
    return mat2x4(float(b[index]));
  }
#ifdef B_f16
  return from_halves(SHORTS(b, index));
#else
  return FLOATS(b, index);
#endif
}

void main() {
  const Tile tile = locate(GROUP);
  const uint length = k / TILE_K;
  clear_sums();
  for (uint at = LANE; at < length; at += LANES) {
    mat2x4 rows[TILE_M];
    [[unroll]] for (uint i = 0; i < TILE_M; ++i) {
      rows[i] = piece_of_a((tile.a_rows + min(tile.m + i, m - 1)) * length + at);
    }
    [[unroll]] for (uint j = 0; j < TILE_N; ++j) {
      const mat2x4 column = piece_of_b((tile.b_rows + min(tile.n + j, n - 1)) * length + at);
      [[unroll]] for (uint i = 0; i < TILE_M; ++i) {
        [[unroll]] for (uint e = 0; e < TILE_K; ++e) {
          sums[j * TILE_M + i] = fma(rows[i][e / 4][e % 4], column[e / 4][e % 4], sums[j * TILE_M + i]);
        }
      }
    }
  }
  store_sums(tile);
}
