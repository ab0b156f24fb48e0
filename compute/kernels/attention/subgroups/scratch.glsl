// Each subgroup has scratch rows in shared memory, where it turns elements into matrices and back. They hold a strip
// of one band: STRIP halves, or half as many floats.
const uint STRIP = 32;
const uint SCRATCH_ROW = STRIP / 8 + 1;  // In vectors. The odd one keeps rows in different banks.
const uint STRIP_LOADS = (SHAPE_M * 4 + SUBGROUP - 1) / SUBGROUP;
#define SCRATCH (gl_SubgroupID * SHAPE_M * SCRATCH_ROW)

shared uvec4 scratch[LANES / SUBGROUP * SHAPE_M * SCRATCH_ROW];

// The row and the vector of a strip that this lane serves in its i-th turn.
uvec2 strip_place(uint i) {
  return uvec2(i * (SUBGROUP / 4) + gl_SubgroupInvocationID / 4, gl_SubgroupInvocationID % 4);
}

uint scratch_index(uint row, uint vector) { return SCRATCH + row * SCRATCH_ROW + vector; }

void put_in_scratch(uvec4 vectors[STRIP_LOADS]) {
  subgroupBarrier();
  EACH(i, STRIP_LOADS) {
    const uvec2 place = strip_place(i);
    if (SHAPE_M * 4 % SUBGROUP == 0 || place.x < SHAPE_M) {
      scratch[scratch_index(place.x, place.y)] = vectors[i];
    }
  }
  subgroupBarrier();
}

void put_in_scratch(Sums matrix) {
  subgroupBarrier();
  coopMatStore(matrix, scratch, SCRATCH, SCRATCH_ROW, BY_ROWS);
  subgroupBarrier();
}

// From this column of the strip on.
Left halves_in_scratch(uint column) {
  Left matrix;
  coopMatLoad(matrix, scratch, scratch_index(0, column / 8), SCRATCH_ROW, BY_ROWS);
  return matrix;
}

void fill_scratch_row(uint row, float value) {
  EACH(i, SHAPE_N / 4) { scratch[scratch_index(row, i)] = uvec4(floatBitsToUint(value)); }
}

// Waits for the lanes that fill the rows.
Sums sums_in_scratch() {
  subgroupBarrier();
  Sums matrix;
  coopMatLoad(matrix, scratch, SCRATCH, SCRATCH_ROW, BY_ROWS);
  return matrix;
}

// Gives each element the largest value of its row.
Sums row_maxima(Sums matrix) {
  put_in_scratch(matrix);
  for (uint row = gl_SubgroupInvocationID; row < SHAPE_M; row += SUBGROUP) {
    vec4 most = vec4(NO_SCORE);
    EACH(i, SHAPE_N / 4) { most = max(most, uintBitsToFloat(scratch[scratch_index(row, i)])); }
    fill_scratch_row(row, max(max(most.x, most.y), max(most.z, most.w)));
  }
  return sums_in_scratch();
}
