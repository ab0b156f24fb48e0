#version 460
#include "numbers/table.glsl"

float compute(uint operation, float x) {
  switch (operation) {
    case 0:
      return exp(x);
    case 1:
      return tanh(x);
    default:
      return 0.5 * x * (1 + tanh(0.7978845608 * (x + 0.044715 * x * x * x)));
  }
}

uint answer(uint operation, uint a, uint b, uint c) { return floatBitsToUint(compute(operation, uintBitsToFloat(a))); }
