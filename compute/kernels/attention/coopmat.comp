#version 460
// Attention on KHR cooperative matrices. Each subgroup keeps its rows of q and their sums in registers. A block of v
// is fetched while one of k is multiplied, and the other way round.
//
// These matrices have no reductions. So total weights come from a product with ones, and a row's top score is brought
// up to date only when a weight would grow too large for f16, which is rare after the first block.
//! FORM: unrolled compact
#include "common/cooperative.glsl"
#extension GL_KHR_shader_subgroup_ballot : require
#include "attention/attend.glsl"

layout(constant_id = 4) const uint SHAPE_M = 16;
layout(constant_id = 5) const uint SHAPE_N = 16;
layout(constant_id = 6) const uint SHAPE_K = 16;
layout(constant_id = 7) const uint SUBGROUP = 32;
layout(constant_id = 8) const uint BUFFERS = 2;  // With one, k and v take turns, which needs two more barriers.

#define Left coopmat<f16, gl_ScopeSubgroup, SHAPE_M, SHAPE_K, gl_MatrixUseA>
#define Right coopmat<f16, gl_ScopeSubgroup, SHAPE_K, SHAPE_N, gl_MatrixUseB>
#define Sums coopmat<float, gl_ScopeSubgroup, SHAPE_M, SHAPE_N, gl_MatrixUseAccumulator>
#define Halves coopmat<f16, gl_ScopeSubgroup, SHAPE_M, SHAPE_N, gl_MatrixUseAccumulator>
#define BY_ROWS gl_CooperativeMatrixLayoutRowMajor
#define EACH_ELEMENT(e) [[unroll]] for (uint e = 0; e < tops.length(); ++e)

// Small matrices are so many that unrolled loops would take a minute to compile. The compact form also sends every
// subgroup through the same barriers: lavapipe 26.2.3 computes wrong results where their counts differ.
#ifdef FORM_compact
const bool SHORTCUTS = false;
#define EACH(i, count) [[dont_unroll]] for (uint i = 0; i < (count); ++i)
#else
const bool SHORTCUTS = true;
#define EACH(i, count) [[unroll]] for (uint i = 0; i < (count); ++i)
#endif

const float MOST_RISE = 8;  // Of a score above its row's top.

const uint PADDED = (D + 15) / 16 * 16;
const uint ROW = PADDED / 8 + 1;  // In vectors. The odd one keeps rows in different banks.
const uint LOADS = (KEYS * (PADDED / 8) + LANES - 1) / LANES;
const uint VALUES = (BUFFERS - 1) * KEYS * ROW;
const uint SCORES = KEYS / SHAPE_N;
const uint COLUMNS = PADDED / SHAPE_N;

// Each subgroup has a desk, where it turns elements into matrices and back: its rows of STRIP halves, or of Sums.
const uint STRIP = 32;
const uint DESK_ROW = STRIP / 8 + 1;
const uint DESK_LOADS = (SHAPE_M * 4 + SUBGROUP - 1) / SUBGROUP;
#define DESK (gl_SubgroupID * SHAPE_M * DESK_ROW)

shared uvec4 staged[BUFFERS * KEYS * ROW];  // A block of k and, from VALUES on, one of v.
shared uvec4 desks[LANES / SUBGROUP * SHAPE_M * DESK_ROW];

uvec4 fetched[LOADS];
uvec4 fetched_biases[KEYS / STRIP][DESK_LOADS];
Left queries[PADDED / SHAPE_K];
Sums scores[SCORES];
Left weights[KEYS / SHAPE_K];
Sums tops;  // These two have the same value all along a row.
Sums totals;
Sums sums[COLUMNS];

// Keys past the end repeat the last one, and get no weight.
#define FETCH(tensor, block)                                                                    \
  EACH(i, LOADS) {                                                                              \
    const uint key = min((block) * KEYS + (i * LANES + LANE) / (PADDED / 8), kv - 1);           \
    const uint vector = (i * LANES + LANE) % (PADDED / 8);                                      \
    fetched[i] = vector < D / 8 ? tensor[(tile.first_key + key) * (D / 8) + vector] : uvec4(0); \
  }

#define STASH(start)                                                            \
  if (BUFFERS == 1) {                                                           \
    barrier();                                                                  \
  }                                                                             \
  EACH(i, LOADS) {                                                              \
    const uint at = i * LANES + LANE;                                           \
    if (KEYS * (PADDED / 8) % LANES == 0 || at < KEYS * (PADDED / 8)) {         \
      staged[start + at / (PADDED / 8) * ROW + at % (PADDED / 8)] = fetched[i]; \
    }                                                                           \
  }

uint first_row() { return gl_SubgroupID * SHAPE_M; }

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

void load_queries(Tile tile) {
  const uint STRIPS = (PADDED + STRIP - 1) / STRIP;
  uvec4 vectors[STRIPS][DESK_LOADS];
  EACH(i, DESK_LOADS) {
    const uint first = query_row(tile, first_row() + desk_place(i).x) * (D / 4);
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
    coopMatLoad(queries[step], desks, DESK + step * SHAPE_K % STRIP / 8, DESK_ROW, BY_ROWS);
  }
}

