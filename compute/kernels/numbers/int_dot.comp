#version 460
//! WITH: portable feature
#ifdef WITH_feature
#extension GL_EXT_integer_dot_product : require
#endif
#include "numbers/bytes.glsl"
#include "numbers/table.glsl"

#ifdef WITH_feature
#define dot4 dotPacked4x8EXT
#define saturating_dot4 dotPacked4x8AccSatEXT
#else
int dot4(int a, int b) { return sum_of(signed_bytes(a) * signed_bytes(b)); }
uint dot4(uint a, uint b) { return sum_of(unsigned_bytes(a) * unsigned_bytes(b)); }
int dot4(int a, uint b) { return sum_of(signed_bytes(a) * unsigned_bytes(b)); }

int saturating_dot4(int a, int b, int c) {
  const int product = dot4(a, b);
  return product + (product > 0 ? min(c, 0x7fffffff - product) : max(c, int(0x80000000) - product));
}

uint saturating_dot4(uint a, uint b, uint c) { return dot4(a, b) + min(c, ~dot4(a, b)); }
#endif

uint answer(uint operation, uint a, uint b, uint c) {
  switch (operation) {
    case 0:
      return dot4(int(a), int(b));
    case 1:
      return dot4(a, b);
    case 2:
      return dot4(int(a), b);
    case 3:
      return saturating_dot4(int(a), int(b), int(c));
    default:
      return saturating_dot4(a, b, c);
  }
}
