// Attention on KHR cooperative matrices. Each subgroup keeps its rows of q and their sums in registers. A block of v
// is fetched while one of k is multiplied, and the other way round.
//
// These matrices have no reductions. So total weights come from a product with ones, and a row's top score is brought
// up to date only when a weight would grow too large for f16, which is rare after the first block.
#include "cooperative.glsl"
#extension GL_KHR_shader_subgroup_ballot : require
#include "attention/attend.glsl"

layout(constant_id = 4) const uint SHAPE_M = 16;
layout(constant_id = 5) const uint SHAPE_N = 16;
layout(constant_id = 6) const uint SHAPE_K = 16;
layout(constant_id = 7) const uint SUBGROUP = 32;

#define Left coopmat<f16, gl_ScopeSubgroup, SHAPE_M, SHAPE_K, gl_MatrixUseA>
#define Right coopmat<f16, gl_ScopeSubgroup, SHAPE_K, SHAPE_N, gl_MatrixUseB>
#define Sums coopmat<float, gl_ScopeSubgroup, SHAPE_M, SHAPE_N, gl_MatrixUseAccumulator>
#define Halves coopmat<f16, gl_ScopeSubgroup, SHAPE_M, SHAPE_N, gl_MatrixUseAccumulator>
#define BY_ROWS gl_CooperativeMatrixLayoutRowMajor
#define EACH_ELEMENT(e) [[unroll]] for (uint e = 0; e < tops[0].length(); ++e)

// Small matrices are so many that unrolled loops would take a minute to compile. The compact form also sends every
// subgroup through the same barriers.
#ifdef FORM_compact
const bool SHORTCUTS = false;
#define EACH(i, count) [[dont_unroll]] for (uint i = 0; i < (count); ++i)
#else
const bool SHORTCUTS = true;
#define EACH(i, count) [[unroll]] for (uint i = 0; i < (count); ++i)
#endif

const float MOST_RISE = 8;  // Of a score above its row's top.

const uint PADDED = (D + 15) / 16 * 16;
const uint ROW = PADDED / 8 + 1;                         // In vectors. The odd one keeps rows in different banks.
const uint BANDS = ROWS / SHAPE_M / (LANES / SUBGROUP);  // Of SHAPE_M rows, in one subgroup.
const uint LOADS = (KEYS * (PADDED / 8) + LANES - 1) / LANES;
const uint SCORES = KEYS / SHAPE_N;
const uint COLUMNS = PADDED / SHAPE_N;

// Each subgroup has a desk, where it turns elements into matrices and back: a band of STRIP halves, or one of Sums.
const uint STRIP = 32;
const uint DESK_ROW = STRIP / 8 + 1;
const uint DESK_LOADS = (SHAPE_M * 4 + SUBGROUP - 1) / SUBGROUP;
#define DESK (gl_SubgroupID * SHAPE_M * DESK_ROW)

shared uvec4 keys[KEYS * ROW];
shared uvec4 values[KEYS * ROW];
shared uvec4 desks[LANES / SUBGROUP * SHAPE_M * DESK_ROW];

uvec4 fetched[LOADS];
uvec4 fetched_biases[BANDS][KEYS / STRIP][DESK_LOADS];
Left queries[BANDS][PADDED / SHAPE_K];
Sums scores[BANDS][SCORES];
Sums tops[BANDS];  // These two have the same value all along a row.
Sums totals[BANDS];
Sums sums[BANDS][COLUMNS];

// Keys past the end repeat the last one, and get no weight.
#define FETCH(tensor, block)                                                                    \
  EACH(i, LOADS) {                                                                              \
    const uint key = min((block) * KEYS + (i * LANES + LANE) / (PADDED / 8), kv - 1);           \
    const uint vector = (i * LANES + LANE) % (PADDED / 8);                                      \
    fetched[i] = vector < D / 8 ? tensor[(tile.first_key + key) * (D / 8) + vector] : uvec4(0); \
  }

#define STASH(staged)                                                   \
  EACH(i, LOADS) {                                                      \
    const uint at = i * LANES + LANE;                                   \
    if (KEYS * (PADDED / 8) % LANES == 0 || at < KEYS * (PADDED / 8)) { \
      staged[at / (PADDED / 8) * ROW + at % (PADDED / 8)] = fetched[i]; \
    }                                                                   \
  }

uint first_row(uint band) { return (gl_SubgroupID * BANDS + band) * SHAPE_M; }

