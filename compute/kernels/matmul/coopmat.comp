#version 460
// KHR cooperative matrices of any advertised shape. Operands have 16 bits, with k a multiple of 8, or a is quantised.
// The next step's tiles are fetched into registers while this step's are multiplied from shared memory.
//! A: f16 bf16 q4_0 q8_0 q4_K windows
//! SUM: f32 f16 f16only
#include "cooperative.glsl"
#include "matmul/product.glsl"

// Vulkan's M runs along our n, and its N along our m, so that c is stored row by row.
layout(constant_id = 4) const uint SHAPE_N = 16;
layout(constant_id = 5) const uint SHAPE_M = 16;
layout(constant_id = 6) const uint SHAPE_K = 16;
layout(constant_id = 7) const uint BLOCKS_M = 1;  // Matrices that a subgroup holds along each axis.
layout(constant_id = 8) const uint BLOCKS_N = 1;
layout(constant_id = 9) const uint STAGES = 1;  // With two, filling one needs no barrier of its own.

layout(binding = 1) readonly buffer BVectors { uvec4 b[]; };
layout(binding = 2) writeonly buffer CElements { float c[]; };

#define f16only f16
#define Wide coopmat<float, gl_ScopeSubgroup, SHAPE_N, SHAPE_M, gl_MatrixUseAccumulator>
#define Sums coopmat<SUM, gl_ScopeSubgroup, SHAPE_N, SHAPE_M, gl_MatrixUseAccumulator>

const uint DEPTH = TILE_K / 8;        // In vectors, as all of k is here.
const uint ROW = STAGES * DEPTH + 1;  // The odd one keeps rows in different banks.
const uint A_LOADS = (TILE_M * DEPTH + LANES - 1) / LANES;
const uint B_LOADS = (TILE_N * DEPTH + LANES - 1) / LANES;

// The tile's rows of a, then of b. At the end it carries sums that cannot be stored directly.
shared uvec4 staged[(TILE_M + TILE_N) * ROW];

#ifdef A_windows
#include "conv2d/windows.glsl"
#define VECTOR_OF_A window_vector
#else
#define VECTOR_OF_A(row, column) ((row) * (k / 8) + (column))
#endif

#if defined(A_f16) || defined(A_bf16) || defined(A_windows)
layout(binding = 0) readonly buffer AVectors { uvec4 a[]; };
uvec4 next_a[A_LOADS];
#else
#define QUANTISED
#include "matmul/staged_blocks.glsl"
#endif
uvec4 next_b[B_LOADS];

// Rows are dealt out so that eight neighbouring lanes write to different banks.
uint row_to_load(uint load) {
  const uint row = (load * LANES + LANE) / DEPTH;
  const uint together = max(8 / DEPTH, 1);
  return DEPTH >= 8 ? row : row / 8 * 8 + row % together * DEPTH + row % 8 / together;
}

#ifdef A_windows
#include "conv2d/direct_tiles.glsl"
#endif

// Rows past the end repeat the last one; their sums are not stored.
void fetch(Tile tile, uint at_k) {
#ifdef A_windows
  if (DIRECT != 0) {
    fetch_directly(tile, at_k);
    return;
  }
#endif
  const uint at = at_k / 8 + LANE % DEPTH;
  const bool inside = at < tile.end_k / 8;
#ifdef QUANTISED
  fetch_blocks(tile, at_k);
#else
  [[unroll]] for (uint i = 0; i < A_LOADS; ++i) {
    next_a[i] = inside ? a[VECTOR_OF_A(tile.a_rows + min(tile.m + row_to_load(i), m - 1), at)] : uvec4(0);
  }
#endif
  [[unroll]] for (uint i = 0; i < B_LOADS; ++i) {
    next_b[i] = inside ? b[(tile.b_rows + min(tile.n + row_to_load(i), n - 1)) * (k / 8) + at] : uvec4(0);
  }
}

void stash(uint stage) {
  const uint at = stage * DEPTH + LANE % DEPTH;
#ifdef QUANTISED
  stash_blocks(stage);
#else
  [[unroll]] for (uint i = 0; i < A_LOADS; ++i) {
#ifdef A_windows
    if (DIRECT != 0) {
      stash_window(i, stage);
      continue;
    }
#endif
    if (TILE_M * DEPTH % LANES == 0 || row_to_load(i) < TILE_M) {
      staged[row_to_load(i) * ROW + at] = next_a[i];
    }
  }
#endif
  [[unroll]] for (uint i = 0; i < B_LOADS; ++i) {
    if (TILE_N * DEPTH % LANES == 0 || row_to_load(i) < TILE_N) {
      staged[(TILE_M + row_to_load(i)) * ROW + at] = next_b[i];
    }
  }
}

#ifdef SUM_f32
const uint PER_VECTOR = 4;
#else
const uint PER_VECTOR = 8;
#endif

