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

layout(constant_id = 6) const uint SHAPE_M = 16;
layout(constant_id = 7) const uint SHAPE_N = 16;
layout(constant_id = 8) const uint SHAPE_K = 16;  // A multiple of SHAPE_N.
layout(constant_id = 9) const uint SUBGROUP = 32;
layout(constant_id = 10) const uint BANDS = 1;  // Of SHAPE_M rows, in each subgroup. They share its loads of k and v.

#define Left coopmat<f16, gl_ScopeSubgroup, SHAPE_M, SHAPE_K, gl_MatrixUseA>
#define Right coopmat<f16, gl_ScopeSubgroup, SHAPE_K, SHAPE_N, gl_MatrixUseB>
#define Sums coopmat<float, gl_ScopeSubgroup, SHAPE_M, SHAPE_N, gl_MatrixUseAccumulator>
#define BY_ROWS gl_CooperativeMatrixLayoutRowMajor
#define BY_COLUMNS gl_CooperativeMatrixLayoutColumnMajor
#define EACH_ELEMENT(e, matrix) [[unroll]] for (uint e = 0; e < matrix.length(); ++e)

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

const uint PADDED_D = (D + 15) / 16 * 16;
const uint PADDED_COLUMNS = (COLUMNS + 15) / 16 * 16;
// In matrices: along a row of q, of scores, of weights and of sums.
const uint QUERY_STEPS = PADDED_D / SHAPE_K;
const uint SCORES = KEYS / SHAPE_N;
const uint KEY_STEPS = KEYS / SHAPE_K;
const uint SUMS = PADDED_COLUMNS / SHAPE_N;

Sums scores[BANDS][SCORES];
Left weights[BANDS][KEY_STEPS];
Sums tops[BANDS];  // These two have the same value all along a row.
Sums totals[BANDS];
Sums sums[BANDS][SUMS];

uint first_row(uint band) { return (gl_SubgroupID * BANDS + band) * SHAPE_M; }

#include "attention/subgroups/scratch.glsl"

#include "attention/subgroups/conversions.glsl"
#include "attention/subgroups/results.glsl"
#include "attention/subgroups/staging.glsl"

void start_rows(Tile tile) {
  EACH(band, BANDS) {
    tops[band] = Sums(NO_SCORE);
    totals[band] = Sums(0);
    EACH(i, SUMS) { sums[band][i] = Sums(0); }
    if (starts_with_sink(tile)) {
      subgroupBarrier();
      for (uint row = gl_SubgroupInvocationID; row < SHAPE_M; row += SUBGROUP) {
        fill_scratch_row(row, sink_of(tile, first_row(band) + row));
      }
      tops[band] = sums_in_scratch();
      totals[band] = Sums(1);
    }
  }
}

void multiply_keys() {
  EACH(band, BANDS) EACH(i, SCORES) { scores[band][i] = Sums(0); }
  EACH(step, QUERY_STEPS) {
    Left of_queries[BANDS];
    EACH(band, BANDS) { of_queries[band] = query_matrix(band, step); }
    EACH(i, SCORES) {
      const Right of_keys = key_matrix(i, step);
      EACH(band, BANDS) { scores[band][i] = coopMatMulAdd(of_queries[band], of_keys, scores[band][i]); }
    }
  }
}

// Brings the band's tops up to `most`, and returns the factors that rescale what was summed before.
Sums raise_tops(uint band, Sums most) {
  Sums factors = row_maxima(most);
  EACH_ELEMENT(e, factors) {
    const float top = max(factors[e], tops[band][e]);
    factors[e] = exp2(tops[band][e] - top);
    tops[band][e] = top;
  }
  return factors;
}

void keep_tops_high_enough() {
  Sums most[BANDS];
  bool too_high = false;
  EACH(band, BANDS) {
    most[band] = scores[band][0];
    EACH_ELEMENT(e, most[0]) {
      EACH(i, SCORES) { most[band][e] = max(most[band][e], scores[band][i][e]); }
      most[band][e] *= scale;
      too_high = too_high || most[band][e] > tops[band][e] + MOST_RISE;
    }
  }
  Sums factors[BANDS];
  EACH(band, BANDS) { factors[band] = Sums(1); }
  if (!SHORTCUTS || subgroupBallot(too_high) != uvec4(0)) {
    EACH(band, BANDS) { factors[band] = raise_tops(band, most[band]); }
  }
  // Multiplying by one is cheaper than a branch around this, for which NVIDIA's compiler copies all the sums.
  EACH(band, BANDS) {
    totals[band] *= factors[band];
    EACH(i, SUMS) { sums[band][i] *= factors[band]; }
  }
}

// Turns scores into weights.
void weigh() {
  EACH(band, BANDS) EACH(i, SCORES) EACH_ELEMENT(e, tops[0]) {
    scores[band][i][e] = exp2(scores[band][i][e] * scale - tops[band][e]);
  }
}

void multiply_values() {
  EACH(step, KEY_STEPS) {
    EACH(i, SUMS) {
      const Right of_values = value_matrix(step, i);
      EACH(band, BANDS) { sums[band][i] = coopMatMulAdd(weights[band][step], of_values, sums[band][i]); }
    }
    EACH(band, BANDS) { totals[band] = coopMatMulAdd(weights[band][step], Right(1), totals[band]); }
  }
}

// The first block of k has been fetched. The last one is fetched twice, which spares a branch.
void attend(Tile tile, uint block, bool same_layout) {
  uint kind = kind_of(tile, block);
  [[dont_unroll]] while (block < tile.end_block) {
    const bool biased = (kind & SOME_BIASED) != 0;
    stash_keys();
    fetch_values(tile, block);
    fetch_biases(tile, block, biased);
    kind = kind_of(tile, block + 1);
    barrier();
    multiply_keys();
    if (biased) {
      add_biases(tile, block, same_layout);
    }
    keep_tops_high_enough();

    ++block;
    if ((kind & SOME_VISIBLE) == 0) {
      block = visible_block(tile, block);
      kind = kind_of(tile, block);
    }
    stash_values();
    fetch_keys(tile, min(block, tile.end_block - 1));
    barrier();
    // With no barrier between them, exponentials and multiplications overlap.
    weigh();
    narrow_weights(same_layout);
    multiply_values();
  }
}

void main() {
  const Tile tile = locate(GROUP);
  const uint block = visible_block(tile, tile.first_block);
  fetch_keys(tile, block);
  load_queries(tile);
  const bool same_layout = have_same_layout();
  start_rows(tile);
  // Two copies of the loop, so that neither has this branch in it.
  if (!SHORTCUTS) {
    attend(tile, block, same_layout);
  } else if (same_layout) {
    attend(tile, block, true);
  } else {
    attend(tile, block, false);
  }
  if (!SHORTCUTS || has_row(tile, first_row(0))) {
    EACH(band, BANDS) { store_band(tile, band); }
  }
}