// The row and the vector of the desk that this lane serves in its i-th turn.
uvec2 desk_place(uint i) {
  const uint at = i * SUBGROUP + gl_SubgroupInvocationID;
  return uvec2(at / 4, at % 4);
}

void put_on_desk(uvec4 vectors[DESK_LOADS]) {
  subgroupBarrier();
  EACH(i, DESK_LOADS) {
    if (SHAPE_M * 4 % SUBGROUP == 0 || desk_place(i).x < SHAPE_M) {
      desks[DESK + desk_place(i).x * DESK_ROW + desk_place(i).y] = vectors[i];
    }
  }
  subgroupBarrier();
}

void put_on_desk(Sums matrix) {
  subgroupBarrier();
  coopMatStore(matrix, desks, DESK, DESK_ROW, BY_ROWS);
  subgroupBarrier();
}

void load_queries(Tile tile, uint band) {
  const uint STRIPS = (PADDED + STRIP - 1) / STRIP;
  uvec4 vectors[STRIPS][DESK_LOADS];
  EACH(i, DESK_LOADS) {
    const uint first = query_row(tile, first_row(band) + desk_place(i).x) * (D / 4);
    EACH(strip, STRIPS) {
      const uint quad = (strip * 4 + desk_place(i).y) * 2;
      vectors[strip][i] =
          quad < D / 4 ? uvec4(pack_halves(q[first + quad]), pack_halves(q[first + quad + 1])) : uvec4(0);
    }
  }
  EACH(step, PADDED / SHAPE_K) {
    if (step * SHAPE_K % STRIP == 0) {
      put_on_desk(vectors[step * SHAPE_K / STRIP]);
    }
    coopMatLoad(queries[band][step], desks, DESK + step * SHAPE_K % STRIP / 8, DESK_ROW, BY_ROWS);
  }
}

void multiply_keys() {
  EACH(band, BANDS) EACH(i, SCORES) { scores[band][i] = Sums(0); }
  EACH(step, PADDED / SHAPE_K) EACH(i, SCORES) {
    Right of_keys;
    coopMatLoad(of_keys, keys, i * SHAPE_N * ROW + step * (SHAPE_K / 8), ROW, gl_CooperativeMatrixLayoutColumnMajor);
    EACH(band, BANDS) { scores[band][i] = coopMatMulAdd(queries[band][step], of_keys, scores[band][i]); }
  }
}

void fetch_biases(Tile tile, uint block, uint band) {
  EACH(i, DESK_LOADS) {
    const uint row_start = mask_row(tile, first_row(band) + desk_place(i).x);
    EACH(strip, KEYS / STRIP) {
      fetched_biases[band][strip][i] = eight_biases(row_start, block * KEYS + strip * STRIP + desk_place(i).y * 8);
    }
  }
}

// The scores are not scaled yet, so the biases are divided by the scale.
void add_biases(uint band) {
  EACH(i, SCORES) {
    if (i * SHAPE_N % STRIP == 0) {
      put_on_desk(fetched_biases[band][i * SHAPE_N / STRIP]);
    }
    Halves biases;
    coopMatLoad(biases, desks, DESK + i * SHAPE_N % STRIP / 8, DESK_ROW, BY_ROWS);
    scores[band][i] += Sums(biases) * (LOG2_E / scale);
  }
}

// Gives each element the largest value of its row.
Sums row_maxima(Sums matrix) {
  put_on_desk(matrix);
  for (uint row = gl_SubgroupInvocationID; row < SHAPE_M; row += SUBGROUP) {
    vec4 most = vec4(NO_SCORE);
    EACH(i, SHAPE_N / 4) { most = max(most, uintBitsToFloat(desks[DESK + row * DESK_ROW + i])); }
    const uint top = floatBitsToUint(max(max(most.x, most.y), max(most.z, most.w)));
    EACH(i, SHAPE_N / 4) { desks[DESK + row * DESK_ROW + i] = uvec4(top); }
  }
  subgroupBarrier();
  coopMatLoad(matrix, desks, DESK, DESK_ROW, BY_ROWS);
  return matrix;
}

