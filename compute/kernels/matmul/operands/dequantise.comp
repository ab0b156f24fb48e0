#version 460
// Decodes all of a quantised operand, to f16 or to sums of bf16.
//! A: BLOCKS
//! TO: f16 bf16
#ifdef TO_f16
#extension GL_EXT_shader_explicit_arithmetic_types_float16 : require
#define F16_ARITHMETIC
#endif
#include "matmul/operands/rows.glsl"
#include "matmul/operands/terms.glsl"

const uint PARTS = 2;
#include "matmul/blocks/blocks.glsl"

layout(binding = 1) writeonly buffer Decoded { uvec4 decoded[]; };

void main() {
  const uint piece = GROUP * LANES + LANE;
  if (piece < pieces) {
    const Part part = fetch_part(0, piece / PARTS, piece % PARTS);
    [[unroll]] for (uint quad = 0; quad < QUADS; quad += 2) {
      const uint vector = piece / PARTS * 4 + place_of(piece % PARTS, quad) / 2;
#ifdef TO_f16
      decoded[vector] = vector_of(part, quad);
#else
      STORE_TERMS(decoded, vector * TERMS, 1, from_floats(values_of(part, quad), values_of(part, quad + 1)), false)
#endif
    }
  }
}
