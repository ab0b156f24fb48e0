#version 460
//! WITH: portable feature
#ifdef WITH_feature
#extension GL_EXT_shader_explicit_arithmetic_types_float16 : require
#define Pair f16vec2
#define unpack unpackFloat2x16
#define pack packFloat2x16
#else
#define Pair vec2
#define unpack unpackHalf2x16
#define pack packHalf2x16
#endif
#include "numbers/table.glsl"

// Odd lanes work in the high half, which packed instructions treat apart.
uint in_own_half(uint word) { return LANE % 2 == 0 ? word : word << 16 | word >> 16; }

uint answer(uint operation, uint a, uint b, uint c) {
  const Pair x = unpack(in_own_half(a)), y = unpack(in_own_half(b)), z = unpack(in_own_half(c));
  switch (operation) {
    case 0:
      return in_own_half(pack(x + y));
    case 1:
      return in_own_half(pack(x * y));
    case 2:
      return in_own_half(pack(x / y));
    case 3:
      return in_own_half(pack(fma(x, y, z)));
    case 4:
      return pack(Pair(uintBitsToFloat(uvec2(a, b))));
    default:
      return floatBitsToUint(float(LANE % 2 == 0 ? x.x : x.y));
  }
}
