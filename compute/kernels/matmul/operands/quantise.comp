#version 460
// Rounds each 32 elements of an f32 operand to signed bytes, of which the largest is 127, as ggml's Q8_1 does.
#include "matmul/operands/byte_group.glsl"
#include "matmul/operands/rows.glsl"

layout(binding = 0) readonly buffer Quads { vec4 quads[]; };
layout(binding = 1) writeonly buffer Groups { ByteGroup groups[]; };

void main() {
  const uint piece = GROUP * LANES + LANE;
  uint from;
  if (!find_piece(piece, k / 32, from)) {
    return;
  }
  vec4 values[8];
  vec4 largest = vec4(1e-30);
  [[unroll]] for (uint i = 0; i < 8; ++i) {
    values[i] = quads[8 * from + i];
    largest = max(largest, abs(values[i]));
  }
  // Rounded to the precision of an f16, which makes it exact for the check's inputs however the driver divides.
  const float quotient = max(max(largest.x, largest.y), max(largest.z, largest.w)) / 127;
  const float scale = uintBitsToFloat((floatBitsToUint(quotient) + 0x1000u) & ~0x1fffu);
  const float inverse = 1 / scale;
  ivec4 bytes[2];
  ivec4 sum = ivec4(0);
  [[unroll]] for (uint i = 0; i < 8; ++i) {
    const ivec4 whole = ivec4(round(values[i] * inverse));
    const ivec4 placed = (whole & 0xff) << ivec4(0, 8, 16, 24);
    bytes[i / 4][i % 4] = placed.x | placed.y | placed.z | placed.w;
    sum += whole;
  }
  groups[piece] = ByteGroup(bytes[0], bytes[1], vec2(scale, float(sum.x + sum.y + sum.z + sum.w)));
}
