#version 460
// Copies every window to a row of f16, or of bf16 terms, padded with zeros to a multiple of 8. Neighbouring lanes write
// neighbouring pairs.
#include "common/prelude.glsl"

#include "conv2d/windows.glsl"
#include "matmul/operands/terms.glsl"

layout(push_constant) uniform Arguments {
  uint first_group;
  uint pairs;
};

layout(binding = 1) writeonly buffer Rows { uint rows[]; };

const uint LENGTH = WINDOW_X * WINDOW_Y * CHANNELS;
const uint ROW_PAIRS = (LENGTH + 7) / 8 * 4;
const uint PER_LANE = 4;

float padded_element(uint row, uint column) { return column < LENGTH ? window_element(row, column) : 0; }

void store(uint pair, vec2 values) {
  if (TERMS == 1) {
    rows[pair] = packHalf2x16(values);
    return;
  }
  [[unroll]] for (uint term = 0; term < TERMS; ++term) {
    rows[(pair / 4 * TERMS + term) * 4 + pair % 4] = pack_terms(take_term(values, term == 0));
  }
}

void main() {
  vec2 values[PER_LANE];
  [[unroll]] for (uint i = 0; i < PER_LANE; ++i) {
    const uint pair = min((GROUP * PER_LANE + i) * LANES + LANE, pairs - 1);
    const uint column = pair % ROW_PAIRS * 2;
    values[i] = vec2(padded_element(pair / ROW_PAIRS, column), padded_element(pair / ROW_PAIRS, column + 1));
  }
  [[unroll]] for (uint i = 0; i < PER_LANE; ++i) {
    const uint pair = (GROUP * PER_LANE + i) * LANES + LANE;
    if (pair < pairs) {
      store(pair, values[i]);
    }
  }
}
