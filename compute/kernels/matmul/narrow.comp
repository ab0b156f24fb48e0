#version 460
// Copies an operand to 16-bit floats, with each row padded with zeros to a multiple of 8.
//! A: f16 bf16 f32
//! TO: f16 bf16
#include "matmul/rows.glsl"

#include "matmul/element_of_a.glsl"
layout(binding = 0) readonly buffer Quads { vec4 quads[]; };
layout(binding = 1) writeonly buffer Narrowed { uvec4 narrowed[]; };

uvec2 pack(vec4 values) {
#ifdef TO_f16
  return pack_halves(values);
#else
  const uvec4 bits = floatBitsToUint(values);
  const uvec4 nearest = (bits + 0x7fffu + (bits >> 16 & 1u)) >> 16;
  return nearest.xz | nearest.yw << 16;
#endif
}

void main() {
  const uint piece = GROUP * LANES + LANE;
  uint from;
  if (!find_piece(piece, ceil_div(k, 8), from)) {
    return;
  }
#ifdef A_f32
  if (k % 8 == 0) {
    narrowed[piece] = uvec4(pack(quads[2 * from]), pack(quads[2 * from + 1]));
    return;
  }
#endif
  const uint row = from / ceil_div(k, 8);
  const uint first = from % ceil_div(k, 8) * 8;
  mat2x4 values;
  [[unroll]] for (uint j = 0; j < 8; ++j) {
    values[j / 4][j % 4] = first + j < k ? element_of_a(row * k + first + j) : 0.0;
  }
  narrowed[piece] = uvec4(pack(values[0]), pack(values[1]));
}
