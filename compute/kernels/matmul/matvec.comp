#version 460
// For few columns, where reading a is all the cost: a workgroup's lanes share the length of a few rows.
//! A: f16 f32 bf16
//! B: f16 f32
//! SUM: shared subgroup
#include "matmul/product.glsl"
#include "matmul/row_sums.glsl"

layout(constant_id = 4) const bool WIDE = false;  // Whether k is a multiple of 8.

#include "matmul/element_of_a.glsl"
layout(binding = 0) readonly buffer AVectors { uvec4 a_vectors[]; };
layout(binding = 1) readonly buffer BElements { B b[]; };
layout(binding = 1) readonly buffer BVectors { uvec4 b_vectors[]; };

mat2x4 from_halves(uvec4 words) { return mat2x4(unpack_halves(words.xy), unpack_halves(words.zw)); }

vec4 unpack_bf16(uvec2 words) { return uintBitsToFloat(words.xxyy << uvec2(16, 0).xyxy & 0xffff0000u); }

mat2x4 from_bf16(uvec4 words) { return mat2x4(unpack_bf16(words.xy), unpack_bf16(words.zw)); }

#define EIGHT_f16(vectors, i) from_halves(vectors[i])
#define EIGHT_f32(vectors, i) mat2x4(uintBitsToFloat(vectors[2 * (i)]), uintBitsToFloat(vectors[2 * (i) + 1]))
#ifdef A_f16
#define EIGHT_OF_A(i) EIGHT_f16(a_vectors, i)
#elif defined(A_bf16)
#define EIGHT_OF_A(i) from_bf16(a_vectors[i])
#else
#define EIGHT_OF_A(i) EIGHT_f32(a_vectors, i)
#endif
#ifdef B_f16
#define EIGHT_OF_B(i) EIGHT_f16(b_vectors, i)
#else
#define EIGHT_OF_B(i) EIGHT_f32(b_vectors, i)
#endif

void main() {
  const Tile tile = locate(GROUP);
  const uint length = WIDE ? k / 8 : k;
  clear_sums();
  for (uint at = LANE; at < length; at += LANES) {
    mat2x4 rows[TILE_M];
    [[unroll]] for (uint i = 0; i < TILE_M; ++i) {
      const uint index = (tile.a_rows + min(tile.m + i, m - 1)) * length + at;
      rows[i] = WIDE ? EIGHT_OF_A(index) : mat2x4(element_of_a(index));
    }
    [[unroll]] for (uint j = 0; j < TILE_N; ++j) {
      const uint index = (tile.b_rows + min(tile.n + j, n - 1)) * length + at;
      const mat2x4 column = WIDE ? EIGHT_OF_B(index) : mat2x4(float(b[index]));
      [[unroll]] for (uint i = 0; i < TILE_M; ++i) {
        sums[j * TILE_M + i] +=
            WIDE ? dot(rows[i][0], column[0]) + dot(rows[i][1], column[1]) : rows[i][0][0] * column[0][0];
      }
    }
  }
  store_sums(tile);
}
