#version 460
// Copies an operand to f16, with each row padded with zeros to a multiple of 8.
//! T: f16 f32
#include "common.glsl"

layout(push_constant) uniform Arguments {
  uint first_group;
  uint k;
  uint vectors;
};

layout(binding = 0) readonly buffer Elements { T elements[]; };
layout(binding = 0) readonly buffer Quads { vec4 quads[]; };
layout(binding = 1) writeonly buffer Narrowed { uvec4 narrowed[]; };

void main() {
  const uint i = GROUP * LANES + LANE;
  if (i >= vectors) {
    return;
  }
#ifdef T_f32
  if (k % 8 == 0) {
    narrowed[i] = uvec4(pack_halves(quads[2 * i]), pack_halves(quads[2 * i + 1]));
    return;
  }
#endif
  const uint row = i / ceil_div(k, 8);
  const uint first = i % ceil_div(k, 8) * 8;
  mat2x4 values;
  [[unroll]] for (uint j = 0; j < 8; ++j) {
    values[j / 4][j % 4] = first + j < k ? float(elements[row * k + first + j]) : 0.0;
  }
  narrowed[i] = uvec4(pack_halves(values[0]), pack_halves(values[1]));
}
