// Moves elements between matrices and the lanes that work on them.
//
// Four lanes share a row, and each has one pair of every eight elements in it. Vulkan leaves it to the driver which
// lane holds which element of a matrix, so the shader tries that out. Where the driver's layout is this one, elements
// stay in their registers. Elsewhere they pass through the subgroup's scratch rows in shared memory.
#include "common/workgroup_vote.glsl"

layout(constant_id = 11) const bool MAY_STAY_IN_REGISTERS = true;

const uint ROWS_IN_PASS = SUBGROUP / 4;
const uint PASSES = SHAPE_M / ROWS_IN_PASS;  // The rows of a matrix that a lane has a share of.
const uint LEFT_PAIRS = SHAPE_K / 8;         // A lane's, in one row of each type.
const uint SUM_PAIRS = SHAPE_N / 8;

#define QUARTER (gl_SubgroupInvocationID % 4)

const uint SCRATCH_ROW = 5;  // In vectors: 16 floats, and one more that keeps rows in different banks.
#define SCRATCH (gl_SubgroupID * SHAPE_M * SCRATCH_ROW)

shared uvec4 scratch[LANES / SUBGROUP * SHAPE_M * SCRATCH_ROW];

// A lane's pairs of one matrix, row by row. Compilers keep only those that the shape has.
struct Pairs {
  vec2 at[8];
};
const uint IN_LEFT = PASSES * LEFT_PAIRS;
const uint IN_SUMS = PASSES * SUM_PAIRS;

uint row_of_pass(uint pass) { return pass * ROWS_IN_PASS + gl_SubgroupInvocationID / 4; }

uint scratch_of_sums(uint pair) {
  return SCRATCH + row_of_pass(pair / SUM_PAIRS) * SCRATCH_ROW + pair % SUM_PAIRS * 2 + QUARTER / 2;
}

void put_left_in_scratch(Pairs pairs) {
  subgroupBarrier();
  EACH(i, IN_LEFT) {
    const uint vector = SCRATCH + row_of_pass(i / LEFT_PAIRS) * SCRATCH_ROW + i % LEFT_PAIRS;
    scratch[vector][QUARTER] = SPLIT ? pack_terms(pairs.at[i]) : packHalf2x16(pairs.at[i]);
  }
  subgroupBarrier();
}

Left left_of(Pairs pairs, bool in_registers) {
  Left matrix = Left(0);
  if (in_registers) {
    EACH_ELEMENT(e, matrix) { matrix[e] = OPERAND(pairs.at[e / 2 % IN_LEFT][e % 2]); }
    return matrix;
  }
  put_left_in_scratch(pairs);
  coopMatLoad(matrix, scratch, SCRATCH, SCRATCH_ROW, BY_ROWS);
  return matrix;
}

Sums sums_of(Pairs pairs, bool in_registers) {
  Sums matrix = Sums(0);
  if (in_registers) {
    EACH_ELEMENT(e, matrix) { matrix[e] = pairs.at[e / 2 % IN_SUMS][e % 2]; }
    return matrix;
  }
  subgroupBarrier();
  EACH(i, IN_SUMS) {
    scratch[scratch_of_sums(i)][QUARTER % 2 * 2] = floatBitsToUint(pairs.at[i].x);
    scratch[scratch_of_sums(i)][QUARTER % 2 * 2 + 1] = floatBitsToUint(pairs.at[i].y);
  }
  subgroupBarrier();
  coopMatLoad(matrix, scratch, SCRATCH, SCRATCH_ROW, BY_ROWS);
  return matrix;
}

Pairs pairs_of(Sums matrix, bool in_registers) {
  Pairs pairs;
  if (in_registers) {
    [[unroll]] for (uint e = 0; e < 2 * IN_SUMS; ++e) { pairs.at[e / 2][e % 2] = matrix[e % matrix.length()]; }
    return pairs;
  }
  subgroupBarrier();
  coopMatStore(matrix, scratch, SCRATCH, SCRATCH_ROW, BY_ROWS);
  subgroupBarrier();
  EACH(i, IN_SUMS) {
    const uvec4 words = scratch[scratch_of_sums(i)];
    pairs.at[i] = uintBitsToFloat(QUARTER % 2 == 0 ? words.xy : words.zw);
  }
  return pairs;
}

// Where in the tile a lane's row is. Its rows count on through the bands.
uint tile_row(uint row) { return first_row(row / PASSES) + row_of_pass(row % PASSES); }

// Two small whole numbers that no other pair of a matrix has.
vec2 name_of_pair(uint pair) { return vec2(2 * (pair * SUBGROUP + gl_SubgroupInvocationID) + uvec2(0, 1)); }

// Whether both ways to make a matrix agree, for both types. The same in the whole workgroup.
bool can_stay_in_registers() {
  const Left any_left = Left(0);
  const Sums any_sums = Sums(0);
  if (!MAY_STAY_IN_REGISTERS || any_left.length() != 2 * IN_LEFT || any_sums.length() != 2 * IN_SUMS) {
    return false;
  }
  Pairs names;
  EACH(i, names.at.length()) { names.at[i] = name_of_pair(i); }
  const Left loaded_left = left_of(names, false);
  const Sums loaded_sums = sums_of(names, false);
  bool differ = false;
  EACH_ELEMENT(e, loaded_left) { differ = differ || float(loaded_left[e]) != name_of_pair(e / 2)[e % 2]; }
  EACH_ELEMENT(e, loaded_sums) { differ = differ || loaded_sums[e] != name_of_pair(e / 2)[e % 2]; }
  return !in_any_lane(differ);
}

// Over the four lanes that share a row.
float row_maximum(float value) {
  value = max(value, subgroupShuffleXor(value, 1));
  return max(value, subgroupShuffleXor(value, 2));
}

float row_sum(float value) {
  value += subgroupShuffleXor(value, 1);
  return value + subgroupShuffleXor(value, 2);
}
