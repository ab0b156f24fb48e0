#version 460
// Attention on KHR cooperative matrices, for subgroups with few registers. Only the sums stay in registers from one
// block of keys to the next; q, the scores and the weights pass through shared memory.
//
// The subgroups that share some rows each take SHAPE_N of a block's keys for the scores, and then SHAPE_N of every KEYS
// columns for the sums. So no product is computed twice, and nothing depends on which lane holds which element.
#include "common/cooperative.glsl"

#include "attention/attend.glsl"

layout(constant_id = 6) const uint SHAPE_M = 8;
layout(constant_id = 7) const uint SHAPE_N = 8;
layout(constant_id = 8) const uint SHAPE_K = 16;
layout(constant_id = 9) const uint BANDS = 1;  // Of SHAPE_M rows, in each subgroup.

#define Left coopmat<f16, gl_ScopeSubgroup, SHAPE_M, SHAPE_K, gl_MatrixUseA>
#define Right coopmat<f16, gl_ScopeSubgroup, SHAPE_K, SHAPE_N, gl_MatrixUseB>
#define Sums coopmat<float, gl_ScopeSubgroup, SHAPE_M, SHAPE_N, gl_MatrixUseAccumulator>
#define BY_ROWS gl_CooperativeMatrixLayoutRowMajor
#define BY_COLUMNS gl_CooperativeMatrixLayoutColumnMajor
#define EACH(i, count) [[unroll]] for (uint i = 0; i < (count); ++i)
// Deals so many items out among the lanes, one at a time, which takes the fewest registers.
#define EACH_IN_LANE(i, count) [[dont_unroll]] for (uint i = LANE; i < (count); i += LANES)

#include "attention/shared_scores/softmax.glsl"
#include "attention/shared_scores/staging.glsl"

const uint SUMS = (COLUMNS + KEYS - 1) / KEYS;  // Up to four.

Sums sums[BANDS][SUMS];

uint first_row(uint band) { return (gl_SubgroupID / (KEYS / SHAPE_N) * BANDS + band) * SHAPE_M; }

// The subgroup's first key within a block, and its first column within every KEYS.
uint own_offset() { return gl_SubgroupID % (KEYS / SHAPE_N) * SHAPE_N; }

void put_in_scores(uint band, Sums matrix) {
  coopMatStore(matrix, scores, first_row(band) * SCORE_ROW + own_offset() / 4, SCORE_ROW, BY_ROWS);
}

void multiply_keys(Tile tile, uint block) {
  Sums products[BANDS];
  EACH(band, BANDS) { products[band] = Sums(0); }
  [[dont_unroll]] for (uint first = 0; first < PADDED_D; first += STAGED_COLUMNS) {
    stage_keys(tile, block, first);
    [[dont_unroll]] for (uint column = 0; column < min(STAGED_COLUMNS, PADDED_D - first); column += SHAPE_K) {
      Right of_keys;
      coopMatLoad(of_keys, staged, own_offset() * KEY_ROW + column / 8, KEY_ROW, BY_COLUMNS);
      EACH(band, BANDS) {
        Left of_queries;
        coopMatLoad(of_queries, queries, first_row(band) * QUERY_ROW + (first + column) / 8, QUERY_ROW, BY_ROWS);
        products[band] = coopMatMulAdd(of_queries, of_keys, products[band]);
      }
    }
  }
  EACH(band, BANDS) { put_in_scores(band, products[band]); }
}

// `column` counts within what is staged.
void add_weighted_values(uint sum, uint column) {
  EACH(band, BANDS) {
    Sums of_factors;
    coopMatLoad(of_factors, factors, first_row(band) * FACTOR_ROW, FACTOR_ROW, BY_ROWS);
    sums[band][sum] *= of_factors;
  }
  [[dont_unroll]] for (uint key = 0; key < KEYS; key += SHAPE_K) {
    Right of_values;
    coopMatLoad(of_values, staged, column * VALUE_ROW + key / 8, VALUE_ROW, BY_COLUMNS);
    EACH(band, BANDS) {
      Left of_weights;
      coopMatLoad(of_weights, weights, first_row(band) * WEIGHT_ROW + key / 8, WEIGHT_ROW, BY_ROWS);
      sums[band][sum] = coopMatMulAdd(of_weights, of_values, sums[band][sum]);
    }
  }
}

// For one KEYS of the columns. Compilers decline to unroll a loop of these, and then keep the sums in memory.
void multiply_values(Tile tile, uint block, uint sum) {
  if (sum < SUMS && sum * KEYS % STAGED_COLUMNS == 0) {
    stage_values(tile, block, tile.first_column + sum * KEYS);
  }
  if (sum < SUMS && (COLUMNS % KEYS == 0 || sum * KEYS + own_offset() < COLUMNS)) {
    add_weighted_values(sum % SUMS, sum * KEYS % STAGED_COLUMNS + own_offset());
  }
}

// The sums leave through the scores' memory, KEYS columns at a time, which suits any edge.
void store_results(Tile tile) {
  [[dont_unroll]] for (uint sum = 0; sum < SUMS; ++sum) {
    barrier();
    // Constant indices keep the sums in registers.
    EACH(band, BANDS) EACH(i, SUMS) {
      if (i == sum) {
        put_in_scores(band, sums[band][i]);
      }
    }
    barrier();
    EACH_IN_LANE(i, ROWS * KEYS / 4) {
      const uint row = i / (KEYS / 4);
      const uint quad = (tile.first_column + sum * KEYS) / 4 + i % (KEYS / 4);
      if (quad < DV / 4 && has_row(tile, row)) {
        const vec4 sum_quad = scores[row * SCORE_ROW + i % (KEYS / 4)];
        result[result_row(tile, row) * (DV / 4) + quad] = sum_quad * reciprocal(total_of(row));
      }
    }
  }
  EACH_IN_LANE(row, ROWS) {
    if (splits > 1 && tile.first_column == 0 && has_row(tile, row)) {
      result_pairs[weight_pair(tile, row)] = vec2(top_of(row), total_of(row));
    }
  }
}

void main() {
  const Tile tile = locate(GROUP);
  load_queries(tile);
  start_rows(tile);
  EACH(band, BANDS) EACH(sum, SUMS) { sums[band][sum] = Sums(0); }
  uint block = visible_block(tile, tile.first_block);
  [[dont_unroll]] while (block < tile.end_block) {
    multiply_keys(tile, block);
    barrier();
    scale_and_bias(tile, block);
    barrier();
    weigh();
    multiply_values(tile, block, 0);
    multiply_values(tile, block, 1);
    multiply_values(tile, block, 2);
    multiply_values(tile, block, 3);
    block = visible_block(tile, block + 1);
  }
  store_results(tile);
}
