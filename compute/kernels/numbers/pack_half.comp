#version 460
#include "numbers/table.glsl"

uint answer(uint operation, uint a, uint b, uint c) {
  switch (operation) {
    case 0:
    case 1:
      return packHalf2x16(uintBitsToFloat(uvec2(a, b)));
    case 2:
      return floatBitsToUint(unpackHalf2x16(a).x);
    default:
      return floatBitsToUint(unpackHalf2x16(a).y);
  }
}