// Stores the part that lies within c of a matrix that is at `start` in shared memory.
void store_staged(uint start, Tile tile, uint first_m, uint first_n) {
  for (uint i = gl_SubgroupInvocationID; i < SHAPE_M * SHAPE_N; i += gl_SubgroupSize) {
    const uint word = staged[start + i / PER_VECTOR][i % PER_VECTOR * 4 / PER_VECTOR];
    const uint column = first_m + i % SHAPE_M;
    const uint row = first_n + i / SHAPE_M;
    if (column < m && row < n) {
      c[tile.c + row * c_stride + column] = PER_VECTOR == 8 ? unpackHalf2x16(word)[i % 2] : uintBitsToFloat(word);
    }
  }
}

// Where one of a subgroup's matrices lies among them, along m and n.
uvec2 place_of(uint block) { return uvec2(block % BLOCKS_M * SHAPE_M, block / BLOCKS_M * SHAPE_N); }

void main() {
  const Tile tile = locate(GROUP);
  const uint across = TILE_M / (BLOCKS_M * SHAPE_M);
  const uint own_m = gl_SubgroupID % across * BLOCKS_M * SHAPE_M;
  const uint own_n = gl_SubgroupID / across * BLOCKS_N * SHAPE_N;
  Sums sums[BLOCKS_N * BLOCKS_M];
  [[unroll]] for (uint i = 0; i < BLOCKS_N * BLOCKS_M; ++i) { sums[i] = Sums(0); }

  fetch(tile, tile.first_k);
  uint stage = 0;
  for (uint at_k = tile.first_k; at_k < tile.end_k; at_k += TILE_K) {
    stash(stage);
    barrier();
    fetch(tile, at_k + TILE_K);
    [[unroll]] for (uint step = 0; step < TILE_K / SHAPE_K; ++step) {
      const uint at = stage * DEPTH + step * (SHAPE_K / 8);
      coopmat<OPERAND, gl_ScopeSubgroup, SHAPE_K, SHAPE_M, gl_MatrixUseB> of_a[BLOCKS_M];
      [[unroll]] for (uint i = 0; i < BLOCKS_M; ++i) {
        coopMatLoad(of_a[i], staged, (own_m + i * SHAPE_M) * ROW + at, ROW, gl_CooperativeMatrixLayoutColumnMajor);
      }
      [[unroll]] for (uint j = 0; j < BLOCKS_N; ++j) {
        coopmat<OPERAND, gl_ScopeSubgroup, SHAPE_N, SHAPE_K, gl_MatrixUseA> of_b;
        coopMatLoad(of_b, staged, (TILE_M + own_n + j * SHAPE_N) * ROW + at, ROW, gl_CooperativeMatrixLayoutRowMajor);
        [[unroll]] for (uint i = 0; i < BLOCKS_M; ++i) {
          sums[j * BLOCKS_M + i] = coopMatMulAdd(of_b, of_a[i], sums[j * BLOCKS_M + i]);
        }
      }
    }
    if (STAGES == 1) {
      barrier();
    }
    stage = (stage + 1) % STAGES;
  }
  barrier();

  const uvec2 origin = uvec2(tile.m + own_m, tile.n + own_n);
  const bool aligned = (tile.c | c_stride) % 4 == 0;  // A matrix is stored at multiples of 16 bytes.
  uint left_to_store = 0;                             // A bit for each matrix.
  [[unroll]] for (uint i = 0; i < BLOCKS_N * BLOCKS_M; ++i) {
    const uvec2 at = origin + place_of(i);
#ifndef SUM_f16only
    if (aligned && at.x + SHAPE_M <= m && at.y + SHAPE_N <= n) {
      coopMatStore(Wide(sums[i]), c, tile.c + at.y * c_stride + at.x, c_stride, gl_CooperativeMatrixLayoutRowMajor);
      continue;
    }
#endif
    left_to_store |= uint(at.x < m && at.y < n) << i;
  }
#ifndef SUM_f16only
  if (aligned && tile.m + TILE_M <= m && tile.n + TILE_N <= n) {
    return;
  }
#endif
  // Constant indices keep the sums in registers, and one copy of the rest keeps the shader quick to compile. All
  // subgroups pass the same barriers, since lavapipe 26.2 abandons those that would pass more than another.
  const uint start = gl_SubgroupID * (SHAPE_M * SHAPE_N / PER_VECTOR);
  [[dont_unroll]] for (uint block = 0; block < BLOCKS_N * BLOCKS_M; ++block) {
    const bool is_left = (left_to_store >> block & 1) != 0;
    if (is_left) {
      Sums chosen = sums[0];
      [[unroll]] for (uint i = 1; i < BLOCKS_N * BLOCKS_M; ++i) {
        if (i == block) {
          chosen = sums[i];
        }
      }
      coopMatStore(chosen, staged, start, SHAPE_M / PER_VECTOR, gl_CooperativeMatrixLayoutRowMajor);
    }
    subgroupBarrier();
    if (is_left) {
      const uvec2 at = origin + place_of(block);
      store_staged(start, tile, at.x, at.y);
    }
    subgroupBarrier();
  }
}
