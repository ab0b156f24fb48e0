#version 460
//! WITH: portable feature
#ifdef WITH_feature
#extension GL_EXT_shader_explicit_arithmetic_types_int8 : require
#endif
#include "numbers/bytes.glsl"
#include "numbers/table.glsl"

#ifdef WITH_feature
#define SIGNED(word) unpack8(int(word))
#define UNSIGNED(word) unpack8(word)
#define PACK(bytes) uint(pack32(bytes))
#else
#define SIGNED signed_bytes
#define UNSIGNED unsigned_bytes
uint PACK(ivec4 bytes) { return uint(sum_of((bytes & 0xff) << ivec4(0, 8, 16, 24))); }
#endif

uint answer(uint operation, uint a, uint b, uint c) {
  switch (operation) {
    case 0:
      return PACK(SIGNED(a) + SIGNED(b));
    case 1:
      return PACK(SIGNED(a) * SIGNED(b));
    case 2:
      return PACK(min(SIGNED(a), SIGNED(b)));
    case 3:
      return PACK(SIGNED(a) >> SIGNED(b & 0x07070707));
    case 4:
      return PACK(UNSIGNED(a) / UNSIGNED(b | 0x01010101));
    default:
      return uint(sum_of(ivec4(SIGNED(a)) * ivec4(UNSIGNED(b))));
  }
}
