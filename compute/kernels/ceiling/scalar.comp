#version 460
#include "ceiling/multiplies.glsl"

void main() {
  const float a = x;
  const float b = y;
  float sums[128 / PASSES];
  [[unroll]] for (uint i = 0; i < sums.length(); ++i) { sums[i] = i; }
  for (uint done = 0; done < depth * PASSES; ++done) {
    [[unroll]] for (uint i = 0; i < sums.length(); ++i) { sums[i] = fma(a, b, sums[i]); }
  }
  float total = 0;
  [[unroll]] for (uint i = 0; i < sums.length(); ++i) { total += sums[i]; }
  store_gain(total, sums.length());
}
