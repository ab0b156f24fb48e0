// For block_matvec.comp: multiplies parts of groups in f32 or in f16.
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

#ifdef MATH_f16

float add_product(float sum, Part row, Column column) {
  f16vec2 total = f16vec2(0);
  [[unroll]] for (uint i = 0; i < QUADS; ++i) {
    total = fma(pair_of(row, i, 0), f16vec2(column.quads[i].xz), total);
    total = fma(pair_of(row, i, 1), f16vec2(column.quads[i].yw), total);
  }
  return sum + float(total.x + total.y);
}

#else

float add_product(float sum, Part row, Column column) {
  vec2 totals = vec2(0);
  [[unroll]] for (uint i = 0; i < QUADS; ++i) {
    const vec4 of_a = floats_of(row, i);
    const uint which = HAS_HALF_SCALES ? i / RUN : 0;
    [[unroll]] for (uint e = 0; e < 4; ++e) { totals[which] = fma(of_a[e], column.quads[i][e], totals[which]); }
  }
  const vec2 factors = factors_of(row);
  if (HAS_HALF_SCALES) {
    sum = fma(factors.y, totals.y, sum);
  } else if (HAS_OFFSETS) {
    sum = fma(-factors.y, column.sum, sum);
  }
  return fma(factors.x, totals.x, sum);
}

#endif
