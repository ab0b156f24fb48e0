#version 460
//! T: f16 f32
#include "elementwise/binary.glsl"

void main() {
  [[unroll]] for (uint step = 0; step < PER_LANE; ++step) {
    const uint i = (GROUP * PER_LANE + step) * LANES + LANE;
    if (i < count) {
      compute_element(i);
    }
  }
}
