#version 460
// Rounds each 32 elements of an f32 operand to signed bytes.
#include "matmul/operands/rows.glsl"

#include "matmul/operands/byte_group.glsl"

layout(binding = 0) readonly buffer Quads { vec4 quads[]; };
layout(binding = 1) writeonly buffer Groups { ByteGroup groups[]; };

void main() {
  const uint piece = GROUP * LANES + LANE;
  uint from;
  if (find_piece(piece, k / 32, from)) {
    vec4 values[8];
    [[unroll]] for (uint i = 0; i < 8; ++i) { values[i] = quads[8 * from + i]; }
    groups[piece] = rounded_to_bytes(values);
  }
}
