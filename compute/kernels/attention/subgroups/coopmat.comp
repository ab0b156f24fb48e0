#version 460
// Attention on KHR cooperative matrices. Each subgroup keeps its rows of q and their sums in registers. A block of v
// is fetched while one of k is multiplied, and the other way round.
//
// With f16 matrices, q and the weights are narrowed. With bf16 every operand is split into terms, and nothing is.
//! FORM: unrolled compact
//! A: f16 bf16
#include "common/cooperative.glsl"
#extension GL_KHR_shader_subgroup_ballot : require
#extension GL_KHR_shader_subgroup_shuffle : require
#include "attention/attend.glsl"
#include "common/bf16_terms.glsl"

layout(constant_id = 6) const uint SHAPE_M = 16;
layout(constant_id = 7) const uint SHAPE_N = 16;
layout(constant_id = 8) const uint SHAPE_K = 16;
layout(constant_id = 9) const uint SUBGROUP = 32;
layout(constant_id = 10) const uint BANDS = 1;  // Of SHAPE_M rows, in each subgroup. They share its loads of k and v.
layout(constant_id = 15) const uint QUERY_TERMS = 1;

#ifdef A_bf16
const bool SPLIT = true;
#else
const bool SPLIT = false;
#endif
const uint TERMS = SPLIT ? 2 : 1;  // Of k, of v and of a weight.

#define Left coopmat<OPERAND, gl_ScopeSubgroup, SHAPE_M, SHAPE_K, gl_MatrixUseA>
#define Right coopmat<OPERAND, gl_ScopeSubgroup, SHAPE_K, SHAPE_N, gl_MatrixUseB>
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

// In matrices: along a row of q, of scores, of weights and of sums.
const uint QUERY_STEPS = (D + 15) / 16 * 16 / SHAPE_K;
const uint SCORES = KEYS / SHAPE_N;
const uint KEY_STEPS = KEYS / SHAPE_K;
const uint SUMS = (COLUMNS + 15) / 16 * 16 / SHAPE_N;

Sums products[BANDS * SCORES];
Sums sums[BANDS * SUMS];

uint first_row(uint band) { return (gl_SubgroupID * BANDS + band) * SHAPE_M; }

#include "attention/subgroups/lane_pairs.glsl"
#include "attention/subgroups/staging.glsl"

#include "attention/subgroups/queries.glsl"
#include "attention/subgroups/scores.glsl"
#include "attention/subgroups/softmax.glsl"

#include "attention/subgroups/results.glsl"

// The loops below have constant bounds and flat arrays. With others, NVIDIA's compiler unrolls them too late to keep
// the matrices of two bands in registers.
//
// The product of terms i and j is about 2^(-8 (i + j)) of the whole. Scores leave out those from 2^-24 on.
void multiply_keys() {
  EACH(i, BANDS * SCORES) { products[i] = Sums(0); }
  EACH(step, QUERY_STEPS) {
    Left of_queries[BANDS * QUERY_TERMS];
    EACH(j, BANDS * QUERY_TERMS) { of_queries[j] = query_matrix(j % BANDS, step, j / BANDS); }
    EACH(i, TERMS * SCORES) {
      const Right of_keys = key_matrix(i % SCORES, step, i / SCORES);
      EACH(j, BANDS * QUERY_TERMS) {
        const uint at = j % BANDS * SCORES + i % SCORES;
        if (i / SCORES + j / BANDS < 3) {
          products[at] = coopMatMulAdd(of_queries[j], of_keys, products[at]);
        }
      }
    }
  }
}

// The sums leave out the product of both second terms.
void multiply_values(bool in_registers) {
  EACH(step, KEY_STEPS) {
    Left weights[BANDS * TERMS];
    EACH(band, BANDS) {
      Pairs rest = weigh(band, step);
      weights[band] = take_left(rest, false, in_registers);
#ifdef A_bf16
      weights[BANDS + band] = take_left(rest, false, in_registers);
#endif
    }
    EACH(i, TERMS * SUMS) {
      const Right of_values = value_matrix(step, i % SUMS, i / SUMS);
      EACH(j, BANDS * TERMS) {
        const uint at = j % BANDS * SUMS + i % SUMS;
        if (i / SUMS + j / BANDS < TERMS) {
          sums[at] = coopMatMulAdd(weights[j], of_values, sums[at]);
        }
      }
    }
  }
}

// Like visible_block(), with the lanes looking at many blocks at once.
uint find_visible_block(Tile tile, uint block) {
  for (; surveyed && block < tile.end_block; block += min(SUBGROUP, 32)) {
    const uint own = block + gl_SubgroupInvocationID;
    const uint visible = subgroupBallot(own < tile.end_block && (kind_of(tile, own) & SOME_VISIBLE) != 0).x;
    if (visible != 0) {
      return block + findLSB(visible);
    }
  }
  return block;
}

// The first block of k has been fetched. The last one is fetched twice, which spares a branch.
void attend(Tile tile, uint block, bool in_registers) {
  start_rows(tile);
  uint kind = kind_of(tile, block);
  [[dont_unroll]] do {
    const bool biased = (kind & SOME_BIASED) != 0;
    stash_keys();
    fetch_values(tile, block);
    fetch_biases(tile, block, biased);
    kind = kind_of(tile, block + 1);
    barrier();
    multiply_keys();
    find_scores(block, biased, in_registers);
    keep_tops_high_enough(in_registers);

    ++block;
    if ((kind & SOME_VISIBLE) == 0) {
      block = find_visible_block(tile, block);
      kind = kind_of(tile, block);
    }
    stash_values();
    fetch_keys(tile, min(block, tile.end_block - 1));
    barrier();
    // With no barrier between them, exponentials and multiplications overlap.
    multiply_values(in_registers);
  } while (block < tile.end_block);
  EACH(band, BANDS) { store_band(tile, band, in_registers); }
}

void main() {
  const Tile tile = locate(GROUP);
  // A tile that sees no key takes its last block, which gives it no weight.
  const uint block = min(find_visible_block(tile, tile.first_block), tile.end_block - 1);
  fetch_keys(tile, block);
  fetch_queries(tile);
  clear_padding();
  const bool in_registers = can_stay_in_registers();
  hold_queries();
  if (MULTIPLIES_BIASES) {
    load_bias_factors();
  }
  // Two copies of the loop, so that neither has this branch in it.
  if (SHORTCUTS && in_registers) {
    attend(tile, block, true);
  } else {
    attend(tile, block, false);
  }
}
