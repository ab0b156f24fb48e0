// Which elements of a matrix of a a lane decodes, and how they become the matrix.
//
// Four lanes share a row, and each has one pair of every eight elements in it. Vulkan leaves it to the driver which
// lane holds which element, so the shader tries that out. Where the driver's layout is this one, the pairs are simply
// assigned. Elsewhere they pass through shared memory.
#include "common/workgroup_vote.glsl"

const uint ROWS_IN_PASS = SUBGROUP / 4;
const uint ROW_PASSES = SHAPE_M / ROWS_IN_PASS;
const uint ROW_VECTORS = SHAPE_K / 8;
const uint LANE_PAIRS = ROW_PASSES * ROW_VECTORS;
const uint MATRIX_VECTORS = SHAPE_M * ROW_VECTORS;

#define QUARTER (gl_SubgroupInvocationID % 4)

shared uvec4 subgroup_matrices[LANES / SUBGROUP * MATRIX_VECTORS];

uint row_of_pass(uint pass) { return pass * ROWS_IN_PASS + gl_SubgroupInvocationID / 4; }
uint pass_of_pair(uint pair) { return pair / ROW_VECTORS; }
uint vector_of_pair(uint pair) { return pair % ROW_VECTORS; }

OfA through_shared_memory(f16vec2 pairs[LANE_PAIRS]) {
  const uint start = gl_SubgroupID * MATRIX_VECTORS;
  subgroupBarrier();
  [[unroll]] for (uint pair = 0; pair < LANE_PAIRS; ++pair) {
    const uint vector = row_of_pass(pass_of_pair(pair)) * ROW_VECTORS + vector_of_pair(pair);
    subgroup_matrices[start + vector][QUARTER] = packFloat2x16(pairs[pair]);
  }
  subgroupBarrier();
  OfA matrix;
  coopMatLoad(matrix, subgroup_matrices, start, ROW_VECTORS, gl_CooperativeMatrixLayoutColumnMajor);
  return matrix;
}

OfA matrix_of(f16vec2 pairs[LANE_PAIRS], bool as_assumed) {
  if (!as_assumed) {
    return through_shared_memory(pairs);
  }
  OfA matrix = OfA(0);
  [[unroll]] for (uint e = 0; e < matrix.length(); ++e) { matrix[e] = pairs[e / 2 % LANE_PAIRS][e % 2]; }
  return matrix;
}

// Whether both ways to make a matrix agree on one whose elements all differ. The same in the whole workgroup.
bool is_layout_as_assumed() {
  const OfA any = OfA(0);
  // Small matrices may be emulated, and then a second copy of the loop is slow to compile.
  if (SHAPE_K < 16 || any.length() != 2 * LANE_PAIRS) {
    return false;
  }
  f16vec2 pairs[LANE_PAIRS];
  [[unroll]] for (uint pair = 0; pair < LANE_PAIRS; ++pair) {
    pairs[pair] = f16vec2(2 * (gl_SubgroupInvocationID * LANE_PAIRS + pair) + uvec2(0, 1));
  }
  const OfA loaded = matrix_of(pairs, false);
  const OfA assigned = matrix_of(pairs, true);
  bool differ = false;
  [[unroll]] for (uint e = 0; e < loaded.length(); ++e) { differ = differ || loaded[e] != assigned[e]; }
  return !in_any_lane(differ);
}