// Turns scores into weights.
void weigh(uint band) {
  Sums most = scores[band][0];
  bool too_high = false;
  EACH_ELEMENT(e) {
    EACH(i, SCORES) { most[e] = max(most[e], scores[band][i][e]); }
    most[e] *= scale;
    too_high = too_high || most[e] > tops[band][e] + MOST_RISE;
  }
  if (!SHORTCUTS || subgroupBallot(too_high) != uvec4(0)) {
    Sums factors = row_maxima(most);
    EACH_ELEMENT(e) {
      const float top = max(factors[e], tops[band][e]);
      factors[e] = exp2(tops[band][e] - top);
      tops[band][e] = top;
    }
    totals[band] *= factors;
    EACH(i, COLUMNS) { sums[band][i] *= factors; }
  }
  EACH(i, SCORES) EACH_ELEMENT(e) { scores[band][i][e] = exp2(scores[band][i][e] * scale - tops[band][e]); }
}

Left weights[BANDS][KEYS / SHAPE_K];

void narrow_weights(uint band) {
#ifdef CONVERTS
  EACH(i, SCORES) { weights[band][i] = Left(scores[band][i]); }
#else
  EACH(strip, KEYS / STRIP) {
    subgroupBarrier();
    EACH(i, STRIP / SHAPE_N) {
      coopMatStore(Halves(scores[band][strip * (STRIP / SHAPE_N) + i]), desks, DESK + i * (SHAPE_N / 8), DESK_ROW,
                   BY_ROWS);
    }
    subgroupBarrier();
    EACH(i, STRIP / SHAPE_K) {
      coopMatLoad(weights[band][strip * (STRIP / SHAPE_K) + i], desks, DESK + i * (SHAPE_K / 8), DESK_ROW, BY_ROWS);
    }
  }
#endif
}

void multiply_values() {
  EACH(step, KEYS / SHAPE_K) {
    EACH(i, COLUMNS) {
      Right of_values;
      coopMatLoad(of_values, values, step * SHAPE_K * ROW + i * (SHAPE_N / 8), ROW, BY_ROWS);
      EACH(band, BANDS) { sums[band][i] = coopMatMulAdd(weights[band][step], of_values, sums[band][i]); }
    }
    EACH(band, BANDS) { totals[band] = coopMatMulAdd(weights[band][step], Right(1), totals[band]); }
  }
}

void store(Tile tile, uint band) {
  Sums factors = totals[band];
  EACH_ELEMENT(e) { factors[e] = reciprocal(factors[e]); }
  EACH(column, COLUMNS) {
    put_on_desk(sums[band][column] * factors);
    EACH(i, DESK_LOADS) {
      const uvec2 place = desk_place(i);
      const uint row = first_row(band) + place.x;
      const uint quad = column * (SHAPE_N / 4) + place.y;
      if (place.x < SHAPE_M && place.y < SHAPE_N / 4 && quad < D / 4 && has_row(tile, row)) {
        result[result_row(tile, row) * (D / 4) + quad] = uintBitsToFloat(desks[DESK + place.x * DESK_ROW + place.y]);
      }
    }
  }
  EACH(part, 2) {
    if (splits > 1) {
      put_on_desk(part == 0 ? tops[band] : totals[band]);
      for (uint i = gl_SubgroupInvocationID; i < SHAPE_M && has_row(tile, first_row(band) + i); i += SUBGROUP) {
        result_pairs[weight_pair(tile, first_row(band) + i)][part] = uintBitsToFloat(desks[DESK + i * DESK_ROW].x);
      }
    }
  }
}

void main() {
  const Tile tile = locate(GROUP);
  // With few queries most subgroups only help to fetch.
  const bool has_rows = !SHORTCUTS || has_row(tile, first_row(0));
  uint block = visible_block(tile, tile.first_block);
  FETCH(k, block)
  EACH(band, BANDS) {
    load_queries(tile, band);
    tops[band] = Sums(NO_SCORE);
    totals[band] = Sums(0);
    EACH(i, COLUMNS) { sums[band][i] = Sums(0); }
  }

  [[dont_unroll]] while (block < tile.end_block) {
    STASH(keys)
    FETCH(v, block)
    const bool biased = is_biased(tile, block);
    const uint next = visible_block(tile, block + 1);
    if (has_rows && biased) {
      EACH(band, BANDS) { fetch_biases(tile, block, band); }
    }
    barrier();
    if (has_rows) {
      multiply_keys();
      EACH(band, BANDS) {
        if (biased) {
          add_biases(band);
        }
        weigh(band);
        narrow_weights(band);
      }
    }
    STASH(values)
    if (next < tile.end_block) {
      FETCH(k, next)
    }
    barrier();
    if (has_rows) {
      multiply_values();
    }
    block = next;
  }
  if (has_rows) {
    EACH(band, BANDS) { store(tile, band); }
  }
}
