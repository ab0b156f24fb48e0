// For coopmat.comp: fetch() loads a step's tiles into registers, and stash() moves them on to shared memory. Nothing
// is converted before stash(), which would wait for the loads.

#ifdef A_bf16
#define TO_bf16
#endif
#include "matmul/operands/narrowing.glsl"

const uint A_LOADS = (TILE_M * DEPTH + LANES - 1) / LANES;
const uint B_LOADS = (TILE_N * DEPTH + LANES - 1) / LANES;

#ifdef SUM_split
// Whether a pass before has split the operand. Otherwise its one part is f16, or its two parts are f32.
layout(constant_id = 31) const bool A_IS_SPLIT = false;
layout(constant_id = 32) const bool B_IS_SPLIT = false;

#define STASH(at, next, PARTS, IS_SPLIT, i)                                                                       \
  if (IS_SPLIT) {                                                                                                 \
    [[unroll]] for (uint term = 0; term < PARTS; ++term) { staged[(at) + term * TERM] = next[i * PARTS + term]; } \
  } else {                                                                                                        \
    split_and_stash(at, next[i * PARTS], next[i * PARTS + PARTS - 1], PARTS);                                     \
  }

void split_and_stash(uint at, uvec4 first, uvec4 last, uint parts) {
  if (parts == 2) {
    STORE_TERMS(staged, at, TERM, from_floats(uintBitsToFloat(first), uintBitsToFloat(last)), true)
    return;
  }
  Remainders rest = from_halves(first);
  staged[at] = take_terms(rest, false);
  staged[at + TERM] = last_terms(rest);
  if (TERMS == 3) {
    staged[at + 2 * TERM] = uvec4(0);
  }
}
#else
#define STASH(at, next, PARTS, IS_SPLIT, i) \
  staged[at] = PARTS == 1 ? next[i] : narrowed(next[i * PARTS], next[i * PARTS + PARTS - 1]);
#endif

// A bf16 is its own only term.
#ifdef A_bf16
#define A_TERMS 1
#else
#define A_TERMS TERMS
#endif

#ifdef A_windows
#include "conv2d/windows.glsl"
#define VECTOR_OF_A window_vector
#else
#define VECTOR_OF_A(row, column) ((row) * (k / 8) + (column))
#endif

#if defined(A_f16) || defined(A_bf16) || defined(A_windows)
layout(binding = 0) readonly buffer AVectors { uvec4 a[]; };
uvec4 next_a[A_LOADS * A_PARTS];
#else
#define QUANTISED
#include "matmul/cooperative/staged_blocks.glsl"
#endif
uvec4 next_b[B_LOADS * B_PARTS];

// Rows are dealt out so that eight neighbouring lanes write to different banks.
uint row_to_load(uint load) {
  const uint row = load * (LANES / DEPTH) + LANE / DEPTH;
  const uint together = max(8 / DEPTH, 1);
  return DEPTH >= 8 ? row : row / 8 * 8 + row % together * DEPTH + row % 8 / together;
}

#ifdef A_windows
#include "conv2d/direct_tiles.glsl"
#endif

// The sums of rows past the end are not stored, so these may repeat the last one.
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
  [[unroll]] for (uint i = 0; i < A_LOADS * A_PARTS; ++i) {
    const uint row = tile.a_rows + min(tile.m + row_to_load(i / A_PARTS), m - 1);
    next_a[i] = inside ? a[VECTOR_OF_A(row, at) * A_PARTS + i % A_PARTS] : uvec4(0);
  }
#endif
  if (AHEAD == 0) {
    [[unroll]] for (uint i = 0; i < B_LOADS * B_PARTS; ++i) {
      const uint row = tile.b_rows + min(tile.n + row_to_load(i / B_PARTS), n - 1);
      // Slices serve products of a few rows, where repeating the last one would be most of the loads.
      const bool wanted = SLICES == 1 || tile.n + row_to_load(i / B_PARTS) < n;
      next_b[i] = inside && wanted ? b[(row * (k / 8) + at) * B_PARTS + i % B_PARTS] : uvec4(0);
    }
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
      STASH(row_to_load(i) * ROW + at, next_a, A_PARTS, A_IS_SPLIT, i)
    }
  }
#endif
  if (AHEAD == 0) {
    [[unroll]] for (uint i = 0; i < B_LOADS; ++i) {
      if (TILE_N * DEPTH % LANES == 0 || row_to_load(i) < TILE_N) {
        STASH((TILE_M + row_to_load(i)) * ROW + at, next_b, B_PARTS, B_IS_SPLIT, i)
      }
    }
  }
}
