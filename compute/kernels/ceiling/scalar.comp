#version 460
#include "ceiling/multiplies.glsl"

void main() {
  const float a = x;
  const float b = y;
  MULTIPLY(float, 128, 1, fma(a, b, sums[i]), sums[i])
}