void multiply_keys() {
  EACH(i, SCORES) { scores[i] = Sums(0); }
  EACH(step, PADDED / SHAPE_K) EACH(i, SCORES) {
    Right of_keys;
    coopMatLoad(of_keys, staged, i * SHAPE_N * ROW + step * (SHAPE_K / 8), ROW, gl_CooperativeMatrixLayoutColumnMajor);
    scores[i] = coopMatMulAdd(queries[step], of_keys, scores[i]);
  }
}

void fetch_biases(Tile tile, uint block) {
  EACH(i, DESK_LOADS) {
    const uint row_start = mask_row(tile, first_row() + desk_place(i).x);
    EACH(strip, KEYS / STRIP) {
      fetched_biases[strip][i] = eight_biases(row_start, block * KEYS + strip * STRIP + desk_place(i).y * 8);
    }
  }
}

// The scores are not scaled yet, so the biases are divided by the scale.
void add_biases() {
  EACH(i, SCORES) {
    if (i * SHAPE_N % STRIP == 0) {
      put_on_desk(fetched_biases[i * SHAPE_N / STRIP]);
    }
    Halves biases;
    coopMatLoad(biases, desks, DESK + i * SHAPE_N % STRIP / 8, DESK_ROW, BY_ROWS);
    scores[i] += Sums(biases) * (LOG2_E / scale);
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
void weigh() {
  Sums most = scores[0];
  bool too_high = false;
  EACH_ELEMENT(e) {
    EACH(i, SCORES) { most[e] = max(most[e], scores[i][e]); }
    most[e] *= scale;
    too_high = too_high || most[e] > tops[e] + MOST_RISE;
  }
  if (!SHORTCUTS || subgroupBallot(too_high) != uvec4(0)) {
    Sums factors = row_maxima(most);
    EACH_ELEMENT(e) {
      const float top = max(factors[e], tops[e]);
      factors[e] = exp2(tops[e] - top);
      tops[e] = top;
    }
    totals *= factors;
    EACH(i, COLUMNS) { sums[i] *= factors; }
  }
  EACH(i, SCORES) EACH_ELEMENT(e) { scores[i][e] = exp2(scores[i][e] * scale - tops[e]); }
}

void narrow_weights() {
  EACH(strip, KEYS / STRIP) {
    subgroupBarrier();
    EACH(i, STRIP / SHAPE_N) {
      coopMatStore(Halves(scores[strip * (STRIP / SHAPE_N) + i]), desks, DESK + i * (SHAPE_N / 8), DESK_ROW, BY_ROWS);
    }
    subgroupBarrier();
    EACH(i, STRIP / SHAPE_K) {
      coopMatLoad(weights[strip * (STRIP / SHAPE_K) + i], desks, DESK + i * (SHAPE_K / 8), DESK_ROW, BY_ROWS);
    }
  }
}

void multiply_values() {
  EACH(step, KEYS / SHAPE_K) {
    EACH(i, COLUMNS) {
      Right of_values;
      coopMatLoad(of_values, staged, VALUES + step * SHAPE_K * ROW + i * (SHAPE_N / 8), ROW, BY_ROWS);
      sums[i] = coopMatMulAdd(weights[step], of_values, sums[i]);
    }
    totals = coopMatMulAdd(weights[step], Right(1), totals);
  }
}

void store_weights(Tile tile, Sums matrix, uint part) {
  put_on_desk(matrix);
  for (uint i = gl_SubgroupInvocationID; i < SHAPE_M && has_row(tile, first_row() + i); i += SUBGROUP) {
    result_pairs[weight_pair(tile, first_row() + i)][part] = uintBitsToFloat(desks[DESK + i * DESK_ROW].x);
  }
}

void store(Tile tile) {
  Sums factors = totals;
  EACH_ELEMENT(e) { factors[e] = reciprocal(factors[e]); }
  EACH(column, COLUMNS) {
    put_on_desk(sums[column] * factors);
    EACH(i, DESK_LOADS) {
      const uvec2 place = desk_place(i);
      const uint row = first_row() + place.x;
      const uint quad = column * (SHAPE_N / 4) + place.y;
      if (place.x < SHAPE_M && place.y < SHAPE_N / 4 && quad < D / 4 && has_row(tile, row)) {
        result[result_row(tile, row) * (D / 4) + quad] = uintBitsToFloat(desks[DESK + place.x * DESK_ROW + place.y]);
      }
    }
  }
  if (splits > 1) {
    store_weights(tile, tops, 0);
    store_weights(tile, totals, 1);
  }
}

void main() {
  const Tile tile = locate(GROUP);
  // With few queries most subgroups only help to fetch.
  const bool has_rows = !SHORTCUTS || has_row(tile, first_row());
  uint block = visible_block(tile, tile.first_block);
  FETCH(k, block)
  load_queries(tile);
  tops = Sums(NO_SCORE);
  totals = Sums(0);
  EACH(i, COLUMNS) { sums[i] = Sums(0); }

  [[dont_unroll]] while (block < tile.end_block) {
    STASH(0)
    FETCH(v, block)
    const bool biased = is_biased(tile, block);
    const uint next = visible_block(tile, block + 1);
    if (has_rows && biased) {
      fetch_biases(tile, block);
    }
    barrier();
    if (has_rows) {
      multiply_keys();
      if (biased) {
        add_biases();
      }
      weigh();
      narrow_weights();
    }
    STASH(VALUES)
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
    store(tile);
  }
}
