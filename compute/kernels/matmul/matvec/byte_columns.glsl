// For block_matvec.comp: multiplies groups as signed bytes. PARTS must be 1.
#include "matmul/integer/group_product.glsl"
#include "matmul/operands/byte_group.glsl"

// Whether b is still f32. Every workgroup then rounds it again, which saves a dispatch.
layout(constant_id = 7) const bool ROUNDS_B = false;

layout(binding = 1) readonly buffer BGroups { ByteGroup b_groups[]; };
layout(binding = 1) readonly buffer BQuads { vec4 b_quads[]; };

#define Column ByteGroup

// Exchanges the words whose indices differ in the bits that are set in `turn`.
ivec4 exchanged(ivec4 words, uint turn) {
  words = (turn & 1) != 0 ? words.yxwz : words;
  return (turn & 2) != 0 ? words.zwxy : words;
}

Column fetch_column(uint group, uint part) {
  if (!ROUNDS_B) {
    return b_groups[group];
  }
  // Groups are 128 bytes apart, so lanes that all started with their first quad would meet in one bank of the cache.
  const uint turn = LANE % 8;
  vec4 values[8];
  [[unroll]] for (uint i = 0; i < 8; ++i) { values[i] = b_quads[8 * group + (i ^ turn)]; }
  const ByteGroup turned = rounded_to_bytes(values);
  const ivec4 first = exchanged(turned.low, turn);
  const ivec4 second = exchanged(turned.high, turn);
  return turn < 4 ? ByteGroup(first, second, turned.factors, turned.half_sums)
                  : ByteGroup(second, first, turned.factors, turned.half_sums.yx);
}

float add_product(float sum, Part row, Column column) {
  // Small codes are signed bytes as they are, and their bias comes off all at once.
  const bool small_codes = BIAS < 128;
  const ivec2 b_sums = HAS_HALF_SCALES ? column.half_sums : ivec2(column.half_sums.x + column.half_sums.y, 0);
  ivec2 dots = small_codes ? -int(BIAS) * b_sums : ivec2(0);
  [[unroll]] for (uint i = 0; i < QUADS; ++i) {
    const int of_a = small_codes ? int(unsigned_bytes_of(row, i)) : bytes_of(row, i);
    const int of_b = (i < 4 ? column.low : column.high)[i % 4];
    dots[HAS_HALF_SCALES ? i / 4 : 0] += dotPacked4x8EXT(of_a, of_b);
  }
  return add_groups(sum, vec2(dots), factors_of(row), column.factors);
}
