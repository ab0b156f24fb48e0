// The matrices of a product on KHR cooperative matrices, and how a workgroup's subgroups share its tile.

// Vulkan's M runs along our n, and its N along our m, so that c is stored row by row.
layout(constant_id = 4) const uint SHAPE_N = 16;
layout(constant_id = 5) const uint SHAPE_M = 16;
layout(constant_id = 6) const uint SHAPE_K = 16;
layout(constant_id = 7) const uint BLOCKS_M = 1;  // Matrices that a subgroup holds along each axis.
layout(constant_id = 8) const uint BLOCKS_N = 1;
layout(constant_id = 9) const uint STAGES = 1;  // With two, filling one needs no barrier of its own.
// The 16-byte loads for eight elements of b: two for f32, which is narrowed on its way into shared memory.
layout(constant_id = 11) const uint B_PARTS = 1;
layout(constant_id = 13) const uint SHARED_VECTORS = 1;
// This many subgroups share each block of sums, and take turns along k. Unlike splits, they need no second dispatch.
layout(constant_id = 14) const uint SLICES = 1;

#ifdef SUM_split
#undef SUM
#define SUM f32
#define SUM_f32
#include "matmul/operands/terms.glsl"
#else
const uint TERMS = 1;
#endif

layout(binding = 1) readonly buffer BVectors { uvec4 b[]; };

#define OfA coopmat<OPERAND, gl_ScopeSubgroup, SHAPE_K, SHAPE_M, gl_MatrixUseB>
#define OfB coopmat<OPERAND, gl_ScopeSubgroup, SHAPE_N, SHAPE_K, gl_MatrixUseA>
#define Sums coopmat<SUM, gl_ScopeSubgroup, SHAPE_N, SHAPE_M, gl_MatrixUseAccumulator>

const uint DEPTH = TILE_K / 8;      // In vectors, as all of k is here.
const uint TERM = STAGES * DEPTH;   // From one term of an element to the next, where operands are split.
const uint ROW = TERMS * TERM + 1;  // The odd one keeps rows in different banks.

// The staged rows of the operands. At the end it carries the sums.
shared uvec4 staged[SHARED_VECTORS];

Sums sums[BLOCKS_N * BLOCKS_M];

#define SLICE (gl_SubgroupID % SLICES)

// Where the subgroup's matrices start in the tile, along m and n.
uvec2 own_origin() {
  const uint across = TILE_M / (BLOCKS_M * SHAPE_M);
  const uint block = gl_SubgroupID / SLICES;
  return uvec2(block % across * BLOCKS_M * SHAPE_M, block / across * BLOCKS_N * SHAPE_N);
}

void clear_sums() {
  [[unroll]] for (uint i = 0; i < BLOCKS_N * BLOCKS_M; ++i) { sums[i] = Sums(0); }
}
