#version 460
// Attention on NV cooperative matrices at workgroup scope, where the driver stages k and v and reduces rows.
#include "common/cooperative.glsl"
#extension GL_NV_cooperative_matrix2 : require
#include "attention/attend.glsl"

layout(constant_id = 6) const uint CLAMP = gl_CooperativeMatrixClampModeConstantNV;

// Rounded up to sizes that the device has.
const uint PADDED_D = (D + 15) / 16 * 16;
const uint PADDED_DV = (DV + 15) / 16 * 16;

layout(binding = 0) readonly buffer MaskHalves { f16 mask_halves[]; };
layout(binding = 2) readonly buffer QueryElements { float q_elements[]; };
layout(binding = 3) readonly buffer KeyElements { f16 k_elements[]; };
layout(binding = 4) readonly buffer ValueElements { f16 v_elements[]; };
layout(binding = 5) writeonly buffer ResultElements { float result_elements[]; };

#define Scores coopmat<float, gl_ScopeWorkgroup, ROWS, KEYS, gl_MatrixUseAccumulator>
#define Queries coopmat<float, gl_ScopeWorkgroup, ROWS, PADDED_D, gl_MatrixUseAccumulator>
#define Sums coopmat<float, gl_ScopeWorkgroup, ROWS, PADDED_DV, gl_MatrixUseAccumulator>
#define Left(columns) coopmat<f16, gl_ScopeWorkgroup, ROWS, columns, gl_MatrixUseA>

Tile tile;

float larger(const in float a, const in float b) { return max(a, b); }
float added(const in float a, const in float b) { return a + b; }
float either(const in float a, const in float b) { return a; }

float query_at(const in uint row, const in uint column, const in float unused) {
  return column < D ? q_elements[query_row(tile, row) * D + column] : 0;
}

float sink_at(const in uint row, const in uint column, const in float unused) { return sink_of(tile, row); }

float first_column(const in uint row, const in uint column, const in float unused) { return column == 0 ? 1 : 0; }

f16 finite(const in uint row, const in uint column, const in f16 bias) { return max(bias, f16(-65504)); }

float with_bias(const in uint row, const in uint column, const in float score, const in uint first_key) {
  return score + unpackHalf2x16(bias_bits(mask_row(tile, row), first_key + column)).x * (LOG2_E / scale);
}

float raised(const in uint row, const in uint column, const in float most, const in float top) {
  return max(most * scale, top);
}

float weight(const in uint row, const in uint column, const in float score, const in float top) {
  return exp2(score * scale - top);
}

float decay(const in uint row, const in uint column, const in float before, const in float top) {
  return exp2(before - top);
}

float store_mean(const in uint row, const in uint column, const in float sum, const in float total) {
  if (column < DV && has_row(tile, row)) {
    result_elements[result_row(tile, row) * DV + column] = sum * reciprocal(total);
  }
  return sum;
}

float store_weight(const in uint row, const in uint column, const in float top, const in float total) {
  if (column == 0 && has_row(tile, row)) {
    result_pairs[weight_pair(tile, row)] = vec2(top, total);
  }
  return top;
}

Scores with_biases(Scores scores, uint block) {
  if (masked && team_size == 1 && kv % 8 == 0) {
    // Masking kv changes nothing, but tells the compiler that it may load 16 bytes at once.
    const tensorLayoutNV<2, CLAMP> rows = setTensorLayoutDimensionNV(createTensorLayoutNV(2, CLAMP), n, kv & ~7);
    coopmat<f16, gl_ScopeWorkgroup, ROWS, KEYS, gl_MatrixUseAccumulator> biases;
    coopMatLoadTensorNV(
        biases, mask_halves, tile.batch * n * (kv & ~7),
        sliceTensorLayoutNV(setTensorLayoutClampValueNV(rows, HIDDEN), tile.first_row, ROWS, block * KEYS, KEYS));
    coopMatPerElementNV(biases, biases, finite);
    return scores + Scores(biases) * (LOG2_E / scale);
  }
  coopMatPerElementNV(scores, scores, with_bias, block * KEYS);
  return scores;
}

void main() {
  tile = locate(GROUP);
  Sums sums = Sums(0);
  Sums wide;
  Queries wide_queries = Queries(0);
  coopMatPerElementNV(wide_queries, wide_queries, query_at);
  const Left(PADDED_D) queries = Left(PADDED_D)(wide_queries);
  const tensorLayoutNV<2, CLAMP> key_head = setTensorLayoutDimensionNV(createTensorLayoutNV(2, CLAMP), kv, D);
  const tensorLayoutNV<2, CLAMP> value_head = setTensorLayoutDimensionNV(createTensorLayoutNV(2, CLAMP), kv, DV);
  Scores tops = Scores(NO_SCORE);
  Scores totals = Scores(0);  // Each column's own, until the end.
  if (starts_with_sink(tile)) {
    coopMatPerElementNV(tops, tops, sink_at);
    coopMatPerElementNV(totals, totals, first_column);
  }

  [[dont_unroll]] for (uint block = visible_block(tile, tile.first_block); block < tile.end_block;
                       block = visible_block(tile, block + 1)) {
    coopmat<f16, gl_ScopeWorkgroup, PADDED_D, KEYS, gl_MatrixUseB> keys;
    coopMatLoadTensorNV(keys, k_elements, tile.first_key * D,
                        sliceTensorLayoutNV(key_head, block * KEYS, KEYS, 0, PADDED_D),
                        createTensorViewNV(2, false, 1, 0));
    Scores scores = coopMatMulAdd(queries, keys, Scores(0));
    if (is_biased(tile, block)) {
      scores = with_biases(scores, block);
    }

    Scores most, factors, weights;
    coopMatReduceNV(most, scores, gl_CooperativeMatrixReduceRowNV, larger);
    coopMatPerElementNV(most, most, raised, tops);
    coopMatPerElementNV(factors, tops, decay, most);
    coopMatPerElementNV(weights, scores, weight, most);
    tops = most;
    totals = totals * factors + weights;

    coopmat<f16, gl_ScopeWorkgroup, KEYS, PADDED_DV, gl_MatrixUseB> values;
    coopMatLoadTensorNV(values, v_elements, tile.first_key * DV,
                        sliceTensorLayoutNV(value_head, block * KEYS, KEYS, 0, PADDED_DV));
    coopMatReduceNV(wide, factors, gl_CooperativeMatrixReduceRowNV, either);
    sums = coopMatMulAdd(Left(KEYS)(weights), values, sums * wide);
  }

  coopMatReduceNV(wide, totals, gl_CooperativeMatrixReduceRowNV, added);
  coopMatPerElementNV(sums, sums, store_mean, wide);
  if (splits > 1) {
    coopMatReduceNV(totals, totals, gl_CooperativeMatrixReduceRowNV, added);
    coopMatPerElementNV(tops, tops, store_weight, totals);
  }
}
