#version 460
//! WITH: portable feature
#ifdef WITH_feature
#extension GL_EXT_bfloat16 : require
#extension GL_EXT_shader_explicit_arithmetic_types_int16 : require
#endif
#include "numbers/table.glsl"

// The type has conversions and no arithmetic.
#ifdef WITH_feature
uint narrow(float value) { return uint(bfloat16BitsToUintEXT(bfloat16_t(value))); }
float widen(uint bits) { return float(uintBitsToBFloat16EXT(uint16_t(bits))); }
#else
uint narrow(float value) { return (floatBitsToUint(value) + 0x7fff + (floatBitsToUint(value) >> 16 & 1)) >> 16; }
float widen(uint bits) { return uintBitsToFloat(bits << 16); }
#endif

uint answer(uint operation, uint a, uint b, uint c) {
  switch (operation) {
    case 0:
      return narrow(uintBitsToFloat(a));
    case 1:
      return floatBitsToUint(widen(a));
    default:
      return narrow(widen(a) * widen(b));
  }
}
