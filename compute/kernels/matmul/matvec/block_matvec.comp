#version 460
// The mat-vec for a quantised a. Each part of a group is multiplied in f32, in f16 or as bytes; the parts add up in
// f32.
//! A: q4_0 q8_0 q4_K
//! MATH: f32 f16 int
//! SUM: shared subgroup
#if defined(MATH_f16)
#extension GL_EXT_shader_explicit_arithmetic_types_float16 : require
#define F16_ARITHMETIC
#elif defined(MATH_int)
#extension GL_EXT_integer_dot_product : require
#endif
#include "matmul/product.glsl"

#include "matmul/matvec/row_sums.glsl"

layout(constant_id = 4) const uint PARTS = 1;  // 1 for bytes.
#include "matmul/blocks/blocks.glsl"

#ifdef MATH_int

#include "matmul/operands/byte_group.glsl"
#define Column ByteGroup
layout(binding = 1) readonly buffer BGroups { ByteGroup b[]; };

Column fetch_column(uint group, uint part) { return b[group]; }

float add_product(float sum, Part row, Column column) {
  // Nibbles are signed bytes as they are, and their bias comes off all at once.
  const bool nibbles = BIAS < 128;
  int total = nibbles ? -int(BIAS) * int(column.factors.y) : 0;
  [[unroll]] for (uint i = 0; i < QUADS; ++i) {
    total +=
        dotPacked4x8EXT(nibbles ? int(codes_of(row, i)) : bytes_of(row, i), (i < 4 ? column.low : column.high)[i % 4]);
  }
  const vec2 factors = factors_of(row);
  return ADD_GROUPS(sum, float(total), factors, column.factors);
}

#else

layout(binding = 1) readonly buffer BQuads { vec4 b[]; };

struct Column {
  vec4 quads[8];
  float sum;
};

Column fetch_column(uint group, uint part) {
  Column column;
  vec4 sum = vec4(0);
  [[unroll]] for (uint i = 0; i < QUADS; ++i) {
    column.quads[i] = b[8 * group + place_of(part, i)];
    sum += column.quads[i];
  }
  column.sum = sum.x + sum.y + sum.z + sum.w;
  return column;
}

float add_product(float sum, Part row, Column column) {
#ifdef MATH_f16
  f16vec2 total = f16vec2(0);
  [[unroll]] for (uint i = 0; i < QUADS; ++i) {
    const f16vec4 elements = halves_of(row, i);
    total = fma(elements.xz, f16vec2(column.quads[i].xz), fma(elements.yw, f16vec2(column.quads[i].yw), total));
  }
  return sum + float(total.x + total.y);
#else
  float total = 0;
  [[unroll]] for (uint i = 0; i < QUADS; ++i) {
    const vec4 x = floats_of(row, i);
    const vec4 y = column.quads[i];
    total = fma(x.w, y.w, fma(x.z, y.z, fma(x.y, y.y, fma(x.x, y.x, total))));
  }
  const vec2 factors = factors_of(row);
  return fma(factors.x, total, HAS_OFFSETS ? fma(-factors.y, column.sum, sum) : sum);
#endif
}

#endif

void main() {
  const Tile tile = locate(GROUP);
  const uint part = LANE % PARTS;
  clear_sums();
  for (uint group = tile.first_k / 32 + LANE / PARTS; group < tile.end_k / 32; group += LANES / PARTS) {
    Part rows[TILE_M];
    [[unroll]] for (uint i = 0; i < TILE_M; ++i) {
      rows[i] = fetch_part((tile.a_rows + min(tile.m + i, m - 1)) * (k / 32) + group, part);
    }
    [[unroll]] for (uint j = 0; j < TILE_N; ++j) {
      const Column column = fetch_column((tile.b_rows + min(tile.n + j, n - 1)) * (k / 32) + group, part);
      [[unroll]] for (uint i = 0; i < TILE_M; ++i) {
        sums[j * TILE_M + i] = add_product(sums[j * TILE_M + i], rows[i], column);
      }
    }
  }
  store_sums(tile);
}
