// For coopmat.comp: decodes a tile of a quantised a on its way into shared memory.
#ifndef SUM_split
#define F16_ARITHMETIC
#endif
const uint TILE_GROUPS = TILE_K / 32;
const uint PARTS = TILE_M * TILE_GROUPS >= LANES ? 1 : 2;
#include "matmul/blocks/blocks.glsl"

const uint ROW_PARTS = TILE_GROUPS * PARTS;
const uint PART_LOADS = (TILE_M * ROW_PARTS + LANES - 1) / LANES;

Part next_parts[PART_LOADS];

void fetch_blocks(Tile tile, uint at_k) {
  [[unroll]] for (uint i = 0; i < PART_LOADS; ++i) {
    const uint piece = i * LANES + LANE;
    const uint group = at_k / 32 + piece % ROW_PARTS / PARTS;
    next_parts[i] = ZERO_PART;
    if (piece < TILE_M * ROW_PARTS && group < tile.end_k / 32) {
      const uint row = tile.a_rows + min(tile.m + piece / ROW_PARTS, m - 1);
      next_parts[i] = fetch_part(row * (k / 32), group, piece % PARTS);
    }
  }
}

void stash_vector(uint at, Part part, uint quad) {
#ifdef SUM_split
  STORE_TERMS(staged, at, TERM, from_floats(values_of(part, quad), values_of(part, quad + 1)), false)
#else
  staged[at] = vector_of(part, quad);
#endif
}

void stash_blocks(uint stage) {
  [[unroll]] for (uint i = 0; i < PART_LOADS; ++i) {
    const uint piece = i * LANES + LANE;
    const uint at = piece / ROW_PARTS * ROW + stage * DEPTH + piece % ROW_PARTS / PARTS * 4;
    if (TILE_M * ROW_PARTS % LANES == 0 || piece < TILE_M * ROW_PARTS) {
      [[unroll]] for (uint quad = 0; quad < QUADS; quad += 2) {
        stash_vector(at + place_of(piece % PARTS, quad) / 2, next_parts[i], quad);
      }
    }
  }
}
