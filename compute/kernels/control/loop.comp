#version 460
#include "common/words.glsl"

layout(push_constant) uniform Arguments { uint first_group, outer, inner; };

void main() {
  uint state = source[LANE];
  for (uint i = 0; i < outer; ++i) {
    for (uint j = 0; j < inner; ++j) {
      state = (state ^ j) * 1664525 + 1013904223;
    }
    state ^= state >> 15;
  }
  target[LANE] = state;
}
