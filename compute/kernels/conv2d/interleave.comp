#version 460
// Copies [x, y, channels, planes] to f16 [channels, x, y, planes], with zeros around each plane and up to a multiple of
// 8 channels. A lane writes 8 channels of one place. Eight neighbours read one run, and four write one.
// With several TERMS it splits the elements instead of narrowing them.
//! T: f16 f32
#include "common/prelude.glsl"
#include "matmul/operands/terms.glsl"

layout(push_constant) uniform Arguments {
  uint first_group;
  uint width, height;
  uint padding_x, padding_y;
  uint channels;
  uint places;
};

layout(binding = 0) readonly buffer Elements { T elements[]; };
layout(binding = 1) writeonly buffer Interleaved { uvec4 interleaved[]; };

void main() {
  const uint vectors = ceil_div(channels, 8);
  const uint across = ceil_div(vectors, 4);
  const uint vector = GROUP % across * 4 + LANE / 8 % 4;
  const uint place = GROUP / across * (LANES / 4) + LANE / 32 * 8 + LANE % 8;
  if (vector >= vectors || place >= places) {
    return;
  }
  const uint line = place / (width + 2 * padding_x);
  const uint plane = line / (height + 2 * padding_y);
  const uint x = place - line * (width + 2 * padding_x) - padding_x;
  const uint y = line - plane * (height + 2 * padding_y) - padding_y;
  mat2x4 values;
  [[unroll]] for (uint i = 0; i < 8; ++i) {
    const uint channel = vector * 8 + i;
    const bool inside = x < width && y < height && channel < channels;
    values[i / 4][i % 4] = inside ? float(elements[((plane * channels + channel) * height + y) * width + x]) : 0.0;
  }
  if (TERMS == 1) {
    interleaved[place * vectors + vector] = uvec4(pack_halves(values[0]), pack_halves(values[1]));
  } else {
    STORE_TERMS(interleaved, (place * vectors + vector) * TERMS, 1, from_floats(values[0], values[1]), true)
  }
}
