#version 460
// Decodes all of a quantised operand to f16.
//! A: BLOCKS
#extension GL_EXT_shader_explicit_arithmetic_types_float16 : require
#include "matmul/operands/rows.glsl"

#define F16_ARITHMETIC
const uint PARTS = 2;
#include "matmul/blocks/blocks.glsl"

layout(binding = 1) writeonly buffer Decoded { uvec4 decoded[]; };

void main() {
  const uint piece = GROUP * LANES + LANE;
  if (piece < pieces) {
    const Part part = fetch_part(0, piece / PARTS, piece % PARTS);
    [[unroll]] for (uint quad = 0; quad < QUADS; quad += 2) {
      decoded[piece / PARTS * 4 + place_of(piece % PARTS, quad) / 2] = vector_of(part, quad);
    }
  }
}
