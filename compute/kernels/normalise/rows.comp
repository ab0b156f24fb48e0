#version 460
// Softmax and RMS norm. A workgroup holds a few rows in registers, and so reads them once. Longer rows are cut in
// pieces, which one dispatch sums and the next one scales.
//! OPERATION: softmax rms_norm
//! REDUCE: shared subgroup
#ifdef REDUCE_subgroup
#extension GL_KHR_shader_subgroup_arithmetic : require
#endif
#include "common/prelude.glsl"

layout(constant_id = 1) const uint QUADS = 1;  // Of each row, in each lane.
layout(constant_id = 2) const uint ROWS = 1;
layout(constant_id = 3) const bool WIDE = false;  // Whether the length is a multiple of 4.
layout(constant_id = 4) const uint PASS = 0;

const uint WHOLE_ROWS = 0;
const uint SUM_PIECES = 1;
const uint SCALE_PIECES = 2;

layout(push_constant) uniform Arguments {
  uint first_group;
  uint row_length;
  uint rows;
  uint pieces;
  float epsilon;
};

layout(binding = 0) readonly buffer InElements { float x[]; };
layout(binding = 0) readonly buffer InQuads { vec4 x_quads[]; };
layout(binding = 1) writeonly buffer OutElements { float y[]; };
layout(binding = 1) writeonly buffer OutQuads { vec4 y_quads[]; };
layout(binding = 2) buffer Pieces { vec2 of_pieces[]; };  // Each one's maximum and sum.

#define EACH(i, count) [[unroll]] for (uint i = 0; i < (count); ++i)

const float LOWEST = -1e30;

#include "normalise/reduce.glsl"

#ifdef OPERATION_softmax
const bool SOFTMAX = true;
#else
const bool SOFTMAX = false;
#endif

// What lies past the end of a row adds nothing to its sum.
const float PADDING = SOFTMAX ? LOWEST : 0;

vec4 held[ROWS][QUADS];
float tops[ROWS];
float sums[ROWS];

// Neighbouring lanes take neighbouring quads or, without WIDE, neighbouring elements.
uvec4 columns_of(uint piece, uint quad) {
  const uint first = (piece * QUADS + quad) * LANES * 4;
  return WIDE ? first + LANE * 4 + uvec4(0, 1, 2, 3) : first + LANE + uvec4(0, 1, 2, 3) * LANES;
}

vec4 load(uint row, uvec4 columns) {
  if (WIDE) {
    return columns.x < row_length ? x_quads[(row * row_length + columns.x) / 4] : vec4(PADDING);
  }
  vec4 values;
  EACH(i, 4) { values[i] = columns[i] < row_length ? x[row * row_length + columns[i]] : PADDING; }
  return values;
}

void store(uint row, uvec4 columns, vec4 values) {
  if (WIDE && columns.x < row_length) {
    y_quads[(row * row_length + columns.x) / 4] = values;
  }
  EACH(i, 4) {
    if (!WIDE && columns[i] < row_length) {
      y[row * row_length + columns[i]] = values[i];
    }
  }
}

// Keeps the exponent within the range where its error is bounded; so small a weight is lost in any sum.
vec4 weights(vec4 values, float top) { return exp(max(values - top, -80)); }

void sum_held() {
  EACH(row, ROWS) {
    vec4 top = vec4(LOWEST);
    EACH(quad, QUADS) { top = max(top, held[row][quad]); }
    tops[row] = SOFTMAX ? max(max(top.x, top.y), max(top.z, top.w)) : 0;
  }
  if (SOFTMAX) {
    reduce(tops, true);
  }
  EACH(row, ROWS) {
    vec4 sum = vec4(0);
    EACH(quad, QUADS) {
      held[row][quad] = SOFTMAX ? weights(held[row][quad], tops[row]) : held[row][quad];
      sum += SOFTMAX ? held[row][quad] : held[row][quad] * held[row][quad];
    }
    sums[row] = sum.x + sum.y + sum.z + sum.w;
  }
  reduce(sums, false);
}

// Rows that are cut in pieces have a workgroup to themselves.
void sum_pieces(uint row) {
  tops[0] = LOWEST;
  if (SOFTMAX) {
    for (uint piece = LANE; piece < pieces; piece += LANES) {
      tops[0] = max(tops[0], of_pieces[row * pieces + piece].x);
    }
    reduce(tops, true);
    EACH(quad, QUADS) { held[0][quad] = weights(held[0][quad], tops[0]); }
  }
  sums[0] = 0;
  for (uint piece = LANE; piece < pieces; piece += LANES) {
    const vec2 other = of_pieces[row * pieces + piece];
    sums[0] += SOFTMAX ? other.y * weights(other.xxxx, tops[0]).x : other.y;
  }
  reduce(sums, false);
}

void main() {
  const uint piece = PASS == WHOLE_ROWS ? 0 : GROUP % pieces;
  const uint first_row = PASS == WHOLE_ROWS ? GROUP * ROWS : GROUP / pieces;
  EACH(row, ROWS) EACH(quad, QUADS) { held[row][quad] = load(min(first_row + row, rows - 1), columns_of(piece, quad)); }
  if (PASS == SCALE_PIECES) {
    sum_pieces(first_row);
  } else {
    sum_held();
  }
  if (PASS == SUM_PIECES) {
    if (LANE == 0) {
      of_pieces[GROUP] = vec2(tops[0], sums[0]);
    }
    return;
  }
  EACH(row, ROWS) {
    const float scale = SOFTMAX ? 1 / sums[row] : inversesqrt(sums[row] / float(row_length) + epsilon);
    if (first_row + row < rows) {
      EACH(quad, QUADS) { store(first_row + row, columns_of(piece, quad), held[row][quad] * scale); }
    }
  }
}
