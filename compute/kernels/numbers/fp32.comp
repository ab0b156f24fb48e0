#version 460
#include "numbers/table.glsl"

float compute(uint operation, float a, float b, float c) {
  switch (operation) {
    case 0:
      return a + b;
    case 1:
      return a * b;
    case 2:
      return a / b;
    case 3:
      return fma(a, b, c);
    default:
      return a * b + c;
  }
}

uint answer(uint operation, uint a, uint b, uint c) {
  return floatBitsToUint(compute(operation, uintBitsToFloat(a), uintBitsToFloat(b), uintBitsToFloat(c)));
}
